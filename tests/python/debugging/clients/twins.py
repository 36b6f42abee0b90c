"""Programs with one fault each, or with `--clean` their twins that have none.

`twins.py kernels` runs those of twins.cl, and any other word the function of that name.
"""

import ctypes
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

CLEAN = "--clean" in sys.argv
FLAGS = cl.mem_flags
SOURCE = """#define I get_global_id(0)
kernel void fill(global int *out, int first) { out[first + get_global_id(0)] = first + 1; }
kernel void test(global int *in, global int *out) { if (in[I]) out[I] = 1; }
kernel void look(read_only image2d_t image, global int *out) {
    if (read_imagef(image, (int2)(get_global_id(0), 1)).x > 0) out[get_global_id(0)] = 1;
}
"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()


def sevens(flags: int = FLAGS.READ_WRITE) -> cl.Buffer:
    return cl.Buffer(context, flags | FLAGS.COPY_HOST_PTR, hostbuf=np.full(33, 7, np.int32))


def fresh() -> cl.Buffer:
    return cl.Buffer(context, FLAGS.READ_WRITE, 128)


def fill(on: cl.CommandQueue, buffer: cl.Buffer, first: int = 0, **how: object) -> cl.Event:
    return cl.Kernel(program, "fill")(on, (16,), None, buffer, np.int32(first), **how)


def kernels() -> None:
    source = Path(__file__).with_name("twins.cl").read_text()
    options = ["-w", "-cl-std=CL3.0", *["-DCLEAN"] * CLEAN]
    for kernel in cl.Program(context, source).build(options).all_kernels():
        kernel(queue, (32,), (16,), sevens(), fresh(), cl.LocalMemory(64))


def copied() -> None:
    source, target = fresh(), sevens()
    cl.enqueue_fill_buffer(queue, source, np.int32(1), 0, 64)
    if CLEAN:
        values, _ = cl.enqueue_map_buffer(queue, source, cl.map_flags.WRITE, 64, 16, np.int32)
        values.base.release(queue)
    cl.enqueue_copy(queue, target, source, byte_count=128)
    cl.Kernel(program, "test")(queue, (32,), None, target, sevens())


def image() -> None:
    red = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNORM_INT8)
    texels = cl.create_image(context, FLAGS.READ_ONLY, red, shape=(8, 2))
    cl.enqueue_copy(queue, texels, np.ones(16, np.uint8), origin=(0, 0), region=(8, 1 + CLEAN))
    cl.Kernel(program, "look")(queue, (8,), None, texels, sevens())


def read_only() -> None:
    fill(queue, sevens(FLAGS.READ_WRITE if CLEAN else FLAGS.READ_ONLY))


def mapped_in_kernel() -> None:
    buffer = sevens()
    values, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 64, 16, np.int32)
    cl.Kernel(program, "test")(queue, (32,), None, buffer, sevens())
    fill(queue, buffer, 0 if CLEAN else 4)
    values.base.release(queue)


def mapped_in_copy() -> None:
    buffer = sevens()
    values, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 64, 16, np.int32)
    if CLEAN:
        values.base.release(queue)
    cl.enqueue_copy(queue, fresh(), buffer, byte_count=128)


def two_queues() -> None:
    buffer, other = sevens(), cl.CommandQueue(context)
    # Apart, then ordered by the host, and then by an event or by nothing.
    fill(queue, buffer, 0), fill(other, buffer, 16), other.finish(), queue.finish()
    last = fill(queue, buffer, 16)
    # The two share one word, so only the later of them finds the other.
    cl.enqueue_copy(other, fresh(), buffer, byte_count=68, wait_for=[last] if CLEAN else [])
    queue.finish(), other.finish()


def leak() -> None:
    buffer = fresh()
    fill(queue, buffer)
    if not CLEAN:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(buffer))


globals()[sys.argv[1]]()
queue.finish()
