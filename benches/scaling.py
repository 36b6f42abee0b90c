#!/usr/bin/env python3
"""How ferrocl's times grow: with threads, with the range, and with the size of a program.

    benches/scaling.py target/release/libferrocl.so

Also compares the tiers on one long cold launch, and the two back ends of the quick tier.
"""

import argparse
import contextlib
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from drivers import HERE, output_when_cold
from throughput import Driver, measure

HEAD = "(global uint *out, local uint *shared) { uint l = get_local_id(0), x = out[l];\n"
SPIN = """kernel void k0(global uint *out, local uint *shared) {
    float x = get_global_id(0);
    for (int i = 0; i < 2000; i++) x = x * 0.999f + 1;
    if (x < 0) out[0] = 1;
}"""
TURNS = 3


def program(*bodies: str) -> str:
    return "".join(f"kernel void k{n}{HEAD}{it}out[l] = x; }}\n" for n, it in enumerate(bodies))


def statements(count: int) -> str:
    return program("".join(f"x = (x ^ x >> {n % 31 + 1}) * {2 * n + 3}u;\n" for n in range(count)))


def barriers(count: int, guard: str = "") -> str:
    wait = "barrier(CLK_LOCAL_MEM_FENCE);"
    step = f"{guard} {{{{ shared[l] = x; {wait} x += shared[(l + {{0}}) % 64]; {wait} }}}}\n"
    return program("".join(map(step.format, range(count // 2))))


def conditional_barriers(count: int) -> str:
    return barriers(count, "if (get_num_groups(0) != {0})")


def calls(count: int) -> str:
    links = (f"uint f{n + 1}(uint x) {{ return f{n}(x * 3 + {n}) ^ x; }}\n" for n in range(count))
    return "uint f0(uint x) { return x; }\n" + "".join(links) + program(f"x = f{count}(x);")


def kernels(count: int) -> str:
    return program(*(f"x = x * {n} + l;" for n in range(count)))


GROWING: dict[str, tuple[Callable[[int], str], int]] = {
    "statements": (statements, 500),
    "barriers": (barriers, 20),
    "conditional barriers": (conditional_barriers, 20),
    "calls": (calls, 100),
    "kernels": (kernels, 20),
}


def launch_all(source: str, items: int, runs: int) -> float:
    """Builds a program and runs each kernel. Gives the least time of a run, the build included."""
    import numpy as np
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.uint32))
    cl.Program(context, "kernel void start_compiler() {}").build()
    times, start = [], time.perf_counter()
    all_kernels = cl.Program(context, source).build().all_kernels()
    for _ in range(runs):
        for kernel in all_kernels:
            kernel.set_args(out, cl.LocalMemory(256))
            cl.enqueue_nd_range_kernel(queue, kernel, (items,), (64,))
        queue.finish()
        times.append(time.perf_counter() - start)
        start = time.perf_counter()
    return min(times)


def compiler_peak_mib() -> float:
    """The most memory that a compiler process has held, of those that share this one's cache."""
    mark, peaks = f"XDG_CACHE_HOME={os.environ['XDG_CACHE_HOME']}\0".encode(), [0.0]
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            status = (process / "status").read_text()
            if "ferrocl-compile" in status and mark in (process / "environ").read_bytes():
                peaks += [int(kib) / 1024 for kib in re.findall(r"VmHWM:\s*(\d+)", status)]
    return max(peaks)


def build_bench_kernels() -> float:
    """The mean time to get quick code for a benchmark kernel."""
    import pyopencl as cl
    import standard_workloads
    from harness import Bench
    from throughput import workloads_of

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    total = 0.0
    for name in workloads_of("standard"):
        job = getattr(standard_workloads, name)(Bench(queue, HERE / "kernels" / f"{name}.cl"))
        gate = cl.UserEvent(context)
        cl.enqueue_barrier(queue, wait_for=[gate])
        start = time.perf_counter()
        job.steps[-1]()
        total += time.perf_counter() - start
        # The code is made at enqueue. Failing the gate spares the run.
        gate.set_status(-1)
        queue = cl.CommandQueue(context)
    return total / len(workloads_of("standard"))


def child(what: str, size: int, runs: int) -> None:
    if what == "spin":
        print(launch_all(SPIN, size, runs), 0)
    elif what == "quick":
        print(build_bench_kernels(), 0)
    else:
        print(launch_all(GROWING[what][0](size), 64, runs), compiler_peak_mib())


def report(driver: str) -> None:
    def best(what: str, size: int = 0, runs: int = 1, **variables: str) -> tuple[float, ...]:
        command = ["python", __file__, "--child", what, str(size), str(runs)]
        outputs = [output_when_cold(driver, *command, **variables) for _ in range(TURNS)]
        return min(tuple(map(float, output.split())) for output in outputs)

    pair = [Driver(driver, "standard", FERROCL_THREADS="1"), Driver(driver, "standard")]
    for name in ["nbody", "sha1", "mandelbrot", "monte_carlo"]:
        one, every = measure(pair, name, 10)
        print(f"{name}: all threads are {(one or 0) / (every or 1):.2f}x as fast as one")
    small, large = (best("spin", size, 8)[0] for size in (1 << 17, 10 << 17))
    print(f"ten times the range takes {large / small:.1f}x the time")
    auto, optimized = (
        best("spin", 1 << 25, FERROCL_TIER=tier)[0] for tier in ("auto", "optimized")
    )
    print(f"one long cold launch: {auto:.2f} s, and {optimized:.2f} s if optimized at once")
    for back_end in ("cranelift", "llvm"):
        seconds, _ = best("quick", FERROCL_TIER="quick", FERROCL_QUICK_BACK_END=back_end)
        print(f"quick code for a benchmark kernel, by {back_end}: {seconds * 1e3:.1f} ms")
    for what, (_, size) in GROWING.items():
        for tier in ("quick", "optimized"):
            results = ((n, *best(what, n, FERROCL_TIER=tier)) for n in (size, 10 * size))
            cells = (
                f"{n} in {seconds * 1e3:.0f} ms and {mib:.0f} MiB" for n, seconds, mib in results
            )
            print(f"{what}, {tier}: " + ", ".join(cells), flush=True)


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], *map(int, sys.argv[3:]))
        return
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("driver", help="a ferrocl library")
    report(parser.parse_args().driver)


if __name__ == "__main__":
    main()
