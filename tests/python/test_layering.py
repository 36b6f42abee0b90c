"""Dependencies point one way, as ARCHITECTURE.md says: api → runtime → devices → abi ← compiler."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest


def above(*layers: str) -> str:
    """Matches a path into one of these modules, from any depth and inside any braces."""
    return rf"\b(crate|super)::(\{{[^;]*?)?\b({'|'.join(layers)})\b"


# For each folder, what its code must not mention.
FORBIDDEN = [
    ("src/runtime", above("api")),
    ("src/runtime", r"\bcl_(int|mem|event|context|kernel|program|command_queue|device_id)\b"),
    ("src/runtime", r"\bCL_(SUCCESS|INVALID_\w+|OUT_OF_\w+)\b"),
    ("src/devices", above("api", "runtime")),
    ("src/api", r"\brayon\b"),
    ("src/runtime", r"\btarget_arch\b"),
    ("src/api", r"\btarget_arch\b"),
    ("compiler/src/front/clang", r"\bferrocl_abi::(target|cpus)\b"),
    ("compiler/src/front/spirv", r"\bferrocl_abi::(target|cpus)\b"),
]

# The compiler's modules, each with those that it may import.
BASE = {"ir", "llvm", "shim", "debug"}
COMPILER_IMPORTS = {
    "llvm": set(),
    "ir": set(),
    "shim": {"llvm"},
    "debug": {"ir", "llvm"},
    "front": BASE,
    "analysis": {"ir"},
    "transform": {"ir", "analysis"},
    "plan": {"ir", "analysis", "transform"},
    "back": BASE | {"analysis", "plan"},
    "pipeline": BASE | {"front", "analysis", "transform", "plan", "back"},
    "serve": {"llvm", "front", "pipeline"},
}

# For each package, those of the workspace that it may depend on.
ALLOWED = {
    ".": {"ferrocl-abi", "ferrocl-macros"},
    "abi": set(),
    "kernellib": {"ferrocl-abi"},
    "compiler": {"ferrocl-abi", "ferrocl-kernellib"},
    "layer": set(),
    "cli": {"ferrocl", "ferrocl-abi", "ferrocl-layer"},
}


@pytest.mark.parametrize(("folder", "pattern"), FORBIDDEN)
def test_a_layer_knows_nothing_above_it(root: Path, folder: str, pattern: str) -> None:
    files = list((root / folder).rglob("*.rs"))
    assert files
    found = {
        str(file.relative_to(root)): match[0]
        for file in files
        if (match := re.search(pattern, re.sub(r"//.*", "", file.read_text())))
    }
    assert found == {}


def test_one_layer_reaches_llvm(root: Path) -> None:
    files = (root / "compiler").rglob("*.rs")
    folders = {file.parent for file in files if "llvm_sys" in file.read_text()}
    assert folders == {root / "compiler/src/llvm"}


@pytest.mark.parametrize("module", COMPILER_IMPORTS)
def test_the_compiler_imports_down_its_pipeline(root: Path, module: str) -> None:
    source = root / "compiler/src"
    assert {path.stem for path in source.iterdir()} == {*COMPILER_IMPORTS, "lib", "main"}
    files = [*source.glob(f"{module}.rs"), *source.glob(f"{module}/**/*.rs")]
    others = "|".join(COMPILER_IMPORTS.keys() - COMPILER_IMPORTS[module] - {module})
    # Only what follows `crate::` directly, or directly within its braces, is such a module.
    pattern = rf"\bcrate::(\{{([^;]*?,)?\s*)?({others})\b"
    assert files
    assert [file.name for file in files if re.search(pattern, file.read_text())] == []


def test_the_pattern_sees_every_form_of_a_path() -> None:
    for line in ("use crate::api::x;", "use crate::{sync,\n api::x};", "super::super::api::f()"):
        assert re.search(above("api"), line)


@pytest.mark.parametrize("package", ALLOWED)
def test_a_package_depends_only_on_those_below(root: Path, package: str) -> None:
    dependencies = tomllib.loads((root / package / "Cargo.toml").read_text())["dependencies"]
    assert {name for name in dependencies if name.startswith("ferrocl")} <= ALLOWED[package]
    assert package == "compiler" or not any(re.match("llvm|crane", n) for n in dependencies)


def test_the_driver_needs_only_the_c_library(ferrocl: Path) -> None:
    headers = subprocess.check_output(["readelf", "-d", ferrocl.with_name("libferrocl.so")])
    needed = set(re.findall(r"\(NEEDED\).*\[(lib[^.]+)", headers.decode()))
    assert {"libc"} <= needed <= {"libc", "libm", "libgcc_s"}
