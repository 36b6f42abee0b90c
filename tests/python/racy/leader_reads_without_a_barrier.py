"""This is a data race, but real programs have it, and lock step hides it."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void k(global const int *sizes, int count, global int *out, local int *cached) {
    local int total;
    for (int i = get_local_id(0); i < count; i += get_local_size(0))
        cached[i] = sizes[i] + get_group_id(0);
    if (get_local_id(0) == 0) {
        total = 0;
        for (int i = 0; i < count; i++)
            total += cached[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = total;
}"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, SOURCE).build().k
for count, group in ((3, 256), (16, 24)):
    sizes, got = np.arange(count, dtype=np.int32) ** 2, np.empty(4 * group, np.int32)
    given = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=sizes)
    out = cl.Buffer(context, 0, got.nbytes)
    kernel(queue, got.shape, (group,), given, np.int32(count), out, cl.LocalMemory(sizes.nbytes))
    cl.enqueue_copy(queue, got, out)
    np.testing.assert_array_equal(got, (sizes.sum() + count * np.arange(4)).repeat(group))
