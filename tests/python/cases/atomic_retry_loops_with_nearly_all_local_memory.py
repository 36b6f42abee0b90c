"""Compare-and-swap loops between barriers lose no update, while local arguments that
take nearly all the advertised local memory stay aligned and apart."""

import numpy as np
import pyopencl as cl

SRC = """
kernel void tally(global uint *total, local uchar *bytes, local uint16 *bulk, uint rows) {
    volatile local uint product;
    uint me = get_local_id(0);
    if (me == 0) product = 1;
    bytes[me] = me + get_group_id(0);
    for (uint i = me; i < rows; i += 11) bulk[i] = (uint16)(i);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint guess, seen = 0;
    do { guess = seen; seen = atomic_cmpxchg(&product, guess, guess * (2 * me + 3)); }
    while (seen != guess);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint mine = product + bytes[10 - me] + (uint)((uintptr_t)bulk % 64);
    for (uint i = 10 - me; i < rows; i += 11) mine += bulk[i].s0 + bulk[i].sf;
    seen = 0;
    do { guess = seen; seen = atomic_cmpxchg(total, guess, guess + mine); } while (seen != guess);
}
"""
GROUPS = 40
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
rows = (ctx.devices[0].local_mem_size - 1024) // 64
got = np.zeros(1, np.uint32)
buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=got)
tally = cl.Program(ctx, SRC).build().tally
tally(
    queue,
    (11 * GROUPS,),
    (11,),
    buf,
    cl.LocalMemory(11),
    cl.LocalMemory(64 * rows),
    np.uint32(rows),
)
cl.enqueue_copy(queue, got, buf)
product = int(np.prod(np.arange(3, 25, 2, dtype=np.int64)))
want = sum(11 * product + 55 + 11 * group + rows * (rows - 1) for group in range(GROUPS))
assert got[0] == want % 2**32, (got[0], want % 2**32)
used = tally.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, ctx.devices[0])
assert used >= 11 + 64 * rows, used
