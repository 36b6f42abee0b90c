"""`make install` and `make uninstall`, on what is already built."""

import os
import subprocess
from pathlib import Path


def make(root: Path, *arguments: str) -> None:
    built = ["--assume-old=build", "--assume-old=driver"]
    subprocess.run(["make", "-s", "-C", root, *built, *arguments], check=True)


def files(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def doctor(prefix: Path, vendors: Path) -> str:
    environment = os.environ | {"OCL_ICD_VENDORS": str(vendors)}
    return subprocess.check_output([prefix / "bin/ferrocl", "doctor"], env=environment, text=True)


def test_an_installation_works_also_after_it_is_moved(root: Path, tmp_path: Path) -> None:
    prefix = tmp_path / "my prefix"
    make(root, "install", f"PREFIX={prefix}")
    report = doctor(prefix, prefix / "etc/OpenCL/vendors")
    assert [line.split()[0] for line in report.splitlines()] == ["ok"] * 7, report

    moved = prefix.rename(tmp_path / "moved")
    report = doctor(moved, tmp_path)
    assert "right results on both tiers" in report
    assert f"{moved}/libexec/ferrocl/ferrocl-compiler" in report


def test_staging_and_uninstalling(root: Path, tmp_path: Path) -> None:
    settings = [f"DESTDIR={tmp_path}", "PREFIX=/usr"]
    make(root, "install-driver", *settings)
    vendor_file = tmp_path / "etc/OpenCL/vendors/ferrocl.icd"
    assert vendor_file.read_text() == "/usr/lib/ferrocl/libferrocl.so\n"
    compiler = "usr/libexec/ferrocl/ferrocl-compiler"
    assert compiler not in files(tmp_path)

    make(root, "install", *settings)
    assert {compiler, "usr/bin/ferrocl", "usr/share/man/man1/ferrocl.1"} <= files(tmp_path)

    vendor_file.with_name("other.icd").write_text("libother.so\n")
    make(root, "uninstall", *settings)
    assert files(tmp_path) == {"etc/OpenCL/vendors/other.icd"}
    assert not list(tmp_path.rglob("ferrocl*"))
