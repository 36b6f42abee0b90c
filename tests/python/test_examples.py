"""Runs each program in examples/ as its own comment says."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np


def output(*command: object, text: str = "", **variables: str) -> str:
    done = subprocess.run(
        list(map(str, command)),
        input=text,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_c(root: Path, ferrocl: Path, tmp_path: Path) -> None:
    source, program = root / "examples/c/mandelbrot.c", tmp_path / "mandelbrot"
    output("cc", "-O2", "-Wall", "-Werror", source, "-lOpenCL", "-o", program)
    assert "1048576 of 1048576 pixels" in output(ferrocl, "run", "--", program)


def test_python(root: Path, ferrocl: Path) -> None:
    script = root / "examples/python/row_sums.py"
    assert "equal NumPy's" in output(ferrocl, "run", "--", sys.executable, script)


def test_rust(ferrocl: Path) -> None:
    text = "a" * 9000 + "\n" * 70 + "ab" * 333
    counts = output(ferrocl, "run", "--", ferrocl.with_name("histogram"), text=text)
    assert counts == "'a' 9333\n'b' 333\n'\\n' 70\n"


def test_mpi_ranks_agree_with_one_rank(root: Path, ferrocl: Path, tmp_path: Path) -> None:
    def run(ranks: int) -> str:
        # All ranks are on this machine, so they need no network.
        local = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", *local, "-n", ranks]
        script = root / "examples/python/halo_exchange.py"
        command = [ferrocl, "run", "--", *mpirun, sys.executable, script]
        return output(*command, FERROCL_CACHE_DIR=str(tmp_path))

    several = run(3)
    assert several == run(1)

    plate = np.pad(np.random.default_rng(1).random((250, 254), np.float32) ** 20, 1).astype(float)
    for _ in range(60):
        around = sum(np.roll(plate, step, axis) for step in (1, -1) for axis in (0, 1))
        plate = np.pad(0.2 * (plate + around)[1:-1, 1:-1], 1)
    assert abs(float(several.split()[1].rstrip(",")) - plate.sum()) < 0.05
