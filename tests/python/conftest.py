"""Points pyopencl at the driver in target/release, with a cache folder of its own."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "target" / "release"

# The loader and the driver read these once, so they are set before any test imports pyopencl.
_cache = tempfile.TemporaryDirectory(prefix="ferrocl-test-")
os.environ.update(
    OCL_ICD_VENDORS=os.environ.get("FERROCL_TEST_VENDORS", str(BUILD / "libferrocl.so")),
    FERROCL_CACHE_DIR=_cache.name,
    FERROCL_VERIFY_IR="1",
    PYOPENCL_CTX="0",
    PYOPENCL_NO_CACHE="1",
)

import pyopencl as cl  # noqa: E402


def pytest_unconfigure() -> None:
    _cache.cleanup()


@pytest.fixture(scope="session")
def context() -> cl.Context:
    return cl.create_some_context(interactive=False)


@pytest.fixture
def queue(context: cl.Context) -> Iterator[cl.CommandQueue]:
    with cl.CommandQueue(context) as queue:
        yield queue


@pytest.fixture(scope="session")
def root() -> Path:
    """The top of the repository."""
    return ROOT


@pytest.fixture(scope="session")
def ferrocl() -> Path:
    """The `ferrocl` command."""
    return BUILD / "ferrocl"


@pytest.fixture
def run_python(tmp_path: Path) -> Callable[..., str]:
    """Gives the output of a script in a new process: `run_python(text, FERROCL_TIER="quick")`.

    The scripts of one test share a cache folder, which starts empty.
    """

    def run(script: str, **variables: str) -> str:
        environment = {**os.environ, "FERROCL_CACHE_DIR": str(tmp_path / "cache"), **variables}
        done = subprocess.run(
            [sys.executable, "-c", script],
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
