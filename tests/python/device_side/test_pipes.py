"""Pipes in kernels. tests/scenarios/api has the calls' values and error codes."""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

Run = Callable[..., subprocess.CompletedProcess[str]]
SOURCE = Path(__file__).parent / "clients/pipes.cl"


@pytest.mark.parametrize("tier", ["quick", "optimized"])
def test_each_tier(run: Run, tier: str) -> None:
    run("pipes", FERROCL_TIER=tier)


def test_check_finds_no_fault(run: Run) -> None:
    run("pipes", tool=["check"])


def test_trace_shows_the_pipe_and_its_launches(run: Run) -> None:
    log = run("pipes", "order", tool=["trace"]).stderr
    assert re.search(r"clCreatePipe\(.*pipe_max_packets=5", log) and "commit_backwards" in log


def test_verify_and_capture_say_that_they_skip_a_launch(run: Run) -> None:
    said = run("pipes", "order", tool=["verify"]).stderr
    assert "it uses a pipe" in said and "3 could not be compared" in said
    said = run("pipes", "order", tool=["capture", "-o", "launches"]).stderr
    assert "launch 1 (`put_ids`) is not captured: argument `out` is a pipe" in said


def test_a_binary_runs_without_a_compiler(run_binary: Run) -> None:
    run_binary("pipes", "full_and_empty", "runs", "groups")


@pytest.mark.parametrize("kernel", ["put_ids", "take", "take_pairs", "work_group_put"])
def test_kernels_are_vectorized(ferrocl: Path, kernel: str) -> None:
    command = [ferrocl, "explain", SOURCE, "--options=-cl-std=CL3.0", "--kernel", kernel]
    said = subprocess.check_output(command, text=True)
    assert int(re.search(r"width (\d+)", said)[1]) >= 4, said


def test_the_example(root: Path) -> None:
    said = subprocess.check_output([sys.executable, root / "examples/python/sieve_pipe.py"])
    assert b"78498 primes below 1000000" in said
