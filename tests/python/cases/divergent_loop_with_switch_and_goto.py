"""Each work-item follows its own path through a loop with id-dependent bounds, a
forward goto, and a switch that falls through, continues and jumps out."""

import numpy as np
import pyopencl as cl

SRC = """
kernel void walk(global uint *data, int last) {
    int me = get_local_id(0), g = get_global_id(0);
    if (last - g < 0) return;
    uint v = data[g];
    int i = me == 0 ? 0 : 2 * me - 3, end = get_group_id(0) == 1 && me == 0 ? 30 : 3 * me;
    for (; i <= end; i++) {
        if ((v & 3) == 3) goto choose;
        v = v * 5 + 1;
    choose:
        switch ((v >> 4) % 7) {
        case 0: v += 11;
        case 1: v ^= 0x5a5a; break;
        case 2: continue;
        default: v -= i; break;
        case 5: if (i > 12) goto done;
        case 6: i++;
        }
        v += 3;
    }
    v = ~v;
done:
    data[g] = v;
}
"""


def model(v: int, g: int) -> int:
    me = g % 13
    i, end = (0 if me == 0 else 2 * me - 3), (30 if g == 13 else 3 * me)
    while i <= end:
        if v & 3 != 3:
            v = (v * 5 + 1) % 2**32
        arm = (v >> 4) % 7
        if arm <= 1:
            v = (v + 11 * (arm == 0)) ^ 0x5A5A
        elif arm == 5 and i > 12:
            return v
        elif arm >= 5:
            i += 1
        elif arm != 2:
            v -= i
        v = (v + 3 * (arm != 2)) % 2**32
        i += 1
    return ~v % 2**32


ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
data = np.random.default_rng(4).integers(0, 2**32, 130, dtype=np.uint32)
want = [model(int(v), g) if g <= 121 else int(v) for g, v in enumerate(data)]
buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
cl.Program(ctx, SRC).build().walk(queue, (130,), (13,), buf, np.int32(121))
cl.enqueue_copy(queue, data, buf)
np.testing.assert_array_equal(data, want)
