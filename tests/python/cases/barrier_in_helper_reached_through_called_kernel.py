"""Barriers work inside a helper shared by several kernels, inside a kernel that
another kernel calls, and between two tests of the same local id."""

import numpy as np
import pyopencl as cl

SRC = """
__attribute__((noinline)) int running_total(int v, local int *tmp) {
    int me = get_local_id(0);
    for (int gap = 1; gap < (int)get_local_size(0); gap *= 2) {
        tmp[me] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me >= gap) v += tmp[me - gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return v;
}
kernel void once(global int *data, local int *tmp) {
    data[get_global_id(0)] = running_total(data[get_global_id(0)], tmp);
}
kernel void thrice(global int *data, local int *tmp) {
    size_t g = get_global_id(0);
    int me = get_local_id(0);
    if (me == 0) data[g] += 100;
    once(data, tmp);
    data[g] += me;
    if (me == 0) data[g] -= 7;
    once(data, tmp);
    data[g] = running_total(data[g] & 15, tmp);
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
prg = cl.Program(ctx, SRC).build()
start = np.random.default_rng(2).integers(-50, 50, (4, 12), dtype=np.int32)
me = np.arange(12)
step = np.cumsum(start + 100 * (me == 0), axis=1) + me - 7 * (me == 0)
expected = {
    "once": np.cumsum(start, axis=1),
    "thrice": np.cumsum(np.cumsum(step, axis=1) & 15, axis=1),
}
for name, want in expected.items():
    buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=start)
    cl.Kernel(prg, name)(queue, (48,), (12,), buf, cl.LocalMemory(48))
    got = np.empty_like(start)
    cl.enqueue_copy(queue, got, buf)
    np.testing.assert_array_equal(got, want, name)
