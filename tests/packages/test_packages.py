"""Each way to install ferrocl, tried as a user with no rights. `make package-test` runs these."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
ACTIVATE = 'PATH="$HOME/env/bin:$PATH"; '
PIP = "env/bin/pip --quiet --disable-pip-version-check"


def check_kernels(root, script="python row_sums.py"):
    for tier in ["quick", "optimized"]:
        output = root.run(f"{ACTIVATE} FERROCL_TIER={tier} {script}")
        assert "(ferrocl) equal NumPy's" in output


def check_doctor(root):
    checks = json.loads(root.run(f"{ACTIVATE} ferrocl doctor --json"))["checks"]
    assert [check for check in checks if check["status"] != "ok"] == []
    assert "both tiers" in checks[-1]["found"]
    return {check["name"]: check["found"] for check in checks}


def install_wheel(root, *others):
    (wheel,) = PROJECT.glob("target/wheel/*.whl")
    root.download(*others)
    shutil.copy(wheel, root.home / "wheels")
    root.run(f"python3 -m venv env; {PIP} install --no-index -f wheels ferrocl {' '.join(others)}")


@pytest.mark.parametrize("suite", ["bullseye", "bookworm"])
def test_the_wheel_needs_no_loader_and_leaves_nothing_behind(root, suite):
    root = root(suite)
    install_wheel(root, "pyopencl")
    check_kernels(root)
    assert "lends" in check_doctor(root)["loader"]

    root.run(f"{PIP} uninstall --yes ferrocl")
    assert list(root.home.glob("env/**/*ferrocl*")) == []


def test_the_wheel_runs_beside_another_driver(root):
    root = root("trixie", "pocl-opencl-icd", "clinfo")
    install_wheel(root, "pyopencl")
    listing = "import pyopencl; print([it.name for it in pyopencl.get_platforms()])"
    platforms = root.run(f"env/bin/python -c '{listing}'")
    assert "ferrocl" in platforms and "Portable Computing Language" in platforms
    check_kernels(root, "PYOPENCL_CTX=ferrocl python row_sums.py")
    assert "Portable Computing Language" in check_doctor(root)["loader"]
    assert "(ferrocl)" in root.run("env/bin/ferrocl run -- clinfo --list")


def test_dpctl_and_openmm_find_the_wheel(root):
    root = root("bookworm")
    install_wheel(root, "dpctl", "openmm")
    devices = "import dpctl; print([it.name for it in dpctl.get_devices()])"
    assert "(ferrocl)" in root.run(f"{ACTIVATE} ferrocl run -- python -c '{devices}'")
    forces = root.run(f"{ACTIVATE} ferrocl run -- python -m openmm.testInstallation")
    assert "OpenCL - Successfully computed forces" in forces
    assert "All differences are within tolerance" in forces


def test_pip_builds_from_a_git_url(root):
    root = root("bookworm", "libzstd1", "zlib1g")
    root.run("python3 -m venv env")
    install = [root.home / "env/bin/pip", "install", "--quiet", f"git+file://{PROJECT}", "pyopencl"]
    subprocess.run(install, check=True)
    check_kernels(root)
    check_doctor(root)


@pytest.mark.parametrize(
    ("variable", "complaint"),
    [("CARGO", "needs /absent, which is missing"), ("LLVM_SYS_221_PREFIX", "LLVM 22 is missing")],
)
def test_pip_names_a_missing_tool(tmp_path, variable, complaint):
    subprocess.run(["python3", "-m", "venv", tmp_path], check=True)
    install = [tmp_path / "bin/pip", "install", f"git+file://{PROJECT}"]
    environment = os.environ | {variable: "/absent"}
    done = subprocess.run(install, env=environment, capture_output=True, text=True)
    assert done.returncode != 0
    assert complaint in done.stdout + done.stderr


def test_the_conda_package_registers_with_the_loader_of_its_environment(root):
    root = root("bullseye")
    channels = ["--override-channels", "-c", PROJECT / "target/conda", "-c", "conda-forge"]
    create = [os.environ["CONDA"], "create", "--yes", "--quiet", "--copy", "-p", root.home / "env"]
    subprocess.run([*create, *channels, "ferrocl", "pyopencl"], check=True)
    check_kernels(root)
    assert "env/etc/OpenCL/vendors/ferrocl.icd" in check_doctor(root)["vendor file"]
