"""One C program, built against each version of the API, runs through the system's loader."""

import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("version", [100, 110, 120, 200, 300])
def test_client(version: int, root: Path, tmp_path: Path) -> None:
    program = tmp_path / "client"
    flags = [f"-DCL_TARGET_OPENCL_VERSION={version}", "-Wall", "-Werror"]
    subprocess.run(
        ["cc", *flags, str(root / "tests/versions/client.c"), "-o", str(program), "-lOpenCL"],
        check=True,
    )
    done = subprocess.run([program], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == (f"{sum(1 + 3 * i for i in range(64))}\n", "")
