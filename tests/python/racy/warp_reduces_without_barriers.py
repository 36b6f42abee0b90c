"""The last steps of a reduction as they are written for a GPU's warp."""

import numpy as np
import pyopencl as cl

SOURCE = """
void finish(volatile local int *part, int id) {
    for (int step = 32; step > 0; step /= 2)
        if (id < step)
            part[id] += part[id + step];
}
kernel void k(global const int *values, global int *sums) {
    local int part[64];
    int id = get_local_id(1) * get_local_size(0) + get_local_id(0);
    part[id] = values[64 * get_group_id(0) + id];
    barrier(CLK_LOCAL_MEM_FENCE);
    finish(part, id);
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[get_group_id(0)] = part[0];
}"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, SOURCE).build().k
values, got = np.arange(5 * 64, dtype=np.int32) ** 2, np.empty(5, np.int32)
given = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
for columns, rows in ((64, 1), (8, 8)):
    sums = cl.Buffer(context, 0, got.nbytes)
    kernel(queue, (5 * columns, rows), (columns, rows), given, sums)
    cl.enqueue_copy(queue, got, sums)
    np.testing.assert_array_equal(got, values.reshape(5, 64).sum(1))
