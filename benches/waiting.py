#!/usr/bin/env python3
"""How long programs with kernels that are hard to compile wait, from an empty cache.

    benches/waiting.py target/release/libferrocl.so [pocl intel] [--only NAME]

all_pairs    seconds to the first result of two nested loops over 250 private values
retries      the same for 16 atomic additions of 14 unrolled compare-exchange tries each
printf       seconds that five printf calls, which never run, add to a large first launch
taps         seconds to the first result of eight image reads through a sampler, in code that
             assumes nothing of the launch
short_runs   a launch's time in the eighth run of 0.4 s, over its time in optimized code

Results are checked. The status is 1 if the first driver is over a limit.
"""

import argparse
import sys
import tempfile

from drivers import output_when_cold, title

LIMITS = {"all_pairs": 10.0, "retries": 5.0, "printf": 1.0, "taps": 1.5, "short_runs": 2.0}
SHORT_RUNS = 8


def measure(driver: str, name: str) -> float:
    def run(**variables: str) -> float:
        script = __file__.replace("waiting.py", "waiting_workloads.py")
        return float(output_when_cold(driver, "python", script, name, **variables))

    if name == "taps":
        return run(FERROCL_TIER="optimized", FERROCL_SPECIALIZE="none")
    if name != "short_runs":
        return run()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        times = [run(XDG_CACHE_HOME=cache) for _ in range(SHORT_RUNS)]
        return times[-1] / run(XDG_CACHE_HOME=cache, FERROCL_TIER="optimized")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("drivers", nargs="+", help="a driver library, 'pocl' or 'intel'")
    parser.add_argument("--only", action="append", choices=LIMITS, help="may be repeated")
    args = parser.parse_args()
    print(f"{'':12}" + "".join(f"{title(d):>10}" for d in args.drivers) + f"{'limit':>10}")
    over = []
    for name in args.only or LIMITS:
        results = [measure(driver, name) for driver in args.drivers]
        print(f"{name:12}" + "".join(f"{r:10.2f}" for r in [*results, LIMITS[name]]), flush=True)
        over.append(results[0] > LIMITS[name])
    return int(any(over))


if __name__ == "__main__":
    sys.exit(main())
