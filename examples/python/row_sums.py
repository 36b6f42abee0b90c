"""Sums each row of a matrix, with one work-group for each row.

Run it with `ferrocl run -- python3 row_sums.py`. It needs pyopencl and numpy.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void row_sums(global const int *matrix, int columns, global int *sums) {
    int row = get_group_id(0), sum = 0;
    for (int column = get_local_id(0); column < columns; column += get_local_size(0))
        sum += matrix[row * columns + column];
    sum = work_group_reduce_add(sum);
    if (get_local_id(0) == 0) sums[row] = sum;
}
"""
ROWS, COLUMNS, GROUP = 500, 3000, 64


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(["-cl-std=CL3.0"]), "row_sums")

    matrix = np.random.default_rng(1).integers(-100, 100, (ROWS, COLUMNS), dtype=np.int32)
    sums = np.empty(ROWS, np.int32)
    # On a CPU the kernel reads the array in place.
    source = cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR, hostbuf=matrix)
    target = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, sums.nbytes)
    kernel(queue, (ROWS * GROUP,), (GROUP,), source, np.int32(COLUMNS), target)
    cl.enqueue_copy(queue, sums, target)

    np.testing.assert_array_equal(sums, matrix.sum(axis=1))
    print(f"{ROWS} sums from {context.devices[0].name} equal NumPy's")


if __name__ == "__main__":
    main()
