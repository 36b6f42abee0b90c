"""Mip levels in kernels. tests/scenarios/api has the calls' values and error codes."""

import subprocess
from collections.abc import Callable

import pytest

Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.mark.parametrize("tier", ["quick", "optimized"])
def test_each_tier(run: Run, tier: str) -> None:
    run("mipmaps", FERROCL_TIER=tier)


@pytest.mark.parametrize("tool", ["check", "verify", "trace"])
def test_tools_find_no_fault(run: Run, tool: str) -> None:
    run("mipmaps", tool=[tool])


def test_capture_says_that_it_skips_a_launch(run: Run) -> None:
    said = run("mipmaps", "writes", tool=["capture", "-o", "launches"]).stderr
    assert "is not captured: argument `image` has mip levels" in said


def test_a_binary_runs_without_a_compiler(run_binary: Run) -> None:
    run_binary("mipmaps", "writes", "reads")
