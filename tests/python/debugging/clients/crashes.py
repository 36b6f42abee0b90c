"""Launches each kernel that is named, and then a sound one. Prints how each launch ended."""

import ctypes
import mmap
import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#define G get_global_id(0)
kernel void sound(global int *out, long far) { out[G] = get_local_id(0); }
kernel void stray(global int *out, long far) { out[G == 700 ? far : G] = get_local_id(0); }
kernel void null(global int *out, long far) { (G == 5 ? (global int *)0 : out)[G] = 1; }
kernel void wild(global int *out, long far) { if (G == 9) *(global int *)(far << 25) = 1; }
kernel void endless(volatile global int *out, long far) {
    int n = get_local_id(0);
    while (G == 300 && out[0] != far) n++;
    out[G] = n;
}
"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
# The index `far` leads into the second half of this memory, which is made inaccessible.
HALF = 1 << 17
memory = np.frombuffer(mmap.mmap(-1, 2 * HALF), np.int32)
ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + HALF), HALF, 0)
out = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=memory[:1024])
result = np.zeros(1024, np.int32)
for name in [*sys.argv[1:], "sound"]:
    if name == "host":
        ctypes.string_at(8)
    launch = cl.Kernel(program, name)(queue, (1024,), (64,), out, np.int64(HALF // 4))
    try:
        launch.wait()
    except cl.Error:
        print(name, cl.status_code.to_string(launch.command_execution_status), flush=True)
cl.enqueue_copy(queue, result, out)
print("sound", result.sum())
