"""`ferrocl trace` and `ferrocl dump`."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

Tool = Callable[..., subprocess.CompletedProcess[str]]


def test_the_log_has_calls_reasons_and_a_table(tool: Tool) -> None:
    done = tool("trace", client="variety.py steps mistakes", FERROCL_TIER="optimized")
    assert done.stdout == "-41.0\n"
    for pattern in (
        r'clCreateKernel\(program=0x\w+, kernel_name="scale"\) = CL_SUCCESS, 0x\w+ \[[\d.]+ .?s\]',
        r'clSetKernelArg\(.*"scale", arg_index=2 "factor", arg_size=4, arg_value=&3.0\)',
        r"clEnqueueNDRangeKernel\(.*global_work_size=\[256\], local_work_size=\[64\]",
        r"= CL_INVALID_WORK_GROUP_SIZE .*\n +kernel `odd`: the local size .* does not divide",
        r"= CL_BUILD_PROGRAM_FAILURE .*\n.*undeclared identifier 'missing'",
        r"clGetDeviceInfo\(.*param_name=CL_DEVICE_PLATFORM,",
        r"\nkernel +launches +time +each +compile +width +code\n",
        r"\nscale +3( +[\d.]+ .?s){3} +\d+  optimized, set by FERROCL_TIER\n",
        r"\nnegate +1 ",
    ):
        assert re.search(pattern, done.stderr), pattern


def test_the_timeline_has_queues_builds_and_threads_of_each_process(
    tool: Tool, tmp_path: Path
) -> None:
    client = Path(__file__).parent / "clients/variety.py"
    twice = ["sh", "-c", '"$0" "$1" steps & "$0" "$1" steps; wait', sys.executable, client]
    arguments = ["trace", "-o", "calls.log", "--timeline", "run.json", "--", *twice]
    assert tool(*arguments, FERROCL_CACHE_MIB="0").stderr == ""
    assert (tmp_path / "calls.log").read_text().count("  ran scale: 256 work-items") == 6

    events = json.loads((tmp_path / "run.json").read_text())
    tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
    spans = [event for event in events if event["ph"] == "X"]
    assert len({span["pid"] for span in spans}) == 2
    assert {s["cat"] for s in spans} == {"call", "command", "launch", "groups", "build", "compile"}
    for span in spans:
        is_in_queue = tracks[span["pid"], span["tid"]].startswith("queue")
        assert is_in_queue == (span["cat"] in ("command", "launch")), span
    assert sum(span["cat"] == "launch" for span in spans) == 8


def test_the_variable_alone_traces_and_spares_a_foreign_file(tool: Tool, tmp_path: Path) -> None:
    (tmp_path / "notes.txt").write_text("my notes")
    done = tool("run", client="variety.py steps", FERROCL_TRACE="1", FERROCL_TIMELINE="notes.txt")
    assert "clBuildProgram(" in done.stderr
    assert done.stderr.count("something other than a timeline") == 1
    assert (tmp_path / "notes.txt").read_text() == "my notes"


def test_names_are_demangled_and_told_apart(tool: Tool) -> None:
    log = tool("trace", client="variety.py spirv namesakes").stderr
    assert "  ran Fill<int>: " in log and "\nFill<int> " in log
    assert len(set(re.findall(r"^twin #\w{6} ", log, re.MULTILINE))) == 2


def test_dump_saves_every_build(tool: Tool, tmp_path: Path) -> None:
    done = tool("dump", "-o", "built", client="variety.py steps mistakes headers")
    assert "4 new programs in built" in done.stderr

    def program_with(text: str) -> Path:
        (source,) = (it for it in tmp_path.glob("built/*/source.cl") if text in it.read_text())
        return source.parent

    steps = program_with("void scale")
    assert "-DBIAS=1" in (steps / "options.txt").read_text()
    for kernel in ("scale", "negate", "unused"):
        assert not re.search(r"<\d+ x ", (steps / f"{kernel}.scalar.ll").read_text())
        assert re.search(r"<\d+ x ", (steps / f"{kernel}.vector.ll").read_text())
        assert f"kernel.{kernel}" in (steps / f"{kernel}.s").read_text()
    assert {it.name.split(".")[0] for it in steps.glob("launched/*")} == {"scale", "negate"}
    assert "'missing'" in (program_with("void broken") / "build.log").read_text()
    (second,) = program_with("void headers").rglob("second.h")
    assert second.read_text() == "#define SECOND 20\n"
