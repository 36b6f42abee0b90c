"""vstore_half rounds floats and doubles once, in the mode named, through ties,
subnormal halves and overflow; vload_half returns the stored value exactly."""

import numpy as np
import pyopencl as cl

SRC = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void store(global const T *in, global half *out) {
    size_t g = get_global_id(0), n = get_global_size(0);
    vstore_half_rte(in[g], g, out);
    vstore_half_rtz(in[g], g + n, out);
    vstore_half_rtp(in[g], g + 2 * n, out);
    vstore_half_rtn(in[g], g + 3 * n, out);
}
kernel void load(global const half *in, global float *out) {
    vstore3(vload_half3(get_global_id(0), in), get_global_id(0), out);
}
"""
HALVES = np.arange(0x7C01, dtype=np.uint16).view(np.float16).astype(np.float64)
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
picks = np.r_[0:5, 1022:1026, 5:0x7BFE:331, 0x7BFE]
for name, dtype in (("float", np.float32), ("double", np.float64)):
    ties = np.r_[
        (HALVES[picks] + HALVES[picks + 1]) / 2, HALVES[picks + 1], 65520, 1e9, 1e-20
    ].astype(dtype)
    size = np.r_[np.nextafter(ties, dtype(0)), ties, np.nextafter(ties, dtype(np.inf))]
    low = np.searchsorted(HALVES, size, "right") - 1
    high = np.searchsorted(HALVES, size, "left")
    middle = (HALVES[low] + np.minimum(HALVES[high], 65536)) / 2
    near = np.where((size < middle) | ((size == middle) & (low % 2 == 0)), low, high)
    want = np.array(
        [np.r_[a, b | 0x8000] for a, b in ((near, near), (low, low), (high, low), (low, high))],
        np.uint16,
    )

    prg = cl.Program(ctx, SRC).build(["-D", f"T={name}"])
    src = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.r_[size, -size])
    halves, floats = (cl.Buffer(ctx, cl.mem_flags.READ_WRITE, want.size * b) for b in (2, 4))
    prg.store(queue, (want.shape[1],), None, src, halves)
    prg.load(queue, (want.size // 3,), None, halves, floats)
    got, back = np.empty_like(want), np.empty(want.shape, np.float32)
    cl.enqueue_copy(queue, got, halves)
    cl.enqueue_copy(queue, back, floats)
    np.testing.assert_array_equal(got, want, name)
    np.testing.assert_array_equal(back, want.view(np.float16).astype(np.float32), name)
