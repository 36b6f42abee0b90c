"""Builds ferrocl for Hatchling, and lays it out in the wheel with `ferrocl/` as its prefix."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROGRAMS = {
    "ferrocl": "bin",
    "libferrocl.so": "lib/ferrocl",
    "libferrocl_layer.so": "lib/ferrocl",
    "ferrocl-compiler": "libexec/ferrocl",
}
LOADER = "libOpenCL.so.1"
HINT = "The conda environment of packaging/environment.yml has all that the build needs."


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        cargo, cc = os.environ.get("CARGO", "cargo"), os.environ.get("CC", "cc")
        for tool in (cargo, cc.split()[0], "make", "strip"):
            if not shutil.which(tool):
                raise SystemExit(f"Building ferrocl needs {tool}, which is missing. {HINT}")
        loader = find_loader(cc)
        built = build(root)

        self.stage = tempfile.TemporaryDirectory()
        prefix = Path(self.stage.name)
        for name, folder in PROGRAMS.items():
            copy_stripped(built / name, prefix / folder / name)
        spare_loader = prefix / "lib/ferrocl/loader" / LOADER
        copy_stripped(loader, spare_loader)
        use_system_vendors(spare_loader)
        if notices := os.environ.get("FERROCL_WHEEL_NOTICES"):
            shutil.copy(notices, prefix)

        build_data["force_include"] = {
            str(prefix): "ferrocl",
            # The loader in pyopencl's wheel reads the vendor files beside it.
            str(root / "packaging/wheel/ferrocl.icd"): "pyopencl/.libs/ferrocl.icd",
        }
        build_data.update(pure_python=False, tag=f"py3-none-linux_{platform.machine()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()


def find_loader(cc: str) -> Path:
    query = [*cc.split(), f"-print-file-name={LOADER}"]
    loader = Path(subprocess.check_output(query, text=True).strip())
    if not loader.is_absolute():
        raise SystemExit(f"Building ferrocl needs {LOADER} of ocl-icd, which is missing. {HINT}")
    return loader


def build(root: Path) -> Path:
    """Builds the programs for any CPU of this architecture, and returns their folder."""
    target = root / os.environ.get("CARGO_TARGET_DIR", "target/wheel/build")
    settings = {"CARGO_TARGET_DIR": str(target), "FERROCL_BUILD_CPU": "distro"}
    # pip must never run apt, so the step that would is left out.
    make = ["make", "--assume-old=build-packages", "programs"]
    if subprocess.run(make, cwd=root, env=os.environ | settings, check=False).returncode != 0:
        raise SystemExit(f"Building ferrocl failed, as told above. {HINT}")
    return target / os.environ.get("CARGO_BUILD_TARGET", "") / "release"


def copy_stripped(source: Path, copy: Path) -> None:
    """Copies an ELF file without its symbols, and without a path to the build's libraries."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "-o", copy, source], check=True)
    subprocess.run(["patchelf", "--remove-rpath", copy], check=True)


def use_system_vendors(loader: Path) -> None:
    """Takes the prefix off a conda loader's vendor folder, in the way that conda put it on."""
    prefixed = re.compile(rb"(?<=\0)/[^\0]+(/etc/OpenCL/vendors)(?=\0)")
    code = prefixed.sub(lambda path: path[1].ljust(len(path[0]), b"\0"), loader.read_bytes())
    loader.write_bytes(code)
