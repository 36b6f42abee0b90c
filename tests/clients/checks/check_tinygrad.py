"""tinygrad's generated kernels agree with NumPy."""

import numpy as np
from tinygrad import Tensor

a, b = np.random.default_rng(1).standard_normal((2, 96, 96), np.float32)
powers = np.exp(a.astype(float) @ b)
expected = powers / powers.sum(1, keepdims=True)
np.testing.assert_allclose((Tensor(a) @ Tensor(b)).softmax(1).numpy(), expected, atol=1e-4)
