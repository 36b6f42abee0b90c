#!/usr/bin/env python3
"""The speed of `ferrocl check` beside Oclgrind, on the kernels of the throughput benchmark.

    benches/check.py target/release/ferrocl [--only gemm_tiled,fft] [--share 256]

Both run the first launch of each workload, cut down to a share of its range, and look for the same
faults. What Oclgrind fails on is left out. The times are CPU time without compilation.
With --whole, every workload runs at full size, checked and on optimized code, and a fault or a
wrong result fails the run.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time

import pyopencl as cl
import standard_workloads as workloads
from drivers import HERE, QUIET
from harness import Bench, Step

OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"


def serve(names: list[str], share: int, runs: int) -> None:
    """Runs under one driver, and prints the seconds of each workload."""

    launches: list[Step] = []

    class Reduced(Bench):
        def launch(
            self, size: tuple, group: tuple | None, *args: object, options: str = ""
        ) -> Step:
            unit = group[-1] if group else 1
            last = max(size[-1] // share // unit, 1) * unit if share > 1 else size[-1]
            launches.append(super().launch((*size[:-1], last), group, *args, options=options))
            return launches[-1]

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))

    def run(steps: list[Step]) -> float:
        start = time.process_time()
        for step in steps:
            step()
        queue.finish()
        return time.process_time() - start

    for name in names:
        launches.clear()
        job = getattr(workloads, name)(Reduced(queue, HERE / "kernels" / f"{name}.cl"))
        seconds = min(run(launches[:1] if share > 1 else job.steps) for _ in range(runs))
        if share == 1:
            job.check()
        print(json.dumps([name, seconds]), flush=True)


def report(fast: tuple[str, dict[str, float]], slow: tuple[str, dict[str, float]]) -> None:
    """Prints two named sets of times, and how many times as long the second takes."""
    ratios = {name: seconds / fast[1][name] for name, seconds in slow[1].items()}
    print(f"{'kernel':16}{fast[0] + ' ms':>13}{slow[0] + ' ms':>13}{'ratio':>8}")
    for name, ratio in ratios.items():
        print(f"{name:16}{fast[1][name] * 1e3:13.2f}{slow[1][name] * 1e3:13.0f}{ratio:8.0f}")
    mean, least, most = (it(ratios.values()) for it in (statistics.geometric_mean, min, max))
    print(f"geometric mean {mean:.0f}, least {least:.0f}, most {most:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ferrocl", help="the ferrocl command")
    kernels = sorted(path.stem for path in HERE.glob("kernels/*.cl"))
    parser.add_argument("--only", default=",".join(it for it in kernels if hasattr(workloads, it)))
    parser.add_argument("--share", type=int, default=256)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--serve", type=int, metavar="RUNS", help=argparse.SUPPRESS)
    options = parser.parse_args()
    share = 1 if options.whole else options.share
    if options.serve:
        return serve(options.only.split(","), share, options.serve)

    def measure(prefix: list[str], runs: int, only: str = "", **variables: str) -> dict[str, float]:
        own = [__file__, options.ferrocl, f"--only={only or options.only}", f"--share={share}"]
        command = [*prefix, sys.executable, *own, f"--serve={runs}"]
        environment = os.environ | QUIET | {"PYOPENCL_NO_CACHE": "1"}
        output = subprocess.check_output(command, env=environment | variables, text=True)
        return dict(map(json.loads, output.splitlines()))

    checked = measure([options.ferrocl, "check", "--"], 2 if options.whole else 3)
    if options.whole:
        settled = measure([options.ferrocl, "run", "--"], 5, FERROCL_TIER="optimized")
        report(("settled", settled), ("checked", checked))
    else:
        same_checks = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_UNINITIALIZED": "1"}
        theirs: dict[str, float] = {}
        for name in checked:
            try:
                theirs |= measure([], 1, name, OCL_ICD_VENDORS=OCLGRIND, **same_checks)
            except subprocess.CalledProcessError:
                print(f"Oclgrind fails on {name}", file=sys.stderr)
        report(("ferrocl", checked), ("Oclgrind", theirs))


if __name__ == "__main__":
    main()
