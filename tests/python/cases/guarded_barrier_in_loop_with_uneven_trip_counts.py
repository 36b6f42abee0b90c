"""Work-items may leave a loop at different iterations, as long as its barriers
run only on the iterations that every work-item of the group takes."""

import numpy as np
import pyopencl as cl

SRC = """
kernel void relay(global uint *data, int shared_rounds) {
    local uint ring[16];
    int me = get_local_id(0);
    uint v = data[get_global_id(0)];
    for (int r = 0; r < shared_rounds + me % 5; r++) {
        v = v * 3 + r;
        if (r < shared_rounds) {
            ring[me] = v;
            barrier(CLK_LOCAL_MEM_FENCE);
            v ^= ring[(me + r + 1) % 16];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    data[get_global_id(0)] = v;
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
relay = cl.Program(ctx, SRC).build().relay
start = np.random.default_rng(1).integers(0, 2**32, (3, 16), dtype=np.uint32)
me = np.arange(16)
for rounds in (3, 1, 0):
    want = start.copy()
    for r in range(rounds + 4):
        want = np.where(r < rounds + me % 5, want * np.uint32(3) + np.uint32(r), want)
        if r < rounds:
            want = want ^ want[:, (me + r + 1) % 16]
    buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=start)
    relay(queue, (48,), (16,), buf, np.int32(rounds))
    got = np.empty_like(start)
    cl.enqueue_copy(queue, got, buf)
    np.testing.assert_array_equal(got, want, f"rounds={rounds}")
