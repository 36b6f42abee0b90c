#!/usr/bin/env python3
"""The seconds that pyopencl's test_clmath.py and test_array.py take, with an empty cache.

    benches/suite.py target/release/libferrocl.so intel pocl

A peer is stopped once it has taken longer than one before it. The tests come from pyopencl's source
archive, into $OCL_PEERS (default ~/.cache/ocl-peers).
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from drivers import QUIET, on_driver, title

FILES = ["test_clmath.py", "test_array.py"]
# `with-driver` turns pyopencl's own cache of binaries off.
CACHES = {"off": [], "on": ["env", "-u", "PYOPENCL_NO_CACHE"]}


def test_folder(driver: str) -> Path:
    ask = "import importlib.metadata as m; print(m.version('pyopencl'))"
    version = subprocess.check_output(on_driver(driver, "python", "-c", ask), text=True).strip()
    home = Path(os.environ.get("OCL_PEERS", Path.home() / ".cache/ocl-peers"))
    source = home / f"pyopencl-{version}"
    if not source.exists():
        download = f"pip download -q --no-deps --no-binary pyopencl pyopencl=={version} -d".split()
        subprocess.run(on_driver(driver, *download, home), check=True)
        with tarfile.open(f"{source}.tar.gz") as archive:
            archive.extractall(home, filter="data")
    return source / "test"


def measure(driver: str, cache: str, tests: Path, limit: float | None) -> tuple[float | None, str]:
    """The time, or None past the limit, and pytest's summary."""
    command = [*CACHES[cache], "python", "-m", "pytest", "-q", "-p", "no:cacheprovider", *FILES]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        start = time.perf_counter()
        try:
            done = subprocess.run(
                on_driver(driver, *command),
                cwd=tests,
                env=os.environ | QUIET | {"XDG_CACHE_HOME": folder},
                stdout=subprocess.PIPE,
                text=True,
                timeout=limit,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return None, "stopped"
        seconds = time.perf_counter() - start
    if done.returncode not in (0, 1):
        return None, f"ended with status {done.returncode}"
    return seconds, done.stdout.strip().splitlines()[-1].rsplit(" in ", 1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("driver", type=lambda path: os.path.abspath(path), help="a driver library")
    parser.add_argument("peers", nargs="*", help="'pocl' or 'intel'")
    parser.add_argument("--cache", choices=CACHES, help="pyopencl's own (default: off, then on)")
    args = parser.parse_args()
    tests = test_folder(args.driver)
    for cache in [args.cache] if args.cache else CACHES:
        print(f"pyopencl's cache {cache}")
        own, best = None, None
        for driver in [args.driver, *args.peers]:
            seconds, summary = measure(driver, cache, tests, best)
            cell = "" if seconds is None else f"{seconds:.1f} s"
            print(f"  {title(driver):8}{cell:>10}  {summary}", flush=True)
            if driver == args.driver:
                own = seconds or sys.exit("the tests did not run to their end")
            else:
                best = seconds or best
        if own and best:
            print(f"  ratio to the faster peer: {best / own:.1f}")


if __name__ == "__main__":
    main()
