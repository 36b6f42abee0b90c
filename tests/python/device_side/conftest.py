"""Runs the programs in clients/ on each tier, under each tool, and from stored binaries."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parent / "clients"
Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture
def run(ferrocl: Path, tmp_path: Path) -> Run:
    """`run("pipes", "order", tool=["check"])` runs some cases of a client, or with none all."""

    def run(
        client: str, *cases: str, tool: list[str] | None = None, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        under = [ferrocl, *tool, "--"] if tool else []
        done = subprocess.run(
            [*under, sys.executable, "-B", CLIENTS / f"{client}.py", *cases],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == status, done.stdout + done.stderr[-4000:]
        return done

    return run


@pytest.fixture
def run_binary(run: Run, ferrocl: Path, tmp_path: Path) -> Run:
    """Runs cases from a stored binary, on a driver that finds no compiler and no cache."""

    def run_binary(client: str, *cases: str) -> subprocess.CompletedProcess[str]:
        source, binary = CLIENTS / f"{client}.cl", tmp_path / f"{client}.bin"
        command = [ferrocl, "compile", source, "--options=-cl-std=CL3.0", "-o", binary]
        subprocess.run(command, check=True)
        driver = shutil.copy(ferrocl.with_name("libferrocl.so"), tmp_path)
        alone = {"OCL_ICD_VENDORS": str(driver), "FERROCL_CACHE_DIR": str(tmp_path / "cache")}
        return run(client, *cases, TEST_BINARY=str(binary), **alone)

    return run_binary
