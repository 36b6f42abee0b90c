"""Device-side enqueue. tests/scenarios/api has the calls' values and error codes."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.mark.parametrize("tier", ["quick", "optimized"])
def test_each_tier(run: Run, tier: str) -> None:
    run("enqueue", FERROCL_TIER=tier)


def test_a_deep_chain_needs_no_stack(run: Run) -> None:
    run("enqueue", "chain", TEST_DEPTH="300000")


def test_refusals_and_failures_have_a_sentence(run: Run) -> None:
    said = run("enqueue", "refusals", "failures", FERROCL_LOG="error").stderr
    assert "a kernel's enqueue failed: the queue is not a device-side queue" in said
    assert "wait for a user event that is never set" in said and "the status -7" in said


def test_check_finds_only_the_fault_in_a_block(run: Run) -> None:
    run("enqueue", tool=["check"])
    said = run("enqueue", "stray", tool=["check"], status=1).stderr
    assert "out-of-bounds write in kernel `stray.block" in said


def test_trace_shows_children(run: Run) -> None:
    assert run("enqueue", "groups", tool=["trace"]).stderr.count("groups.block") >= 2


def test_verify_and_capture_say_that_they_skip_a_launch(run: Run) -> None:
    assert "it uses device-side queues" in run("enqueue", "tree", tool=["verify"]).stderr
    said = run("enqueue", "tree", tool=["capture", "-o", "launches"]).stderr
    assert "launch 1 (`tree`) is not captured: it uses device-side queues" in said


def test_a_binary_runs_without_a_compiler(run_binary: Run) -> None:
    run_binary("enqueue", "rows", "tree", "groups", "events")


def test_the_example(root: Path) -> None:
    said = subprocess.check_output([sys.executable, root / "examples/python/quicksort_enqueue.py"])
    assert b"1000000 numbers are sorted" in said
