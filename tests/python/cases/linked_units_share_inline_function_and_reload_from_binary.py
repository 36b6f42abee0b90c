"""Units that share an inline function from a header, with one external definition,
link through a library and keep their static functions apart; the result's binary runs too."""

import numpy as np
import pyopencl as cl

HEADER = "LINKAGE inline int triple(int v) { return 3 * v; }\nint lookup(int i);\n"
LIBRARY = """
#define LINKAGE extern
#include "util.h"
constant int weights[4] = {2, 30, 400, 5000};
static int bias(void) { return 1; }
int lookup(int i) { return triple(weights[i % 4]) + bias(); }
"""
MAIN = """
#define LINKAGE
#include "util.h"
static int bias(void) { return 70000; }
kernel void combine(global int *out) {
    int g = get_global_id(0);
    out[g] = lookup(g) + triple(g) + bias();
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
headers = [("util.h", cl.Program(ctx, HEADER))]
unit, main = (cl.Program(ctx, text).compile(headers=headers) for text in (LIBRARY, MAIN))
linked = cl.link_program(ctx, [main, cl.link_program(ctx, [unit], ["-create-library"])])
reloaded = cl.Program(ctx, ctx.devices, linked.binaries).build()
g = np.arange(8)
for prg in (linked, reloaded):
    got = np.zeros(8, np.int32)
    buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=got)
    prg.combine(queue, (8,), None, buf)
    cl.enqueue_copy(queue, got, buf)
    np.testing.assert_array_equal(got, 3 * np.array([2, 30, 400, 5000])[g % 4] + 1 + 3 * g + 70000)
