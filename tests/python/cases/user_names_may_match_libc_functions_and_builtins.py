"""A program's own functions named like C library functions are the ones called, and
built-in names can be used for variables, members and macros that name themselves."""

import numpy as np
import pyopencl as cl

SRC = """
#define clamp clamp
#define popcount popcount
typedef struct { int length, dot; } extent;
int strlen(int v) { return v + 1; }
int rand(void) { return 4; }
float sqrtf(float v) { return v * 3; }
int free(int a, int b) { return a - b; }
kernel void time(global int *out) {
    int g = get_global_id(0), step = 2 * g;
    extent mix = {.length = g, .dot = 5};
    out += 3 * g;
    out[0] = strlen(g) * rand() + free(step, mix.dot);
    out[1] = sqrtf(mix.length) + rint(sqrt((float)(g * g)));
    out[2] = clamp(g, 2, 5) + popcount(g);
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
got = np.empty((8, 3), np.int32)
buf = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
cl.Kernel(cl.Program(ctx, SRC).build(), "time")(queue, (8,), None, buf)
cl.enqueue_copy(queue, got, buf)
np.testing.assert_array_equal(
    got, [[(g + 1) * 4 + 2 * g - 5, 4 * g, min(max(g, 2), 5) + bin(g).count("1")] for g in range(8)]
)
