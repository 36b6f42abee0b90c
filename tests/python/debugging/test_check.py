"""`ferrocl check` finds each kind of fault, and nothing in sound programs."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

Tool = Callable[..., subprocess.CompletedProcess[str]]

HERE = Path(__file__).parent
OUT, SECOND = "global argument 0 (`out`)", "global argument 1 (`b`)"
SCRATCH = "local argument 2 (`scratch`)"

# The action, the first work-item, the object and the offset.
OUT_OF_BOUNDS = {
    "global_write": ("write", 31, OUT, 128),
    "global_read": ("read", 0, OUT, -4),
    "far_away": ("write", 1, OUT, 4 << 40),
    "constant_argument": ("read", 8, "constant argument 1 (`table`)", 32),
    "constant_variable": ("read", 4, "constant variable `primes`", 16),
    "local_argument": ("write", 15, SCRATCH, 64),
    "local_variable": ("write", 8, "local variable `a`", 32),
    "private_array": ("write", 4, "a private variable", 16),
    "private_fixed_index": ("write", 0, "a private variable", 16),
    "program_scope": ("read", 2, "a program-scope variable", 8),
    "vector": ("write", 7, OUT, 128),
    "atomic": ("atomic access", 16, OUT, 128),
    "copy": ("write", 0, SCRATCH, 0),
    "through_struct": ("write", 31, OUT, 128),
    "not_inlined": ("write", 31, OUT, 128),
    "through_array": ("write", 9, SECOND, 36),
    "chosen": ("write", 9, SECOND, 36),
    "walking": ("write", 0, OUT, 128),
    "with_sub_groups": ("write", 31, OUT, 128),
}
# How many arrive, and the first that does not.
BARRIERS = {
    "half_barrier": (5, 5),
    "early_return": (15, 20),
    "two_barriers": (8, 1),
    "uneven_loop": (1, 0),
}
# The earlier action, the later one, and the offset.
RACES = {
    "read_after_write": ("write", "read", 0),
    "write_after_read": ("read", "write", 4),
    "two_writes": ("write", "write", 12),
    "unguarded_counter": ("write", "atomic access", 0),
}


@pytest.mark.parametrize(("option", "width"), [("-w", "1"), ("-g", "1"), ("-w", "8")])
def test_each_fault_is_named_and_no_bad_access_is_made(tool: Tool, option: str, width: str) -> None:
    client = f"faults.py faulty.cl {option}"
    done = tool("check", "--json", client=client, status=1, FERROCL_WIDTH=width)
    report = json.loads(done.stdout)
    assert sorted(fault["kernel"] for fault in report["faults"]) == report["kernels"]

    def of_kind(kind: str, describe: Callable[[dict], tuple]) -> dict[str, tuple]:
        return {f["kernel"]: describe(f) for f in report["faults"] if f["kind"] == kind}

    def access(fault: dict) -> tuple:
        return fault["action"], *fault["work_item"]["global"], fault["object"], fault["offset"]

    assert of_kind("out-of-bounds", access) == OUT_OF_BOUNDS
    assert of_kind("null-pointer", lambda f: (f["address"],)) == {"null": (12,)}
    barriers = of_kind("divergent-barrier", lambda f: (f["arrived"], *f["absent"]["global"]))
    assert barriers == BARRIERS
    assert of_kind("data-race", lambda f: (f["other"]["action"], f["action"], f["offset"])) == RACES

    lines = (HERE / "clients/faulty.cl").read_text().splitlines()
    for fault in report["faults"]:
        helpers = {"through_struct": "set", "not_inlined": "put"}
        function = helpers.get(fault["kernel"], fault["kernel"])
        line = lines[fault["line"] - 1]
        assert f"void {function}(" in line
        if option == "-g":
            assert Path(fault["file"]).read_text().splitlines() == lines
        else:
            assert fault["source"] == line

    printed = {words[0]: words[1:] for words in map(str.split, done.stderr.splitlines())}
    for kernel in report["kernels"]:
        assert printed[kernel][:32] + printed[kernel][64:] == ["7"] * 64, kernel
    assert printed["global_read"][32:34] == ["0", "2"]


def test_sound_kernels_pass_with_their_usual_results(tool: Tool) -> None:
    checked = tool("check", client="faults.py sound.cl")
    assert checked.stderr == "ferrocl: checked 10 kernels, and found no fault\n"
    assert checked.stdout == tool("run", client="faults.py sound.cl").stdout


def test_no_false_alarm_in_the_cases(tool: Tool) -> None:
    script = "import runpy, sys\nfor path in sys.argv[1:]: runpy.run_path(path)"
    cases = sorted((HERE.parent / "cases").glob("*.py"))
    done = tool("check", "--", sys.executable, "-c", script, *cases)
    assert "found no fault" in done.stderr


def test_no_false_alarm_at_barriers(tool: Tool, ferrocl: Path, root: Path) -> None:
    tester = [ferrocl.with_name("kernel-tester"), "run", "-m", "quick"]
    done = tool("check", "--", *tester, root / "tests/kernels/barriers")
    assert "found no fault" in done.stderr


def test_no_false_alarm_with_any_kind_of_argument(tool: Tool) -> None:
    done = tool("check", client="variety.py views images headers linked shared awkward")
    assert "checked 6 kernels, and found no fault" in done.stderr


def test_the_walk_through_shows_what_the_tools_print(tool: Tool, root: Path) -> None:
    script = root / "examples/python/smooth_with_bug.py"
    report = tool("check", "--", sys.executable, script, status=1).stderr
    assert set(report.splitlines()) <= set((root / "docs/debugging.md").read_text().splitlines())


def test_the_status_is_the_programs_own(tool: Tool) -> None:
    assert "nothing was checked" in tool("check", "--", "sh", "-c", "exit 7", status=7).stderr
    assert "cannot run" in tool("check", "--", "./absent", status=127).stderr
