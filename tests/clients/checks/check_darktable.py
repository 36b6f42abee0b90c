"""darktable develops a picture through 19 modules with OpenCL as it does with its CPU code."""

import struct
import subprocess
import time
from pathlib import Path

import numpy as np

# Each module's version, and its parameters as 32-bit integers and floats.
MODULES: dict[str, tuple[int, list[float]]] = {
    "exposure": (6, [0, 0.0, 0.3, 50.0, -4.0, 0]),
    "graduatednd": (1, [0.5, 0.0, 0.0, 50.0, 0.0, 0.0]),
    "nlmeans": (2, [2.0, 50.0, 0.5, 1.0]),
    "sharpen": (1, [2.0, 0.5, 0.5]),
    "lowpass": (4, [0, 1.0, 1.0, 0.0, 1.0, 0, 1]),
    "shadhi": (5, [0, 100.0, 50.0, 0.0, -50.0, 0.0, 50.0, 100.0, 50.0, 127, 1e-6, 1]),
    "bilat": (3, [1, 0.5, 0.5, 0.25, 0.5]),
    "colisa": (1, [0.1, 0.05, 0.1]),
    "relight": (1, [0.3, 0.0, 4.0]),
    "colorcorrection": (1, [2.0, 3.0, -2.0, -1.0, 1.0]),
    "colorcontrast": (2, [1.1, 0.0, 1.1, 0.0, 1]),
    "velvia": (2, [25.0, 1.0]),
    "vibrance": (2, [25.0]),
    "colorize": (2, [0.1, 0.2, 90.0, 50.0, 2]),
    "lowlight": (1, [0.0, 0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]),
    "bloom": (1, [20.0, 90.0, 25.0]),
    "soften": (1, [20.0, 100.0, 0.1, 20.0]),
    "splittoning": (1, [0.0, 0.5, 0.2, 0.5, 0.5, 33.0]),
    "vignette": (4, [80.0, 50.0, -0.5, -0.5, 0.0, 0.0, 0, 1.0, 1.0, 0, 1]),
}
HEIGHT, WIDTH = 2000, 3000


def write_picture(path: Path) -> None:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    waves, squares = np.sin(x / 37) * np.cos(y / 53), (x // 90 + y // 70) % 2
    pixels = np.stack([0.4 + 0.3 * waves, 0.2 + 0.6 * x / WIDTH, 0.3 + 0.4 * squares], 2)
    pixels += 0.02 * np.random.default_rng(1).standard_normal(pixels.shape)
    path.write_bytes(b"PF\n%d %d\n-1.0\n" % (WIDTH, HEIGHT) + pixels.astype("<f4").tobytes())


def write_history(path: Path) -> None:
    steps = ""
    for number, (name, (version, values)) in enumerate(MODULES.items()):
        layout = "".join("i" if isinstance(value, int) else "f" for value in values)
        steps += (
            f'<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1" '
            f'darktable:modversion="{version}" darktable:multi_priority="0" '
            f'darktable:params="{struct.pack("<" + layout, *values).hex()}"/>'
        )
    path.write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4" '
        f'darktable:history_end="{len(MODULES)}" darktable:iop_order_version="2" '
        f'darktable:auto_presets_applied="1"><darktable:history><rdf:Seq>{steps}</rdf:Seq>'
        "</darktable:history></rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def develop(processor: str, *options: str) -> np.ndarray:
    out, start = Path(f"{processor}.pfm"), time.perf_counter()
    command = ["darktable-cli", "in.pfm", "history.xmp", out.name, "--core", "-d", "perf", *options]
    log = subprocess.check_output(command, text=True)
    print(f"{processor}: {time.perf_counter() - start:.1f} s")
    # The two colour profiles are modules too.
    assert log.count(f"' on {processor}") == len(MODULES) + 2, log
    return np.frombuffer(out.read_bytes()[-12 * HEIGHT * WIDTH :], "<f4")


write_picture(Path("in.pfm"))
write_history(Path("history.xmp"))
with_opencl = develop("GPU", "--conf", "opencl=TRUE")
difference = np.abs(with_opencl - develop("CPU", "--disable-opencl"))
# Some modules take another way on a GPU, whatever the driver.
assert difference.mean() < 2 / 255, difference.mean()
