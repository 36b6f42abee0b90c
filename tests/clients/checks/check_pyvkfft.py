"""VkFFT transforms as NumPy does."""

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyvkfft.fft import fftn

signal = (np.random.default_rng(1).standard_normal((96, 256, 2)) @ [1, 1j]).astype(np.complex64)
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
got = fftn(cl.array.to_device(queue, signal), norm=0).get()
np.testing.assert_allclose(got, np.fft.fft2(signal), atol=1e-2)
