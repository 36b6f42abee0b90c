"""Command buffers as the example uses them, alone and under each tool.

tests/scenarios/api has the calls' values and error codes.
"""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

AGREES = "the middle is at 7.98, and 512 of 512 cells agree"
Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture(scope="module")
def example(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = tmp_path_factory.mktemp("replay") / "replay"
    flags = ["-O2", "-Wall", "-Werror", "-lOpenCL", "-lm"]
    subprocess.run(["cc", root / "examples/c/replay.c", *flags, "-o", program], check=True)
    return program


@pytest.fixture
def run(ferrocl: Path, example: Path, tmp_path: Path) -> Run:
    def run(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [ferrocl, *arguments, "--", example],
            cwd=tmp_path,
            env=os.environ | {"FERROCL_CACHE_DIR": str(tmp_path / "cache")} | variables,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0 and AGREES in done.stdout, done.stdout + done.stderr[-2000:]
        return done

    return run


@pytest.mark.parametrize("tier", ["", "quick", "optimized"])
def test_the_example_on_each_tier(run: Run, tier: str) -> None:
    run("run", FERROCL_TIER=tier)


def test_trace_shows_the_recording_and_each_replayed_launch(run: Run) -> None:
    log = run("trace").stderr
    recorded = r'clCommandNDRangeKernelKHR\(.*"spread".*global_work_size=\[510\].* = CL_SUCCESS'
    assert len(re.findall(recorded, log)) == 100
    assert log.count("clEnqueueCommandBufferKHR(") == 50
    assert re.search(r"\nspread +5000 ", log)


@pytest.mark.parametrize("tool", ["check", "verify"])
def test_replayed_launches_are_checked_and_verified(run: Run, tool: str) -> None:
    said = run(tool).stderr
    assert ("5000" if tool == "verify" else "1 kernel") in said, said


def test_capture_counts_launches_as_they_are_replayed(
    run: Run, ferrocl: Path, tmp_path: Path
) -> None:
    run("capture", "-o", "launches", "--launch", "250")
    (capture,) = (tmp_path / "launches").iterdir()
    assert capture.name == "0250-spread"
    subprocess.run([ferrocl, "replay", capture], check=True)
