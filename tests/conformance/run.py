#!/usr/bin/env python3
"""Runs piglit or a built OpenCL-CTS on the driver, and compares with the expected outcomes.

Each sub-test has its own process and a time limit. Outcomes and logs are kept in the output folder.

examples:
  run.py /usr/lib/x86_64-linux-gnu/piglit
  run.py ~/cts-build 'cts/basic_*' 'cts/api/*'
  run.py ~/cts-build --resume
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import suites
from suites import SubTest

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "target"
# A verdict is at the end, and a failing test may print without limit.
LOG_TAIL_BYTES = 1 << 16


@dataclass(frozen=True)
class Result:
    name: str
    outcome: str
    detail: str
    seconds: float


class Expectations:
    def __init__(self, path: Path) -> None:
        self.patterns: list[tuple[str, str]] = []
        for outcome, entries in tomllib.loads(path.read_text(encoding="utf-8-sig")).items():
            for entry in entries:
                if outcome not in ("fail", "skip") or not entry.get("reason"):
                    raise SystemExit(f"{path}: each entry is a fail or a skip, with a reason")
                self.patterns += [(pattern, outcome) for pattern in entry["tests"]]

    def of(self, name: str) -> str:
        matches = (outcome for pattern, outcome in self.patterns if fnmatchcase(name, pattern))
        return next(matches, "pass")

    def met_by(self, result: Result) -> bool:
        return result.outcome == self.of(result.name)


class Journal:
    """The latest result of each sub-test, in a file that survives an interruption."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.results: dict[str, Result] = {}
        for line in path.read_text().splitlines() if path.exists() else []:
            with contextlib.suppress(json.JSONDecodeError):
                result = Result(**json.loads(line))
                self.results[result.name] = result

    def add(self, result: Result) -> None:
        self.results[result.name] = result
        # The newline comes first, to end a line that an interruption has cut short.
        with self.path.open("a") as file:
            file.write("\n" + json.dumps(asdict(result)))


def log_of(output: Path, name: str) -> Path:
    return output / f"{name}.log"


