"""Returns that depend on the work-item may precede a barrier when a whole group takes
them or none of it does, also when only part of the group evaluates the test."""

import numpy as np
import pyopencl as cl

SRC = """
kernel void share_peak(global const int *in, global int *out, uint count, uint voters) {
    local int peak;
    size_t g = get_global_id(0), me = get_local_id(0);
    if (g >= count) return;
    if (me == 7) peak = -1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < voters) {
        int vote = in[g];
        if (vote < 0) return;  /* no input is negative */
        atomic_max(&peak, vote);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = peak + 1000 * (int)g;
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
share_peak = cl.Program(ctx, SRC).build().share_peak
data = np.random.default_rng(7).integers(0, 999, (5, 8), dtype=np.int32)
src = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
for count, voters in ((40, 8), (40, 3), (24, 5), (0, 1)):
    got = np.full(48, -1, np.int32)
    want = got.copy()
    want[:count] = data[:, :voters].max(axis=1).repeat(8)[:count] + 1000 * np.arange(count)
    dst = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=got)
    share_peak(queue, (40,), (8,), src, dst, np.uint32(count), np.uint32(voters))
    cl.enqueue_copy(queue, got, dst)
    np.testing.assert_array_equal(got, want, f"count={count} voters={voters}")
