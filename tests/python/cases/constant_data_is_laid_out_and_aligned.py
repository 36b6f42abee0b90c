"""Constant tables of structs, wide vectors and pointers hold their initial values,
and every vector, in any address space, is aligned to its own size."""

import numpy as np
import pyopencl as cl

SRC = """
typedef struct { char key; long8 row; short3 small; } entry;
constant char odd[3] = "hi";
constant entry table[3] = {{1, (long8)(1, 2, 3, 4, 5, 6, 7, 8), (short3)(9, 10, 11)},
                           [2] = {.row = (long8)(-4), .key = 3}};
constant char more[5] = {10, 20, 30};
constant long16 wide = (long16)((long8)(5), (long8)(6));
constant char *constant texts[2] = {odd, more + 1};
#define MISS(x) ((long)((uintptr_t)&(x) % sizeof(x)))
kernel void look(constant uchar *bytes, constant long16 *arg, global long *out) {
    constant int inner[3] = {100, 200, 300};
    int g = get_global_id(0);
    volatile uintptr_t where = (uintptr_t)&wide;
    out += 6 * g;
    out[0] = table[g].key + 10 * table[g].row.s7 + 1000 * table[g].small.z;
    out[1] = texts[g % 2][g] + inner[g] + bytes[g];
    out[2] = ((constant long *)&wide)[g * 7] + arg[g].sf;
    out[3] = sizeof(entry);
    out[4] = (constant char *)&table[g].small - (constant char *)table;
    out[5] = MISS(table[g].row) + MISS(arg[g]) + where % 128;
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
small = cl.Buffer(ctx, flags, hostbuf=np.array([1, 2, 3], np.uint8))
large = cl.Buffer(ctx, flags, hostbuf=np.arange(48, dtype=np.int64))
got = np.empty((3, 6), np.int64)
buf = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
cl.Program(ctx, SRC).build().look(queue, (3,), (1,), small, large, buf)
cl.enqueue_copy(queue, got, buf)
np.testing.assert_array_equal(
    got,
    [
        [1 + 80 + 11000, ord("h") + 101, 5 + 15, 192, 128, 0],
        [0, 30 + 202, 5 + 31, 192, 192 + 128, 0],
        [3 - 40, 0 + 303, 6 + 47, 192, 384 + 128, 0],
    ],
)
