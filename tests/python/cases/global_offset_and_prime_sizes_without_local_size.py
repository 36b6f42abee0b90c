"""With no local size given, prime global sizes run each work-item exactly once, and
every launch of one kernel object uses that launch's own global offset."""

import numpy as np
import pyopencl as cl

SRC = """
kernel void mark(global ulong *out) {
    size_t slot = 0;
    for (int d = 2; d >= 0; d--)
        slot = slot * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    for (uint d = 0; d < 3; d++)
        out[4 * slot + d] = get_global_id(d);
    out[4 * slot + 3] += get_work_dim();
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
mark = cl.Program(ctx, SRC).build().mark
far = 2**32 + 5 if ctx.devices[0].address_bits == 64 else 2**30
for size, offset in [
    ((10007,), (0,)),
    ((10007,), (13,)),
    ((10007,), (far,)),
    ((10007,), (0,)),
    ((67, 71), (0, 1000)),
    ((3, 5, 131), (7, 0, 9)),
]:
    pad = 3 - len(size)
    ids = np.indices((size + (1,) * pad)[::-1]).reshape(3, -1)[::-1].T + (offset + (0,) * pad)
    got = np.zeros((len(ids), 4), np.int64)
    buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=got)
    mark(queue, size, None, buf, global_offset=offset)
    cl.enqueue_copy(queue, got, buf)
    np.testing.assert_array_equal(
        got, np.c_[ids, np.full(len(ids), len(size))], f"{size} at {offset}"
    )
