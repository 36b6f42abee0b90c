"""Runs each small program in cases/, which raises an exception if it gets a wrong result."""

import runpy
from collections.abc import Callable
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "cases"
CASES = sorted(FOLDER.glob("*.py"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case: Path) -> None:
    runpy.run_path(str(case))


def test_every_case_in_optimized_code(run_python: Callable[..., str]) -> None:
    """The cases are too small to leave the quick tier by themselves."""
    paths = [str(case) for case in CASES]
    script = f"import runpy\nfor path in {paths!r}:\n    runpy.run_path(path)\n    print(path)"
    assert run_python(script, FERROCL_TIER="optimized").splitlines() == paths


@pytest.mark.parametrize("tier", ["quick", "optimized"])
def test_a_kernel_that_counts_on_lock_step_gets_it(
    run_python: Callable[..., str], tier: str
) -> None:
    """It is not among the cases, in which `ferrocl check` must find nothing."""
    path = FOLDER.parent / "racy/leader_reads_without_a_barrier.py"
    assert run_python(path.read_text() + "print('right')", FERROCL_TIER=tier).strip() == "right"
