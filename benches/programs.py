#!/usr/bin/env python3
"""The speed of real programs on a driver and its peers. Higher is better on every line.

    benches/programs.py target/release/libferrocl.so pocl intel [--only gemm,hashcat]

Needs Debian's clpeak, hashcat and libclblast1.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import time
from collections.abc import Callable

from drivers import on_driver, title

SECONDS = 2.5


def least_time(run: Callable[[], object]) -> float:
    """After a first run, which compiles."""
    run()
    times: list[float] = []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def child(what: str) -> None:
    import numpy as np
    import pyopencl as cl
    import pyopencl.array as arrays
    from pyopencl.algorithm import RadixSort
    from pyopencl.scan import InclusiveScanKernel

    context = cl.create_some_context(interactive=False)
    queue, rng = cl.CommandQueue(context), np.random.default_rng(7)
    if what == "gemm":
        n, row_major, plain = 1024, 101, 111
        a, b, c = (arrays.to_device(queue, rng.random((n, n), np.float32)) for _ in range(3))
        size, real, pointer = ctypes.c_size_t, ctypes.c_float, ctypes.c_void_p
        first, second, third = ([pointer(m.data.int_ptr), size(0), size(n)] for m in (a, b, c))
        arguments = [row_major, plain, plain, *[size(n)] * 3, real(1), *first, *second, real(0)]
        arguments += [*third, ctypes.byref(pointer(queue.int_ptr)), None]
        sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm
        seconds = least_time(lambda: (sgemm(*arguments), queue.finish()))
        assert np.allclose(c.get(), a.get() @ b.get(), rtol=1e-3)
        print(f"CLBlast SGEMM 1024, GFLOPS: {2 * n**3 / seconds / 1e9}")
        return
    keys = rng.integers(0, 1 << 30, 1 << 20, np.int32)
    source, out = arrays.to_device(queue, keys), arrays.empty(queue, len(keys), np.int32)
    scan = InclusiveScanKernel(context, np.int32, "a ^ b", neutral="0")
    seconds = least_time(lambda: (scan(source, out), queue.finish()))
    assert (out.get() == np.bitwise_xor.accumulate(keys)).all()
    print(f"pyopencl scan, M/s: {len(keys) / seconds / 1e6}")
    sort = RadixSort(context, "int *keys", "keys[i]", ["keys"])
    seconds = least_time(lambda: (sort(source, key_bits=30), queue.finish()))
    assert (sort(source, key_bits=30)[0][0].get() == np.sort(keys)).all()
    print(f"pyopencl sort, M/s: {len(keys) / seconds / 1e6}")


def output(driver: str, *command: str) -> str:
    done = subprocess.run(on_driver(driver, *command), stdout=subprocess.PIPE, check=False)
    return done.stdout.decode(errors="replace")


def figures(driver: str, what: str) -> dict[str, float]:
    if what == "hashcat":
        options = "-b -m 0 -D 1 --force --hwmon-disable --machine-readable --quiet"
        text = output(driver, "hashcat", *options.split())
        speeds = re.findall(r"^1:0:.*:(\d+)$", text, re.MULTILINE)
        return {"hashcat mode 0, MH/s": int(speeds[0]) / 1e6} if speeds else {}
    if what != "clpeak":
        lines = output(driver, "python", "-B", __file__, "--child", what).splitlines()
        return {name: float(figure) for name, figure in (line.split(": ") for line in lines)}
    tests = "--global-bandwidth --compute-sp --compute-dp --compute-integer"
    text = output(driver, "clpeak", *tests.split())
    found = {}
    for unit, body in re.findall(r"\((G\w+)\)\n((?: +\w+ +: [\d.]+\n)+)", text):
        for kind, figure in re.findall(r"(\w+) +: ([\d.]+)", body):
            found[f"clpeak {kind}, {unit}"] = float(figure)
    return found


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2])
        return
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("drivers", nargs="+", help="a driver library, 'pocl' or 'intel'")
    parser.add_argument("--only", default="gemm,pyopencl,hashcat,clpeak")
    args = parser.parse_args()
    print(" " * 30 + "".join(f"{title(driver):>12}" for driver in args.drivers))
    for what in args.only.split(","):
        results = [figures(driver, what) for driver in args.drivers]
        for name in {name: None for result in results for name in result}:
            cells = (f"{r[name]:12.1f}" if name in r else f"{'FAILED':>12}" for r in results)
            print(f"{name:30}" + "".join(cells), flush=True)


if __name__ == "__main__":
    main()
