"""dpctl builds a kernel from source, and runs it on shared memory."""

import dpctl
import dpctl.memory
import dpctl.program
import numpy as np

SOURCE = "kernel void square(global int *p) { p[get_global_id(0)] *= p[get_global_id(0)]; }"
queue = dpctl.SyclQueue("opencl:cpu")
memory = dpctl.memory.MemoryUSMShared(4000, queue=queue)
values = np.ndarray(1000, np.int32, memory)
values[:] = np.arange(1000)
program = dpctl.program.create_program_from_source(queue, SOURCE)
queue.submit(program.get_sycl_kernel("square"), [memory], [1000]).wait()
np.testing.assert_array_equal(values, np.arange(1000) ** 2)
