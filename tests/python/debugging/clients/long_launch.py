"""A launch with much work and three planted faults, or with --clean none."""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """kernel void k(global uint *out, global uint *fresh, int rounds, int is_faulty) {
    uint id = get_global_id(0), x = id;
    for (int round = 0; round < rounds; round++)
        x = x * 69069 + 1;
    if (is_faulty && id == 77 && fresh[0])
        return;
    out[id + (is_faulty && id == 65535)] = x;
    if (is_faulty && id == 101)
        out[100] = 0;
}"""
ITEMS = 1 << 16
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
out, fresh = cl.Buffer(context, 0, 4 * ITEMS), cl.Buffer(context, 0, 4)
kernel = cl.Program(context, SOURCE).build().k
for _ in range(3):
    kernel(queue, (ITEMS,), None, out, fresh, np.int32(4000), np.int32("--clean" not in sys.argv))
queue.finish()
