"""Structs, unions, 3-component and 16-wide vectors passed by value between narrow
scalars each count as one argument and arrive intact."""

import struct

import numpy as np
import pyopencl as cl

SRC = """
typedef struct { float re, im; } pair;
typedef struct { char c; int3 v; short tail[3]; } padded;
typedef union { ulong wide; uchar bytes[11]; } blob;
kernel void unpack(char a, pair p, short3 s, uchar b, long16 w, padded d, char3 c,
                   blob u, float3 f, global long *out) {
    *out++ = a; *out++ = p.re; *out++ = p.im;
    vstore3(convert_long3(s), 0, out); out += 3;
    *out++ = b;
    vstore16(w, 0, out); out += 16;
    *out++ = d.c;
    vstore3(convert_long3(d.v), 0, out); out += 3;
    for (int i = 0; i < 3; i++) *out++ = d.tail[i];
    vstore3(convert_long3(c), 0, out); out += 3;
    for (int i = 0; i < 11; i++) *out++ = u.bytes[i];
    vstore3(convert_long3(f), 0, out);
}
"""
ARGS = [
    ("b", [-5]),
    ("2f", [12, -34]),
    ("3h2x", [-300, 301, 302]),
    ("B", [250]),
    ("16q", [(-3) ** (i + 20) for i in range(16)]),
    ("b15x3i4x3h10x", [-9, 70000, -70001, 70002, 1, -2, 3]),
    ("3bx", [-1, 2, -3]),
    ("11B5x", list(range(200, 211))),
    ("3f4x", [1024, -2048, 4096]),
]
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
unpack = cl.Program(ctx, SRC).build().unpack
assert unpack.num_args == len(ARGS) + 1, unpack.num_args
want = [v for _, values in ARGS for v in values]
got = np.empty(len(want), np.int64)
buf = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
unpack(queue, (1,), (1,), *[struct.pack("=" + fmt, *values) for fmt, values in ARGS], buf)
cl.enqueue_copy(queue, got, buf)
np.testing.assert_array_equal(got, want)
