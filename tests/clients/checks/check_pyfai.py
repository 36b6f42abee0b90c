"""pyFAI integrates a detector's picture with OpenCL as it does with its Cython code."""

import numpy as np
import pyFAI

geometry = {"detector": "Pilatus100k", "dist": 0.1, "poni1": 0.01, "poni2": 0.04}
integrator = pyFAI.load(geometry | {"wavelength": 1e-10})
counts = np.random.default_rng(1).poisson(100, integrator.detector.shape).astype(np.float32)
got, expected = (
    integrator.integrate1d(counts, 500, method=("bbox", "csr", engine))
    for engine in ("opencl", "cython")
)
np.testing.assert_allclose(got.intensity, expected.intensity, rtol=1e-4)
