"""With fine-grained system SVM a kernel may use any pointer, unannounced. Here one leads to the
memory of a buffer: from a struct argument, from an integer argument and from another buffer."""

import numpy as np
import pyopencl as cl

SOURCE = """
typedef struct { global int *data; } View;
void add(global int *values, global int *other, global int *seen) {
    size_t i = get_global_id(0);
    values[i] = 1;
    other[i] += 10;
    seen[i] = values[i];
}
kernel void by_struct(global int *values, View view, global int *seen) {
    add(values, view.data, seen);
}
kernel void by_integer(global int *values, ulong address, global int *seen) {
    add(values, (global int *)address, seen);
}
kernel void by_buffer(global int *values, global View *views, global int *seen) {
    add(values, views->data, seen);
}"""
N = 256
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build("-cl-std=CL3.0")
values = cl.fsvm_empty(context, N, np.int32, alignment=128)
buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=values)
address = np.uint64(values.ctypes.data)
views = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.array([address]))
for name, way in (("by_struct", address), ("by_integer", address), ("by_buffer", views)):
    seen, seen_buffer = np.empty(N, np.int32), cl.Buffer(context, 0, 4 * N)
    cl.Kernel(program, name)(queue, (N,), None, buffer, way, seen_buffer)
    cl.enqueue_copy(queue, seen, seen_buffer)
    assert (seen == 11).all(), (name, np.unique(seen))
