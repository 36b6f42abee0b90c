"""pyopencl's generated kernels agree with NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
keys = np.random.default_rng(1).integers(0, 1 << 14, 100_000, np.int32)
on_device = cl.array.to_device(queue, keys)
assert cl.array.sum(on_device).get() == keys.sum()
np.testing.assert_array_equal(cl.array.cumsum(on_device).get(), keys.cumsum())
sort = cl.algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])
(ordered,), _ = sort(on_device, key_bits=14)
np.testing.assert_array_equal(ordered.get(), np.sort(keys))
