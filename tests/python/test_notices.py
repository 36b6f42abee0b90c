"""Every crate may be shipped, and the notices that the packages get name it with its terms."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path


def test_every_crate_offers_an_accepted_licence(root: Path) -> None:
    accepted = tomllib.loads((root / "packaging/notices/about.toml").read_text())["accepted"]
    command = ["cargo", "metadata", "--locked", "--all-features", "--format-version=1"]
    crates = json.loads(subprocess.check_output(command, cwd=root))["packages"]

    def is_accepted(expression: str) -> bool:
        offers = (re.split(" OR |/", part.strip("()")) for part in expression.split(" AND "))
        return all(any(name.strip() in accepted for name in offer) for offer in offers)

    assert not is_accepted("MIT AND (GPL-3.0 OR AGPL-3.0)")
    assert [it["name"] for it in crates if it["source"] and not is_accepted(it["license"])] == []


def test_notices_give_each_crate_its_own_holder_and_terms(root: Path, tmp_path: Path) -> None:
    def licence(name: str, text: str, crate: str) -> dict:
        package = {"name": crate, "version": "1.0.0", "authors": []}
        return {"id": name, "text": text, "used_by": [{"crate": package}]}

    licences = [
        licence("MIT", "Copyright (c) 2019 First Holder\n\nPermission is granted.", "first"),
        licence("MIT", "Permission is granted.", "second"),
        licence("Unicode-3.0", "Unicode's terms.", "second"),
    ]
    report = tmp_path / "report.json"
    report.write_text(json.dumps({"licenses": licences}))
    script = [sys.executable, root / "packaging/notices/notices.py", report]

    debian = subprocess.check_output([*script, "debian-copyright"], text=True)
    assert "vendor/first-1.0.0/*\nCopyright: (c) 2019 First Holder\nLicense: Expat\n" in debian
    assert "Copyright: The authors of second\nLicense: Expat and Unicode-3.0\n" in debian
    assert "License: Expat\n Permission is granted.\n" in debian
    notices = subprocess.check_output([*script, "debian"], text=True)
    assert all(it in notices for it in ("First Holder", "Unicode's terms.", "LLVM Exceptions"))
