"""What the clients share. Each runs the cases that its arguments name, or all of them.

`TEST_BINARY` names a binary to take in place of the client's `.cl` file.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyopencl as cl
from numpy.typing import ArrayLike

HERE = Path(__file__).parent
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)


def build(name: str, options: str = "") -> cl.Program:
    if binary := os.environ.get("TEST_BINARY"):
        return cl.Program(context, context.devices, [Path(binary).read_bytes()]).build()
    return cl.Program(context, (HERE / name).read_text()).build(f"-cl-std=CL3.0 {options}")


def assemble(name: str) -> cl.Program:
    command = ["spirv-as", "--target-env", "spv1.2", "-o", "-", HERE / name]
    return cl.Program(context, subprocess.check_output(command)).build()


def put(values: ArrayLike, dtype: type = np.int32) -> cl.Buffer:
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(context, flags, hostbuf=np.array(values, dtype))


def get(buffer: cl.Buffer, dtype: type = np.int32) -> list[int]:
    values = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


def launch(
    program: cl.Program,
    name: str,
    size: int,
    *arguments: object,
    group: int | None = None,
    on: cl.CommandQueue = queue,
) -> cl.Event:
    """Python ints are passed as `int`."""
    kernel = cl.Kernel(program, name)
    kernel.set_args(*(np.int32(it) if isinstance(it, int) else it for it in arguments))
    return cl.enqueue_nd_range_kernel(on, kernel, (size,), group and (group,))


def main(cases: list[Callable[[], None]]) -> None:
    by_name = {case.__name__: case for case in cases}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
