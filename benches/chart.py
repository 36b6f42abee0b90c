"""Draws speed-ups as an SVG bar chart."""

import math
from html import escape

ROW, LEFT, WIDTH, TOP = 20, 110, 520, 46


def draw(ratios: dict[str, float], heading: str) -> str:
    """Bars start at 1 on a logarithmic scale, so that a loss points left."""
    low = min(-1, math.floor(math.log2(min(ratios.values()))))
    high = max(1, math.ceil(math.log2(max(ratios.values()))))
    bottom = TOP + ROW * len(ratios)

    def place(ratio: float) -> float:
        return round(LEFT + WIDTH * (math.log2(ratio) - low) / (high - low), 1)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = ['<rect width="100%" height="100%" fill="white"/>', text(10, 20, heading)]
    for power in range(low, high + 1):
        x, colour = place(2.0**power), "#ddd" if power else "#333"
        parts.append(f'<path d="M{x} {TOP - 6}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x, bottom + 16, f"{2.0**power:g}×", "middle"))
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        y, (start, end) = TOP + ROW * row, sorted([place(1), place(ratio)])
        size = f'width="{end - start:.1f}" height="{ROW - 6}"'
        parts.append(f'<rect x="{start}" y="{y}" {size} fill="#b7410e"/>')
        parts += [text(LEFT - 8, y + 11, name, "end"), text(end + 5, y + 11, f"{ratio:.1f}")]
    size = f'width="{LEFT + WIDTH + 50}" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif"'
    return "\n".join([f'{opening} font-size="12">', *parts, "</svg>\n"])
