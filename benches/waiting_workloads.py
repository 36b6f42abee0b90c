"""The programs of waiting.py. Runs the named one, checks its result and prints its figure."""

import sys
import time
from pathlib import Path

import numpy as np
import pyopencl as cl
from harness import Bench, close, equal


def first_result(
    bench: Bench, source: str, size: tuple, group: tuple | None, *args: object
) -> float:
    """The seconds from the start of a build to the end of one launch of its kernel `k`."""
    start = time.perf_counter()
    cl.Program(bench.queue.context, source).build().k(bench.queue, size, group, *args).wait()
    return time.perf_counter() - start


def all_pairs(bench: Bench) -> float:
    count, items, checked = 250, 1 << 16, 64
    source = f"""#define N {count}
    kernel void k(global uint *out, global const uint *in) {{
        uint id = get_global_id(0), v[N], x = 0;
        for (int i = 0; i < N; i++) v[i] = in[id + i];
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++) v[i] += v[j] >> 3;
        for (int i = 0; i < N; i++) x ^= v[i];
        out[id] = x;
    }}"""
    values = bench.rng.integers(0, 1 << 32, items + count, np.uint32)
    out = bench.output(items, np.uint32)
    seconds = first_result(bench, source, (items,), None, out, bench.put(values))
    private = [values[i : i + checked].copy() for i in range(count)]
    for target in private:
        for other in private:
            target += other >> 3
    equal(bench.get(out, np.uint32)[:checked], np.bitwise_xor.reduce(private))
    return seconds


def retries(bench: Bench) -> float:
    """A float histogram in local memory, of the shape that LightGBM's kernels have."""
    attempt = """seen = atomic_cmpxchg(p, old, as_uint(as_float(old) + v));
        if (seen == old) return;
        old = seen;\n"""
    additions = "".join(f"add(bins + ((w >> {j}) & 255), v + {j});\n" for j in range(16))
    source = f"""
    void add(volatile local uint *p, float v) {{
        uint old = *p, seen;
        {attempt * 14}
        for (;;) {{ {attempt} }}
    }}
    kernel void k(global float *out, global const uint *words, global float *values, uint n) {{
        local uint bins[256];
        bins[get_local_id(0)] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = get_global_id(0); i < n; i += get_global_size(0)) {{
            uint w = words[i];
            float v = values[i];
            {additions}
        }}
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = as_float(bins[get_local_id(0)]);
    }}"""
    count, items = 1 << 18, 1 << 16
    words = bench.rng.integers(0, 1 << 32, count, np.uint32)
    values = bench.rng.integers(0, 8, count).astype(np.float32)
    out, inputs = bench.output(items), [bench.put(words), bench.put(values), np.uint32(count)]
    seconds = first_result(bench, source, (items,), (256,), out, *inputs)
    want = np.sum([np.bincount((words >> j) & 255, values + j, 256) for j in range(16)], axis=0)
    equal(bench.get(out).reshape(-1, 256).sum(0, dtype=np.float64), want)
    return seconds


def printf(bench: Bench) -> float:
    items = 1 << 24
    data = bench.output(items, np.uint32)

    def with_checks(count: int, step: int) -> float:
        check = 'if (x == 99990 + {0}) printf("check {0} failed: %d %f\\n", i, 1.f * x);\n'
        source = f"""kernel void k(global uint *a) {{
            uint i = get_global_id(0), x = a[i];
            {"".join(check.format(n) for n in range(count))}
            a[i] = x + {step};
        }}"""
        return first_result(bench, source, (items,), None, data)

    # The first build starts the compiler.
    _, plain, checked = with_checks(0, 1), with_checks(0, 2), with_checks(5, 3)
    equal(bench.get(data, np.uint32), [6])
    return checked - plain


def taps(bench: Bench) -> float:
    source = """
    #define T(a, b) read_imagef(image, sampler, at + (float2)(a, b)).x
    kernel void k(read_only image2d_t image, sampler_t sampler, global float *out) {
        float2 at = (float2)(get_global_id(0), get_global_id(1)) + 0.5f;
        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
            T(-1,-1) + T(0,-1) + T(1,-1) + T(-1,0) - T(1,0) - T(-1,1) - T(0,1) - T(1,1);
    }"""
    side, context = 64, bench.queue.context
    pixels, out = bench.floats(side, side), bench.output(side * side)
    image = cl.image_from_array(context, pixels, 1)
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    seconds = first_result(bench, source, (side, side), None, image, sampler, out)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(pixels, 1, "edge"), (3, 3))
    close(bench.get(out), (windows * [[1, 1, 1], [1, 0, -1], [-1, -1, -1]]).sum((2, 3)))
    return seconds


def short_runs(bench: Bench) -> float:
    """The shortest launch in a run that ends before the optimizer does."""
    rounds, items = 2500, 256
    step = "a = rotate(a, {}ul) + (b ^ {}ul); b = (b >> 3) ^ (a + c); c += a & b;\n"
    source = f"""kernel void k(global ulong *out) {{
        ulong a = get_global_id(0), b = 1, c = 2;
        {"".join(step.format(i % 61 + 1, i) for i in range(rounds))}
        out[get_global_id(0)] = c;
    }}"""
    kernel, out = cl.Program(bench.queue.context, source).build().k, bench.output(items, np.uint64)
    kernel(bench.queue, (items,), None, out).wait()
    best, end = float("inf"), time.perf_counter() + 0.4
    while (start := time.perf_counter()) < end:
        kernel(bench.queue, (items,), None, out).wait()
        best = min(best, time.perf_counter() - start)
    a: np.ndarray = np.arange(items, dtype=np.uint64)
    b, c = np.ones_like(a), np.full_like(a, 2)
    for i in range(rounds):
        a = (a << (i % 61 + 1) | a >> (63 - i % 61)) + (b ^ i)
        b = (b >> 3) ^ (a + c)
        c += a & b
    equal(bench.get(out, np.uint64), c)
    return best


if __name__ == "__main__":
    workloads = {it.__name__: it for it in (all_pairs, retries, printf, taps, short_runs)}
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    print(workloads[sys.argv[1]](Bench(queue, Path())))
