"""Runs each kernel of a file on 32 work-items in groups of 16, and prints the buffers.

`faults.py FILE OPTION...` builds it with those options.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = Path(__file__).with_name(sys.argv[1]).read_text()
for kernel in (
    cl.Program(context, source).build(["-w", "-cl-std=CL3.0", *sys.argv[2:]]).all_kernels()
):
    # The first argument is the middle of this, so that a stray write would show.
    memory = np.full(96, 7, np.int32)
    whole = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=memory)
    table = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(8, dtype=np.int32))
    arguments = [whole.get_sub_region(128, 128), table, cl.LocalMemory(64)]
    kernel(queue, (32,), (16,), *arguments[: kernel.num_args])
    cl.enqueue_copy(queue, memory, whole)
    print(kernel.function_name, *memory)
