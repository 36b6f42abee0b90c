"""`ferrocl verify` finds a miscompile, explains other differences, and changes no result."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

Tool = Callable[..., subprocess.CompletedProcess[str]]

CLIENTS = Path(__file__).parent / "clients"

# Only code that knows the size of the groups has 16 * 1234567 as a constant.
SCALING = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = '''kernel void scale(global const int *in, global uint *out) {
    size_t i = get_global_id(0);
    if (i >= 5) out[i] += (uint)get_local_size(0) * 1234567;
}'''
scale, numbers = cl.Program(context, source).build().scale, np.zeros(128, np.uint32)
out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
for _ in range(2):
    scale(queue, (128,), (16,), None, out)
cl.enqueue_copy(queue, numbers, out)
print(numbers[-1])
"""


@pytest.fixture
def broken(ferrocl: Path, tmp_path: Path) -> Path:
    """A `ferrocl` command whose compiler adds 256 to that constant."""
    folder = tmp_path / "broken"
    folder.mkdir()
    for name in ("ferrocl", "libferrocl.so"):
        shutil.copy(ferrocl.with_name(name), folder)
    settings = {
        "REAL_COMPILER": str(ferrocl.with_name("ferrocl-compiler")),
        "OLD": str(16 * 1234567),
        "NEW": str(16 * 1234567 + 256),
    }
    heading = f"#!{sys.executable}\nimport os\nos.environ.update({settings!r})\n"
    compiler = folder / "ferrocl-compiler"
    compiler.write_text(heading + (CLIENTS / "miscompiling_compiler.py").read_text())
    compiler.chmod(0o755)
    return folder / "ferrocl"


def test_a_miscompile_is_named_and_captured(
    tool: Tool, ferrocl: Path, broken: Path, tmp_path: Path
) -> None:
    done = tool("verify", "--", sys.executable, "-c", SCALING, command=broken, status=1)
    assert done.stdout == f"{2 * 16 * 1234567}\n"
    assert done.stderr.splitlines() == [
        "ferrocl: launch 1 (`scale`) DIFFERS between quick and optimized code",
        "  byte 21 of argument 1 (`out`) is 0x69 in optimized code and 0x68 in quick code; "
        "123 bytes differ",
        f"  captured in {tmp_path}/ferrocl-verify/0001-scale",
        "ferrocl: of 2 launches of 1 kernel, 0 gave the same result, and 2 DIFFERED, in `scale`",
    ]
    capture = tmp_path / "ferrocl-verify/0001-scale"
    assert np.fromfile(capture / "memory-0.after", np.uint32)[4:6].tolist() == [0, 16 * 1234567]
    again = tool("verify", "--", broken, "replay", capture, command=broken, status=1)
    assert "DIFFERS" in again.stderr
    assert "1 gave the same result" in tool("verify", "--", ferrocl, "replay", capture).stderr


def test_a_miscompile_that_crashes_is_captured(tool: Tool, broken: Path, tmp_path: Path) -> None:
    store = "out[i] += (uint)get_local_size(0) * 1234567;"
    stray = "{ volatile uint k = get_local_size(0) * 1234567; (k & 256 ? 0 : out)[i]++; }"
    script = SCALING.replace(store, stray)
    done = tool("verify", "--", sys.executable, "-c", script, command=broken, status=1)
    assert done.stdout == "2\n"
    assert "launch 1 (`scale`) FAILS in optimized code, and not in quick code" in done.stderr
    assert (tmp_path / "ferrocl-verify/0001-scale/memory-0.after").exists()


def test_every_kind_of_memory_changes_once(tool: Tool, tmp_path: Path) -> None:
    done = tool("verify", client="repeatable.py")
    assert done.stderr == "ferrocl: of 9 launches of 7 kernels, 9 gave the same result\n"
    assert sorted(done.stdout.splitlines()) == ["53120 33152 1344 33920", "total 133"]
    assert not (tmp_path / "ferrocl-verify").exists()


def test_a_difference_is_excused_only_with_a_cause(tool: Tool, broken: Path) -> None:
    client = "faults.py unspecified.cl"
    done = tool("verify", "--json", client=client, command=broken, status=1, FERROCL_WIDTH="8")
    kernels = json.loads(done.stdout)["kernels"]
    findings = {name: it["findings"][0] for name, it in kernels.items() if it["findings"]}
    assert {name: it.get("cause", it["verdict"]) for name, it in findings.items()} == {
        "tickets": "atomic-order",
        "local_tickets": "atomic-order",
        "global_race": "race",
        "local_race": "race",
        "clock": "clock",
        "sign_of_nan": "nan",
        "unwritten_local": "unwritten",
        "unwritten_private": "unwritten",
        "stray_read": "fault",
        "sub_groups": "not-compared",
        "orderly": "differs",
        "integers_like_nans": "differs",
    }
    lines = (CLIENTS / "unspecified.cl").read_text().splitlines()
    line = 1 + next(index for index, text in enumerate(lines) if "global_race" in text)
    assert findings["global_race"]["reason"].endswith(f"global memory at <source>:{line}")


def test_the_status_is_the_programs_own(tool: Tool) -> None:
    assert "nothing was verified" in tool("verify", "--", "sh", "-c", "exit 7", status=7).stderr


@pytest.mark.parametrize("cpu", ["native", "sse2"])
def test_shared_and_estimated_math_agrees_between_the_tiers(tool: Tool, cpu: str) -> None:
    done = tool("verify", client="random_math.py 5", FERROCL_CPU=cpu)
    assert "of 5 launches" in done.stderr and "DIFFER" not in done.stderr
    assert "could not be compared" not in done.stderr
