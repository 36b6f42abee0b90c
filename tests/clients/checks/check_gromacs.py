"""GROMACS gets the same energies for a box of water with OpenCL as with its CPU code."""

import subprocess
from pathlib import Path

import numpy as np


def gmx(arguments: str, answer: str = "") -> None:
    subprocess.run(["gmx", "-quiet", *arguments.split()], input=answer, text=True, check=True)


def energies(processor: str) -> np.ndarray:
    gmx(f"mdrun -nt 1 -nb {processor} -pme cpu -e {processor}.edr")
    gmx(f"energy -f {processor}.edr -o {processor}.xvg", "LJ-(SR)\nCoulomb-(SR)\nKinetic-En.\n")
    return np.loadtxt(f"{processor}.xvg", comments=["#", "@"])


Path("topol.top").write_text(
    '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
    "[ system ]\nwater\n[ molecules ]\n"
)
Path("grompp.mdp").write_text(
    "nsteps = 10\ndt = 0.001\nnstcalcenergy = 1\nnstenergy = 1\ncoulombtype = PME\n"
)
gmx("solvate -cs spc216 -box 2.5 -o conf.gro -p topol.top")
gmx("grompp")
np.testing.assert_allclose(energies("gpu"), energies("cpu"), rtol=1e-3)
