"""A per-work-item factor and its negation, both used before and after a barrier,
keep each work-item's own value. All numbers are small integers, so results are exact."""

import numpy as np
import pyopencl as cl

SRC = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void shear(global double *xs, global double *ys, global const double *slopes) {
    size_t g = get_global_id(0);
    double k = slopes[g], x = xs[g], y = ys[g];
    double up = fma(k, y, x), down = fma(-k, y, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    xs[g] = fma(k, down, up);
    ys[g] = fma(-k, down, up);
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
x, y, k = np.random.default_rng(3).integers(1, 200, (3, 128)).astype(np.float64)
bufs = [cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (x, y, k)]
cl.Program(ctx, SRC).build().shear(queue, (128,), (32,), *bufs)
up, down = x + k * y, x - k * y
for buf, want in zip(bufs, (up + k * down, up - k * down), strict=False):
    got = np.empty(128)
    cl.enqueue_copy(queue, got, buf)
    np.testing.assert_array_equal(got, want)
