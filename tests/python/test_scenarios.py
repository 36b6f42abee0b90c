"""Runs the scenarios in tests/scenarios: those of the host API, and those of stress and faults.

A scenario passes if its process survives, gets the right result (or, where the scenario allows it,
a proper OpenCL error), and can then still build and run a trivial kernel. Each has its own
process, home and cache, and 8 GiB of address space. Text in [brackets] says what it was doing when
it failed. A scenario is skipped only if the machine lacks something that it needs.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[1] / "scenarios"
SOURCES = sorted(FOLDER.rglob("*.c"))
NAMES = [name for c in SOURCES for name in re.findall(r"^SCENARIO\((\w+)\)", c.read_text(), re.M)]
SECONDS = int(os.environ.get("FERROCL_TEST_SECONDS", "120"))
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'


class Scenarios:
    """The compiled scenarios."""

    def __init__(self, root: Path) -> None:
        self.root, self.program = root, root / "scenarios"
        flags = ["-std=gnu2x", "-O1", "-g", "-Wall", "-Wextra", "-pthread", f"-I{FOLDER}"]
        sources = [str(source) for source in SOURCES]
        libraries = ["-lOpenCL", "-lm"]
        subprocess.run(["cc", *flags, *sources, "-o", str(self.program), *libraries], check=True)
        self.variables = dict(os.environ)
        del self.variables["FERROCL_CACHE_DIR"]
        if shutil.which("localedef"):
            # It complains about the categories left out, but writes the locale.
            command = ["localedef", "--force", str(root / "comma")]
            subprocess.run(command, input=COMMA_LOCALE, text=True, capture_output=True)
            self.variables["LOCPATH"] = str(root)

    def run(self, pattern: str, under: Sequence[str] = (), **variables: str) -> str:
        """Gives the verdict, and after it the end of what the process printed."""
        folder = Path(tempfile.mkdtemp(dir=self.root))
        for variable in "HOME", "XDG_CACHE_HOME", "TMPDIR":
            variables[variable] = tempfile.mkdtemp(dir=folder)
        verdict, log = folder / "verdict", folder / "log"
        with verdict.open("wb") as out, log.open("wb") as errors:
            process = subprocess.Popen(
                [*under, str(self.program), pattern, str(SECONDS)],
                cwd=folder,
                env=self.variables | variables,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                process_group=0,
            )
        try:
            process.wait(SECONDS + 10)  # A backstop: the harness keeps the time itself.
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        return verdict.read_text(errors="replace") + log.read_text(errors="replace")[-4000:]


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory: pytest.TempPathFactory) -> Scenarios:
    return Scenarios(tmp_path_factory.mktemp("scenarios"))


@pytest.fixture(scope="module")
def reports(
    scenarios: Scenarios, request: pytest.FixtureRequest
) -> Iterator[dict[str, Future[str]]]:
    """Runs the selected scenarios a few at a time, since several of them mostly sleep."""
    selected = {item.name for item in request.session.items}
    names = [name for name in NAMES if f"test_scenario[{name}]" in selected]
    pool = ThreadPoolExecutor(3)
    yield {name: pool.submit(scenarios.run, name) for name in names}
    pool.shutdown(cancel_futures=True)


def require_pass(report: str) -> None:
    print(report)
    if report.startswith("skip"):
        pytest.skip(report)
    assert report.startswith("pass"), report.partition("\n")[0]


@pytest.mark.parametrize("name", NAMES)
def test_scenario(name: str, reports: dict[str, Future[str]]) -> None:
    require_pass(reports[name].result())


def test_api_on_one_thread(scenarios: Scenarios) -> None:
    require_pass(scenarios.run("api_*", FERROCL_THREADS="1", FERROCL_TEST_GRAPHS="10"))


def test_api_under_valgrind(scenarios: Scenarios) -> None:
    valgrind = [
        "valgrind",
        "--quiet",
        "--fair-sched=yes",
        "--error-exitcode=9",
        "--leak-check=full",
        "--show-leak-kinds=definite,indirect",
        "--errors-for-leak-kinds=definite,indirect",
    ]
    require_pass(scenarios.run("api_*", valgrind, FERROCL_TEST_GRAPHS="1"))


def test_api_in_a_debug_build(scenarios: Scenarios, root: Path, tmp_path: Path) -> None:
    """Only a debug build checks the order of locks, and integer overflow."""
    driver = shutil.copy(root / "target/debug/libferrocl.so", tmp_path)
    (tmp_path / "ferrocl-compiler").symlink_to(root / "target/release/ferrocl-compiler")
    report = scenarios.run("api_*", OCL_ICD_VENDORS=str(driver), FERROCL_TEST_GRAPHS="10")
    require_pass(report)
    assert "panicked" not in report
