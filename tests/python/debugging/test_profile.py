"""`ferrocl profile` finds the slow line, and its page keeps text as text."""

import json
import subprocess
import sys
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import Path

Tool = Callable[..., subprocess.CompletedProcess[str]]
HEADER = "<b>&amp;.h"


def shares(tool: Tool, words: str) -> dict[tuple[str, int], float]:
    done = tool("profile", "--optimized", "--json", client=f"hot_line.py {words}")
    (kernel,) = json.loads(done.stdout)["kernels"]
    assert kernel["name"] == "work" and kernel["quick"] == 0
    return {(line["file"], line["line"]): line["share"] for line in kernel["lines"]}


def test_a_planted_line_gets_the_time(tool: Tool) -> None:
    assert shares(tool, "0.5")[HEADER, 3] > 0.8


def test_two_equal_lines_share_it(tool: Tool) -> None:
    found = shares(tool, "0.5 --even")
    assert min(found[HEADER, 3], found["<source>", 6]) > 0.3


def test_quick_code_is_counted_and_has_no_lines(tool: Tool) -> None:
    said = tool("profile", client="hot_line.py 0.1", FERROCL_TIER="quick").stderr
    assert "100.0%" in said and "Quick code has no lines" in said


def test_the_page_keeps_text_as_text_and_has_the_assembly(tool: Tool, tmp_path: Path) -> None:
    tool("profile", "--optimized", "--html", "page.html", client="hot_line.py 0.3")
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag], dict(attributes))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text())
    assert not tags & {"script", "src", "link", "img"} and "details" in tags
    assert HEADER in texts and any(text.endswith("<script>alert(1)</script>") for text in texts)
    assert any(text.count("sqrt") >= 3 and "\n" in text for text in texts)


def test_the_walk_through_has_a_gather_and_its_cure_has_none(tool: Tool, root: Path) -> None:
    script = [sys.executable, root / "examples/python/slow_columns.py"]
    assert "gather: each work-item" in tool("profile", "--", *script).stderr
    assert "gather: each work-item" not in tool("profile", "--", *script, "--by-feature").stderr


def test_line_tables_name_a_file_that_perf_can_read(tool: Tool, tmp_path: Path) -> None:
    variables = {"FERROCL_LINE_TABLES": "1", "FERROCL_CACHE_DIR": str(tmp_path / "cache")}
    done = tool("profile", "--optimized", "--json", client="hot_line.py 0.2 --even", **variables)
    lines = json.loads(done.stdout)["kernels"][0]["lines"]
    (main,) = {line["file"] for line in lines} - {HEADER}
    assert "kernel void work(" in Path(main).read_text()
    files = [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert any(it.startswith(b"\x7fELF") and b".debug_line" in it for it in files)


def test_the_status_is_the_programs_own_and_a_bad_path_fails_first(tool: Tool) -> None:
    assert "nothing was sampled" in tool("profile", "--", "sh", "-c", "exit 7", status=7).stderr
    done = tool("profile", "--html", "no/page.html", "--", "echo", "ran", status=1)
    assert "cannot write no/page.html" in done.stderr and not done.stdout
