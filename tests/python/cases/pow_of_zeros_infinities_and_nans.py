"""pow gives the C99 results, signs included, whenever an operand is zero, infinite
or NaN, in scalar and vector form and in both precisions."""

import itertools

import numpy as np
import pyopencl as cl

SRC = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void one(global const T *x, global const T *y, global T *out) {
    size_t g = get_global_id(0);
    out[g] = pow(x[g], y[g]);
}
kernel void four(global const T *x, global const T *y, global T *out) {
    size_t g = get_global_id(0);
    vstore4(pow(vload4(g, x), vload4(g, y)), g, out);
}
"""
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan]
ORDINARY = [1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 3.0, -3.0, 2.0**40, -(2.0**40)]
pairs = list(itertools.product(SPECIAL, SPECIAL + ORDINARY))
pairs += itertools.product(ORDINARY, SPECIAL)
pairs += pairs[: -len(pairs) % 4]
with np.errstate(all="ignore"):
    want = np.array([np.float64(a) ** np.float64(b) for a, b in pairs])

ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
wrong = []
for name, dtype in (("float", np.float32), ("double", np.float64)):
    prg = cl.Program(ctx, SRC).build(["-D", f"T={name}"])
    x, y = (
        cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.array(c, dtype))
        for c in zip(*pairs, strict=False)
    )
    for kernel, width in ((prg.one, 1), (prg.four, 4)):
        got = np.empty(len(pairs), dtype)
        out = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
        kernel(queue, (len(pairs) // width,), None, x, y, out)
        cl.enqueue_copy(queue, got, out)
        wrong += [
            (name, width, p, float(g), float(w))
            for p, g, w in zip(pairs, got, want, strict=False)
            if repr(float(g)) != repr(float(w))
        ]
assert not wrong, wrong
