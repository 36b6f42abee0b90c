"""A USE_HOST_PTR buffer aligned only to its element type works with vload3 and vstore3,
which touch nothing past its end, and mapping it returns the host's own memory."""

import ctypes
import mmap

import numpy as np
import pyopencl as cl

SRC = """
kernel void spin(global float *points) {
    size_t g = get_global_id(0);
    vstore3(vload3(g, points).zxy * 2.0f, g, points);
}
"""
COUNT, PAGE = 37, mmap.PAGESIZE
pages = mmap.mmap(-1, 2 * PAGE)
host = np.frombuffer(pages, np.float32, 3 * COUNT, PAGE - 12 * COUNT).reshape(COUNT, 3)
host[:] = np.arange(3 * COUNT).reshape(COUNT, 3)
want = host[:, [2, 0, 1]] * 2
# The page that follows the buffer is made unreadable.
assert (
    ctypes.CDLL(None).mprotect(
        ctypes.c_void_p(host.ctypes.data + host.nbytes), ctypes.c_size_t(PAGE), 0
    )
    == 0
)

ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
buf = cl.Buffer(ctx, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=host)
cl.Program(ctx, SRC).build().spin(queue, (COUNT,), (1,), buf)
view, _ = cl.enqueue_map_buffer(queue, buf, cl.map_flags.READ, 0, host.shape, np.float32)
assert view.ctypes.data == host.ctypes.data
np.testing.assert_array_equal(host, want)
view.base.release(queue)
queue.finish()
