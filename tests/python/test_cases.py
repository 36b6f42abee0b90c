"""Runs each small program in cases/, which raises an exception if it gets a wrong result."""

import runpy
from collections.abc import Callable
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "cases"
CASES = sorted(FOLDER.glob("*.py"))
# These stand apart from the cases, in which `ferrocl check` must find nothing.
RACY = sorted(FOLDER.with_name("racy").glob("*.py"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case: Path) -> None:
    runpy.run_path(str(case))


def test_every_case_in_optimized_code(run_python: Callable[..., str]) -> None:
    """The cases are too small to leave the quick tier by themselves."""
    paths = [str(case) for case in CASES]
    script = f"import runpy\nfor path in {paths!r}:\n    runpy.run_path(path)\n    print(path)"
    assert run_python(script, FERROCL_TIER="optimized").splitlines() == paths


@pytest.mark.parametrize("tier", ["quick", "optimized"])
@pytest.mark.parametrize("path", RACY, ids=lambda path: path.stem)
def test_a_kernel_that_counts_on_lock_step_gets_it(
    run_python: Callable[..., str], path: Path, tier: str
) -> None:
    assert run_python(path.read_text() + "print('right')", FERROCL_TIER=tier).strip() == "right"
