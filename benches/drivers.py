"""Runs commands on one driver: a ferrocl library, or the peer `pocl` or `intel`."""

import os
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
QUIET = {"OPENBLAS_NUM_THREADS": "1", "PYTHONWARNINGS": "ignore", "PYTHONDONTWRITEBYTECODE": "1"}


def on_driver(driver: str, *command: str | Path) -> list[str | Path]:
    return [HERE / "with-driver", driver, *command]


def title(driver: str) -> str:
    return {"pocl": "PoCL", "intel": "Intel"}.get(driver, "ferrocl")


def output_when_cold(driver: str, *command: str | Path, **variables: str) -> str:
    """What a command prints when the driver's cache is empty."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        environment = os.environ | QUIET | {"XDG_CACHE_HOME": cache} | variables
        return subprocess.check_output(on_driver(driver, *command), env=environment, text=True)
