"""Runs the `ferrocl` command on the programs in clients/."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parent / "clients"


@pytest.fixture
def tool(ferrocl: Path, tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """`tool("trace", client="faults.py race")` runs in the test's folder and checks the status."""

    def run(
        *arguments: str | Path,
        client: str = "",
        status: int = 0,
        command: Path = ferrocl,
        **variables: str,
    ) -> subprocess.CompletedProcess[str]:
        script, *words = client.split(" ")
        rest = ["--", sys.executable, str(CLIENTS / script), *words] if client else []
        done = subprocess.run(
            [command, *arguments, *rest],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
