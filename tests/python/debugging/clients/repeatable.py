"""Launches kernels that change every kind of memory, so that a second run of one would show."""

import numpy as np
import pyopencl as cl

SOURCE = """
#define G get_global_id(0)
typedef struct { global int *data; } View;
global int total = 5;
kernel void buffers(global int *whole, global int *part) { whole[G] += 1; part[G] *= 3; }
kernel void image(read_write image1d_t row) { write_imagei(row, G, read_imagei(row, (int)G) + 2); }
kernel void variable(global int *out) { atomic_add(&total, 2); }
kernel void speaks() { if (G == 3) printf("total %d\\n", total); }
kernel void pointer(global int *middle) { middle[(int)G - 32] += 4; }
kernel void in_struct(View view) { view.data[G] += 8; }
kernel void in_memory(global int *global *table) { table[G & 1][G] += 16; }
"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernels = cl.Program(context, SOURCE).build("-cl-std=CL3.0").all_kernels()
kernels = {kernel.function_name: kernel for kernel in kernels}


def launch(name: str, *arguments: object) -> None:
    kernels[name](queue, (64,), None, *arguments).wait()


numbers, pixels, plain = (np.arange(256, dtype=np.int32) for _ in range(3))
shared = cl.fsvm_empty(context, 64, np.int32)
shared[:] = 1
whole = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=numbers)
form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
line = cl.create_image(context, cl.mem_flags.USE_HOST_PTR, form, (64,), hostbuf=pixels)
addresses = np.array([shared.ctypes.data, plain.ctypes.data], np.uint64)

launch("buffers", whole, whole.get_sub_region(512, 256))
launch("image", line)
launch("variable", whole)
launch("speaks")
launch("pointer", cl.SVM(shared[32:]))
launch("pointer", cl.SVM(plain[32:]))
launch("in_struct", addresses[0])
launch("in_struct", addresses[1])
launch("in_memory", cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=addresses))
print(numbers.sum(), pixels.sum(), shared.sum(), plain.sum())
