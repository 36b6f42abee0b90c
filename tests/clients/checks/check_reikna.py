"""Reikna transforms as NumPy does."""

import numpy as np
from reikna import cluda
from reikna.fft import FFT

signal = (np.random.default_rng(1).standard_normal((96, 256, 2)) @ [1, 1j]).astype(np.complex64)
thread = cluda.ocl_api().Thread.create()
values = thread.to_device(signal)
FFT(signal).compile(thread)(values, values)
got = values.get()
np.testing.assert_allclose(got, np.fft.fft2(signal), atol=1e-2)
