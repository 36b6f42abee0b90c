"""A product of matrices that Loopy tiles into local memory agrees with NumPy's."""

import loopy
import numpy as np
import pyopencl as cl

kernel = loopy.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < 96}", "c[i, j] = sum(k, a[i, k] * b[k, j])", lang_version=(2018, 2)
)
kernel = loopy.split_iname(kernel, "i", 16, outer_tag="g.1", inner_tag="l.1")
kernel = loopy.split_iname(kernel, "j", 16, outer_tag="g.0", inner_tag="l.0")
kernel = loopy.split_iname(kernel, "k", 16)
kernel = loopy.add_prefetch(
    kernel,
    "a",
    ["k_inner", "i_inner"],
    fetch_outer_inames="i_outer, j_outer, k_outer",
    default_tag="l.auto",
)
a, b = np.random.default_rng(1).random((2, 96, 96), np.float32)
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
_, (c,) = kernel.executor(queue.context)(queue, a=a, b=b)
np.testing.assert_allclose(c, a @ b, rtol=1e-5)
