"""A kernel that crashes or never ends is named with its line, and the program goes on."""

import re
import signal
import subprocess
from collections.abc import Callable

import pytest

Tool = Callable[..., subprocess.CompletedProcess[str]]

SOUND = f"sound {16 * sum(range(64))}\n"


@pytest.mark.parametrize("tier", ["quick", "optimized"])
def test_a_crash_is_located_and_fails_only_its_command(tool: Tool, tier: str) -> None:
    done = tool("run", client="crashes.py stray sound null wild", FERROCL_TIER=tier)
    failed = "".join(f"{name} OUT_OF_RESOURCES\n" for name in ("stray", "null", "wild"))
    assert done.stdout == failed + SOUND
    stray, null, wild = done.stderr.split("ferrocl: ")[1:]
    nearest = "at offset 131072 of argument 0 (`out`), which has 4096 bytes"
    assert re.match(rf"kernel `stray` crashed on address 0x\w+, {re.escape(nearest)}\n", stray)
    assert "work-item (700), local id (60) in group (10)" in stray
    assert "<source>:4: kernel void stray(" in stray
    assert "a null pointer" in null and "work-item (5)" in null and "<source>:5:" in null
    assert f"crashed on address {1 << 40:#x}" in wild
    assert "write by work-item (9)\n    <source>:6: kernel void wild(" in wild


@pytest.mark.parametrize("tier", ["quick", "optimized"])
def test_an_endless_kernel_is_stopped_at_its_loop(tool: Tool, tier: str) -> None:
    done = tool(
        "trace", "-o", "log", "--time-limit", "1", client="crashes.py endless", FERROCL_TIER=tier
    )
    assert done.stdout == "endless OUT_OF_RESOURCES\n" + SOUND
    assert done.stderr.splitlines() == [
        "ferrocl: kernel `endless` ran past the time limit of 1s",
        "  loop by work-item (300), local id (44) in group (4)",
        "    <source>:9: while (G == 300 && out[0] != far) n++;",
    ]


def test_any_other_fault_goes_to_the_programs_own_handler(tool: Tool) -> None:
    client, status = "crashes.py null host", -signal.SIGSEGV
    done = tool("run", client=client, status=status, PYTHONFAULTHANDLER="1")
    assert done.stdout == "null OUT_OF_RESOURCES\n"
    assert done.stderr.count("Fatal Python error: Segmentation fault") == 1
    assert "in string_at" in done.stderr
    assert "Fatal" not in tool("run", client=client, status=status).stderr


def test_nothing_is_caught_unless_that_is_asked_for(tool: Tool) -> None:
    assert tool("run", client="crashes.py").stdout == SOUND
    done = tool("run", client="crashes.py null", status=-signal.SIGSEGV, FERROCL_CATCH="0")
    assert done.stderr == ""
