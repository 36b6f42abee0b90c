"""Kernels, fills and mapped writes on odd-sized sub-buffers change exactly their part
of the parent, which stays usable after the sub-buffers are released."""

import numpy as np
import pyopencl as cl

SRC = """
kernel void blend(global uchar *dst, global const uchar *src) {
    dst[get_global_id(0)] ^= src[get_global_id(0)] >> 1;
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
blend = cl.Program(ctx, SRC).build().blend
unit = max(ctx.devices[0].mem_base_addr_align // 8, 128)
want = np.random.default_rng(5).integers(0, 256, 6 * unit, dtype=np.uint8)
parent = cl.Buffer(ctx, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=want)
for a, b, size in ((0, unit, unit - 3), (4 * unit, 2 * unit, unit + 5), (unit, 5 * unit, 77)):
    left = parent.get_sub_region(a, size)
    right = parent.get_sub_region(b, size, cl.mem_flags.READ_ONLY)
    pattern = np.arange(16, dtype=np.uint8) + np.uint8(size % 100)
    cl.enqueue_fill_buffer(queue, right, pattern, 16, 48)
    want[b + 16 : b + 64] = np.tile(pattern, 3)
    blend(queue, (size,), None, left, right)
    want[a : a + size] ^= want[b : b + size] >> 1
    view, _ = cl.enqueue_map_buffer(
        queue, left, cl.map_flags.READ | cl.map_flags.WRITE, 9, (20,), np.uint8
    )
    view += 1
    view.base.release(queue)
    want[a + 9 : a + 29] += 1
    queue.finish()
    left.release()
    right.release()
    got = np.empty_like(want)
    cl.enqueue_copy(queue, got, parent)
    np.testing.assert_array_equal(got, want)
