"""Unwritten values, global races, fences and the host's faults, each with a clean twin."""

import json
import subprocess
from collections.abc import Callable

import pytest

Tool = Callable[..., subprocess.CompletedProcess[str]]

NEW = "global argument 1 (`fresh`), in a buffer of 128 bytes that was created without data"
SCRATCH, PRIVATE = "local argument 2 (`scratch`)", "a private variable"
# What the value decides, the first work-item, and the end of the words for its memory.
UNWRITTEN = {
    "global_branch": ("branch", 0, NEW),
    "global_address": ("write", 9, f"offset 36 of {NEW}"),
    "local_branch": ("branch", 0, f"offset 60 of {SCRATCH}"),
    "scalar": ("branch", 0, PRIVATE),
    "component": ("branch", 0, PRIVATE),
    "array": ("branch", 3, PRIVATE),
    "each_round": ("branch", 0, PRIVATE),
    "chosen_pointer": ("branch", 0, PRIVATE),
    "passed_on": ("branch", 0, SCRATCH),
    "copied_struct": ("branch", 0, PRIVATE),
    "counter": ("branch", 0, NEW),
}
RACES = {"race_in_group", "race_between_groups", "race_on_bytes", "race_with_atomic"}
FENCES = {"global_fence": "CLK_GLOBAL_MEM_FENCE", "local_fence": "CLK_LOCAL_MEM_FENCE"}
HOST = {
    "copied": (
        "unwritten",
        "offset 64 of global argument 0 (`in`), in a buffer of 132 bytes to which",
    ),
    "image": ("unwritten", "offset 8 of image argument 0 (`image`), in an image of 16 bytes that"),
    "read_only": ("read-only", "write of a read-only object in kernel `fill`"),
    "mapped_in_kernel": (
        "mapped-region",
        "write of a mapped region in kernel `fill`\n  at offset 64",
    ),
    "mapped_in_copy": ("mapped-region", "read of a mapped region in a copy"),
    "two_queues": ("queue-conflict", "on another queue, with no event between them"),
}


def test_each_kernel_has_its_fault(tool: Tool) -> None:
    done = tool("check", "--json", client="twins.py kernels", status=1, FERROCL_THREADS="1")
    faults = json.loads(done.stdout)["faults"]
    kinds = {(fault["kernel"], fault["kind"]) for fault in faults}
    assert kinds == {
        *((kernel, "unwritten") for kernel in UNWRITTEN),
        *((kernel, "data-race") for kernel in RACES),
        *((kernel, "missing-fence") for kernel in FENCES),
    }
    for fault in faults:
        assert f"void {fault['kernel']}(" in fault["source"] == fault["other"]["source"]
        assert fault.get("flag") == FENCES.get(fault["kernel"])
        if fault["kind"] == "unwritten":
            action, item, memory = UNWRITTEN[fault["kernel"]]
            assert (fault["action"], fault["work_item"]["global"]) == (action, [item]), fault
            assert fault["memory"].endswith(memory), fault


@pytest.mark.parametrize("case", HOST)
def test_each_program_has_its_fault(tool: Tool, case: str) -> None:
    done = tool("check", "--json", client=f"twins.py {case}", status=1)
    kind, words = HOST[case]
    assert [fault["kind"] for fault in json.loads(done.stdout)["faults"]] == [kind]
    assert words in done.stderr


@pytest.mark.parametrize("case", ["kernels", *HOST, "leak"])
def test_no_twin_has_any(tool: Tool, case: str) -> None:
    report = json.loads(tool("check", "--json", client=f"twins.py {case} --clean").stdout)
    assert (report["faults"], report["leaks"]) == ([], {})


def test_a_long_launch_is_checked_as_vector_code(tool: Tool) -> None:
    done = tool("check", "--json", client="long_launch.py", status=1, FERROCL_LOG="debug")
    assert any(f"Checked code of width {width} " in done.stderr for width in (4, 8, 16))
    found = {(it["kind"], *it["work_item"]["global"]) for it in json.loads(done.stdout)["faults"]}
    assert found == {("out-of-bounds", 65_535), ("unwritten", 77), ("data-race", 101)}
    tool("check", client="long_launch.py --clean")


def test_a_leak_is_named_and_fails_nothing(tool: Tool) -> None:
    done = tool("check", "--json", client="twins.py leak")
    assert json.loads(done.stdout)["leaks"] == {"memory object": 1}
    assert "never released before exit: 1 memory object\n" in done.stderr
