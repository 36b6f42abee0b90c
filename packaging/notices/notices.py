#!/usr/bin/env python3
"""Prints the licence notices of a package. cargo-about finds those of the crates in Cargo.lock."""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# These headers of LLVM hold the notices of code that it took from elsewhere.
BORROWED_BY_LLVM = ["ConvertUTF.h", "MD5.h", "xxhash.h"]
INTRODUCTION = """\
ferrocl contains the work of others, under the terms below. Some of the crates serve only to build
or to test it. It also contains Rust's standard library, by the Rust Project Developers, under
Apache-2.0. LLVM's regular expressions are by Henry Spencer and the Regents of the University of
California, under BSD-3-Clause.
"""

DEBIAN_HEADER = """\
Format: https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/
Upstream-Name: ferrocl
Comment: Of the licences that a crate offers, this file gives the one that ferrocl uses.
 ferrocl-compiler has LLVM, Clang and lld linked into it. Their notices and the
 crates' own are in /usr/share/doc/ferrocl-opencl-icd/THIRD-PARTY-NOTICES.gz.

Files: *
Copyright: The ferrocl developers
License: Expat or Apache-2.0
"""
DEBIAN_NAMES = {"MIT": "Expat"}
DEBIAN_APACHE = "On Debian systems, the text is in /usr/share/common-licenses/Apache-2.0."
# A holder's line, and not a sentence about copyright or the blank form of a licence.
HOLDER = re.compile(r"^\s*Copyright (?!.*[<\[{](?:year|yyyy))((?:\([cC]\)|©|\d).*)$", re.MULTILINE)


@dataclass(frozen=True)
class Crate:
    folder: str
    authors: str


@dataclass(frozen=True)
class Licence:
    """One text, and the crates that come with it."""

    name: str
    text: str
    crates: list[Crate]


def crate_licences(report: dict[str, Any]) -> list[Licence]:
    """Reads the JSON of cargo-about."""

    def crate(package: dict[str, Any]) -> Crate:
        authors = ", ".join(package["authors"]) or f"The authors of {package['name']}"
        return Crate(f"{package['name']}-{package['version']}", authors)

    return [
        Licence(it["id"], it["text"].strip("\n"), [crate(user["crate"]) for user in it["used_by"]])
        for it in report["licenses"]
    ]


def llvm_notices(headers: Path) -> dict[str, str]:
    def notice(name: str) -> str:
        source = (headers / "llvm/Support" / name).read_text("utf-8")
        return next(it for it in re.findall(r"/\*.*?\*/", source, re.DOTALL) if "Copyright" in it)

    return {f"LLVM's {name}": notice(name) for name in BORROWED_BY_LLVM}


def conda_notices(prefix: Path, packages: list[str]) -> dict[str, str]:
    """conda leaves a package's licences in its cache, and notes that place in the environment."""
    notices = {}
    for package in packages:
        (record,) = prefix.glob(f"conda-meta/{package}-[0-9]*.json")
        folder = Path(json.loads(record.read_text("utf-8"))["extracted_package_dir"])
        files = sorted(it for it in folder.glob("info/licenses/**/*") if it.is_file())
        if not files:
            raise SystemExit(f"{folder} holds no licence; make the environment {prefix} anew")
        notices[record.stem] = "\n".join(file.read_text("utf-8") for file in files)
    return notices


def debian_notices() -> dict[str, str]:
    llvm = Path("/usr/share/doc/llvm-22-dev/copyright").read_text("utf-8")
    return {"LLVM, Clang and lld": llvm} | llvm_notices(Path("/usr/lib/llvm-22/include"))


def as_text(licences: list[Licence], libraries: dict[str, str]) -> str:
    crates = [
        ("\n".join(f"{crate.folder} ({crate.authors})" for crate in it.crates), it.text)
        for it in licences
    ]
    sections = (
        f"{'=' * 80}\n{title}\n{'-' * 80}\n{text.rstrip()}\n"
        for title, text in [*libraries.items(), *crates]
    )
    return "\n".join([INTRODUCTION, *sections])


def as_debian_copyright(licences: list[Licence]) -> str:
    """Returns a paragraph for each vendored crate, and one with the terms of each licence."""
    by_crate: dict[Crate, list[Licence]] = {}
    terms: dict[str, Counter[str]] = {}
    for licence in licences:
        for crate in licence.crates:
            by_crate.setdefault(crate, []).append(licence)
            terms.setdefault(licence.name, Counter())[HOLDER.sub("", licence.text).strip()] += 1

    paragraphs = [DEBIAN_HEADER]
    for crate, own in sorted(by_crate.items(), key=lambda item: item[0].folder):
        holders = sorted({line.strip() for it in own for line in HOLDER.findall(it.text)})
        names = sorted({DEBIAN_NAMES.get(it.name, it.name) for it in own})
        paragraphs.append(
            field("Files", f"vendor/{crate.folder}/*")
            + field("Copyright", "\n".join(holders) or crate.authors)
            + field("License", " and ".join(names))
        )
    for name, texts in sorted(terms.items()):
        text = DEBIAN_APACHE if name == "Apache-2.0" else texts.most_common(1)[0][0]
        paragraphs.append(field("License", f"{DEBIAN_NAMES.get(name, name)}\n{text}"))
    return "\n".join(paragraphs)


def field(name: str, value: str) -> str:
    return f"{name}: " + "\n ".join(line.rstrip() or "." for line in value.splitlines()) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the JSON of cargo-about")
    kinds = parser.add_subparsers(dest="kind", required=True)
    kinds.add_parser("debian-copyright", help="debian/copyright")
    kinds.add_parser("debian", help="all notices of a build with Debian's LLVM")
    conda = kinds.add_parser("conda", help="all notices of a build with conda's LLVM")
    conda.add_argument("--debian-llvm", action="store_true", help="with Debian's LLVM instead")
    conda.add_argument("prefix", type=Path)
    conda.add_argument("packages", nargs="+", help="those whose code goes into the package")
    arguments = parser.parse_args()

    licences = crate_licences(json.loads(arguments.report.read_bytes()))
    if arguments.kind == "debian-copyright":
        print(as_debian_copyright(licences), end="")
    elif arguments.kind == "debian":
        print(as_text(licences, debian_notices()), end="")
    else:
        prefix = arguments.prefix
        llvm = debian_notices() if arguments.debian_llvm else llvm_notices(prefix / "include")
        print(as_text(licences, conda_notices(prefix, arguments.packages) | llvm), end="")


if __name__ == "__main__":
    main()
