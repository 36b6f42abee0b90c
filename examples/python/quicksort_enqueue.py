"""Sorts with one launch: each partition enqueues the sorting of its two sides.

Run it with `ferrocl run -- python3 quicksort_enqueue.py`. It needs pyopencl and numpy.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
void insertion_sort(global uint *keys, int count) {
    for (int next = 1; next < count; next++) {
        uint key = keys[next];
        int at = next;
        for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

// Returns the length of the first side.
int partition(global uint *keys, int count) {
    uint pivot = keys[(count - 1) / 2];
    for (int low = -1, high = count;;) {
        while (keys[++low] < pivot) {}
        while (keys[--high] > pivot) {}
        if (low >= high) return high + 1;
        uint moved = keys[low];
        keys[low] = keys[high];
        keys[high] = moved;
    }
}

kernel void sort(global uint *keys, int count) {
    if (count <= 64) return insertion_sort(keys, count);
    int first = partition(keys, count);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{
        bool is_first = get_global_id(0) == 0;
        sort(is_first ? keys : keys + first, is_first ? first : count - first);
    });
}
"""
COUNT = 1_000_000


def main() -> None:
    context = cl.create_some_context(interactive=False)
    kinds = cl.command_queue_properties
    on_device = kinds.ON_DEVICE | kinds.ON_DEVICE_DEFAULT | kinds.OUT_OF_ORDER_EXEC_MODE_ENABLE
    # Kernels find this queue by `get_default_queue`, for as long as it lives.
    _device_queue = cl.CommandQueue(context, properties=on_device)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build(["-cl-std=CL2.0"])

    keys = np.random.default_rng(1).integers(2**32, size=COUNT, dtype=np.uint32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=keys)
    cl.Kernel(program, "sort")(queue, (1,), None, buffer, np.int32(COUNT))
    result = np.empty_like(keys)
    cl.enqueue_copy(queue, result, buffer)

    np.testing.assert_array_equal(result, np.sort(keys))
    print(f"{COUNT} numbers are sorted")


if __name__ == "__main__":
    main()
