"""Programs compare `atan` with their host's to about one ULP, though OpenCL allows five. Past 1,
that takes the part of pi/2 that a float cannot hold."""

import numpy as np
import pyopencl as cl

SRC = "kernel void k(global float *x) { x[get_global_id(0)] = atan(x[get_global_id(0)]); }"
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
slopes = np.linspace(2, 10, 10_000, dtype=np.float32)
got = np.empty_like(slopes)
buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=slopes)
cl.Kernel(cl.Program(ctx, SRC).build(), "k")(queue, slopes.shape, None, buf)
cl.enqueue_copy(queue, got, buf)
np.testing.assert_allclose(got, np.arctan(slopes.astype(float)), rtol=0, atol=2.0**-23)
