"""Initialised private arrays, odd-sized matrices, unions and pointers into them
stay separate for each work-item, and stay intact, across barriers in a loop."""

import numpy as np
import pyopencl as cl

SRC = """
typedef struct { uchar tag; union { uint8 all; uint lane[8]; } u; ulong grid[3][3]; } state;
kernel void churn(global ulong *out, int rounds) {
    local uint post[6];
    int me = get_local_id(0);
    uint primes[5] = {2, 3, 5, 7, 11};
    state s = {0};
    s.tag = me + 1;
    s.u.all = (uint8)(0, 1, 2, 3, 4, 5, 6, 7) + (uint)get_global_id(0);
    ulong *cell = &s.grid[me % 3][me / 3];
    for (int r = 0; r < rounds; r++) {
        post[me] = s.u.lane[(me + r) % 8] * primes[r % 5];
        barrier(CLK_LOCAL_MEM_FENCE);
        uint heard = post[(me + 1) % 6];
        *cell += heard;
        s.grid[r % 3][2] += s.tag;
        primes[(me + r) % 5] += 1;
        s.u.all += heard & 3;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 9; i++)
        out[get_global_id(0) * 9 + i] = s.grid[i / 3][i % 3] * 100 + primes[i % 5];
}
"""
ROUNDS, N = 7, 18
primes = np.tile([2, 3, 5, 7, 11], (N, 1))
lanes = np.arange(8) + np.arange(N)[:, None]
grid = np.zeros((N, 3, 3), np.int64)
for r in range(ROUNDS):
    post = [lanes[g, (g % 6 + r) % 8] * primes[g, r % 5] for g in range(N)]
    for g in range(N):
        me = g % 6
        heard = post[g - me + (me + 1) % 6]
        grid[g, me % 3, me // 3] += heard
        grid[g, r % 3, 2] += me + 1
        primes[g, (me + r) % 5] += 1
        lanes[g] += heard & 3
want = grid.reshape(N, 9) * 100 + primes[:, np.arange(9) % 5]

ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
got = np.empty((N, 9), np.int64)
buf = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
cl.Program(ctx, SRC).build().churn(queue, (N,), (6,), buf, np.int32(ROUNDS))
cl.enqueue_copy(queue, got, buf)
np.testing.assert_array_equal(got, want)