class Runner:
    def __init__(self, output: Path, scratch: Path, time_limit: float) -> None:
        self.output, self.scratch, self.time_limit = output, scratch, time_limit
        self.stopping = threading.Event()
        driver = os.environ.get("FERROCL_TEST_VENDORS", str(TARGET / "release/libferrocl.so"))
        if not Path(driver).exists():
            raise SystemExit(f"there is no driver at {driver}: run `make` first")
        self.environment = os.environ | {
            "OCL_ICD_VENDORS": driver,
            "FERROCL_CACHE_DIR": str(scratch / "cache"),
        }

    def run(self, test: SubTest) -> Result:
        log_path = log_of(self.output, test.name)
        log_path.parent.mkdir(parents=True, exist_ok=True)
        start = time.monotonic()
        with (
            log_path.open("w+b") as log,
            tempfile.NamedTemporaryFile(dir=self.scratch) as verdict_file,
        ):
            verdict_variable = {suites.VERDICT_FILE_VARIABLE: verdict_file.name}
            process = subprocess.Popen(
                test.command,
                cwd=test.folder,
                env=self.environment | test.variables | verdict_variable,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
            status = self.wait(process, start + self.time_limit)
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
            text = (log.read() + b"\n" + verdict_file.read()).decode(errors="replace")
        outcome, detail = judge(status, [word.lower() for word in test.verdict.findall(text)])
        return Result(test.name, outcome, detail, round(time.monotonic() - start, 2))

    def wait(self, process: subprocess.Popen[bytes], deadline: float) -> int | None:
        while time.monotonic() < deadline and not self.stopping.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(0.2)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return None


def judge(status: int | None, verdicts: list[str]) -> tuple[str, str]:
    """The outcome, and why. A test that claims to pass and then crashes has failed."""
    if status is None:
        return "fail", "out of time"
    if status < 0:
        return "fail", f"ended by signal {-status}"
    if status > 0:
        return "fail", f"exit status {status}"
    if not verdicts:
        return "fail", "no verdict"
    return (verdicts[-1], "") if verdicts[-1] in ("pass", "skip") else ("fail", verdicts[-1])


def summary(results: list[Result]) -> str:
    counts = Counter(result.outcome for result in results)
    return f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped"


def run_all(
    tests: list[SubTest], options: argparse.Namespace, journal: Journal, expected: Expectations
) -> None:
    with tempfile.TemporaryDirectory(prefix="ferrocl-conformance-") as scratch:
        runner = Runner(options.output, Path(scratch), options.time_limit)
        pool = ThreadPoolExecutor(options.jobs)
        try:
            futures = [pool.submit(runner.run, test) for test in tests]
            for count, future in enumerate(as_completed(futures), 1):
                result = future.result()
                journal.add(result)
                note = "" if expected.met_by(result) else f"  UNEXPECTED {result.detail}"
                progress = f"[{count}/{len(tests)}] {result.outcome} {result.name}"
                print(f"{progress} ({result.seconds} s){note}", flush=True)
        finally:
            runner.stopping.set()
            pool.shutdown(cancel_futures=True)


def report(results: list[Result], expected: Expectations, output: Path) -> bool:
    by_suite = defaultdict(list)
    for result in results:
        by_suite["/".join(result.name.split("/")[:2])].append(result)
    print()
    for suite, own in by_suite.items():
        print(f"{suite:36} {summary(own)}")
    unexpected = [result for result in results if not expected.met_by(result)]
    for result in unexpected:
        print(
            f"unexpected {result.outcome} in place of {expected.of(result.name)}:",
            log_of(output, result.name),
            result.detail,
        )
    print(summary(results))
    return not unexpected


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suite", type=Path, help="piglit's folder, or the build folder of OpenCL-CTS")
    add("patterns", nargs="*", default=["*"], help="the sub-tests to run, with * (default: all)")
    add("--every", type=int, default=1, metavar="N", help="run only every Nth of them")
    add("--list", action="store_true", help="list them and stop")
    add("--resume", action="store_true", help="leave out those that have an outcome")
    add("--retry", action="store_true", help="leave out those that have the expected outcome")
    add("-j", "--jobs", type=int, default=1, help="sub-tests to run at once (default: 1)")
    add("--time-limit", type=float, default=1800, metavar="SECONDS", help="(default: 1800)")
    add("--output", type=Path, default=TARGET / "conformance", metavar="FOLDER")
    add("--expectations", type=Path, default=HERE / "expectations.toml", metavar="FILE")
    options = parser.parse_intermixed_args()
    if min(options.every, options.jobs, options.time_limit) <= 0:
        parser.error("--every, --jobs and --time-limit take positive numbers")
    return options


def main() -> int:
    options = parse_options()
    known = suites.find(options.suite.resolve())
    for pattern in options.patterns:
        if not any(fnmatchcase(test.name, pattern) for test in known):
            raise SystemExit(f"no sub-test matches {pattern}; --list shows their names")
    tests = [test for test in known if any(fnmatchcase(test.name, p) for p in options.patterns)]
    tests = tests[:: options.every]
    if options.list:
        print("\n".join(test.name for test in tests))
        return 0

    expected = Expectations(options.expectations)
    options.output.mkdir(parents=True, exist_ok=True)
    journal = Journal(options.output / "results.jsonl")

    def is_settled(test: SubTest) -> bool:
        earlier = journal.results.get(test.name)
        return earlier is not None and (
            expected.met_by(earlier) if options.retry else options.resume
        )

    run_all([test for test in tests if not is_settled(test)], options, journal, expected)
    results = [journal.results[test.name] for test in tests]
    return 0 if report(results, expected, options.output) else 1


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("interrupted; --resume goes on from here")
