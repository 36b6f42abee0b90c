"""Lists the sub-tests of the outside suites, and reads their verdicts."""

import ast
import gzip
import itertools
import re
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

VERDICT_FILE_VARIABLE = "CL_CONFORMANCE_RESULTS_FILENAME"
IN_VERDICT_FILE = r'^\t\t"[^"]+": "(pass|fail|skip)"'


@dataclass(frozen=True)
class SubTest:
    name: str
    command: list[str]
    folder: Path
    # Finds "pass", "fail" or "skip" in the output, which ends with the CTS's verdict file.
    verdict: re.Pattern[str]
    variables: dict[str, str] = field(default_factory=dict)


def find(folder: Path) -> list[SubTest]:
    """The sub-tests of whichever suite is in the folder."""
    if (folder / "tests/cl.xml.gz").exists():
        return list(piglit(folder))
    for built in (folder / "test_conformance", folder):
        if found := list(cts(built)):
            return found
    raise SystemExit(f"{folder} holds neither piglit nor a built OpenCL-CTS")


def piglit(folder: Path) -> Iterator[SubTest]:
    verdict = re.compile(r'^PIGLIT: \{"result": "(\w+)"', re.MULTILINE)
    with gzip.open(folder / "tests/cl.xml.gz") as listing:
        tests = ElementTree.parse(listing).getroot()
    for test in tests:
        options = {item.attrib["name"]: ast.literal_eval(item.attrib["value"]) for item in test}
        program, *arguments = options.get("command") or ["cl-program-tester", options["filename"]]
        name = "piglit/" + test.attrib["name"].replace("@", "/").replace(" ", "_")
        yield SubTest(name, [str(folder / "bin" / program), *arguments], folder, verdict)


def cts(folder: Path) -> Iterator[SubTest]:
    suites = tomllib.loads(Path(__file__).with_name("suites.toml").read_text())
    missing = [name for name, suite in suites.items() if not (folder / suite["program"]).exists()]
    if len(missing) == len(suites):
        return
    if missing:
        print("not built, and so left out:", ", ".join(missing))
    for name, suite in suites.items():
        if name in missing:
            continue
        program = folder / suite["program"]
        verdict = re.compile(suite.get("verdict", IN_VERDICT_FILE), re.MULTILINE)
        split: Callable[[Path], dict[str, list[str]]] = (
            conversions if name == "conversions" else listed
        )
        for part, selection in split(program).items():
            if any(fnmatchcase(part, pattern) for pattern in suite.get("only", ["*"])):
                command = [str(program), *suite.get("arguments", []), *selection]
                command += suite.get("last_arguments", [])
                variables = suite.get("variables", {})
                yield SubTest(f"cts/{name}/{part}", command, program.parent, verdict, variables)


def listed(program: Path) -> dict[str, list[str]]:
    listing = subprocess.run([program, "--list"], capture_output=True, text=True, check=True)
    return {name: [name] for name in re.findall(r"^\t(\S+)$", listing.stdout, re.MULTILINE)}


def conversions(_program: Path) -> dict[str, list[str]]:
    """The program lists itself as one test, which is too long: each pair of types becomes one."""
    integers = ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long"]
    types = [*integers, "half", "float", "double"]
    return {
        f"{target}_from_{source}": [
            f"{target}{saturation}{rounding}_{source}"
            for saturation in (["", "_sat"] if target in integers else [""])
            for rounding in ("", "_rte", "_rtp", "_rtn", "_rtz")
        ]
        for target, source in itertools.product(types, types)
    }
