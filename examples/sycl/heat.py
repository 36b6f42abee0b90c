"""SYCL on ferrocl: lets heat spread on a plate, with dpnp's kernels and oneMKL's.

pip install dpnp
LD_LIBRARY_PATH=$VIRTUAL_ENV/lib ferrocl run -- python examples/sycl/heat.py
"""

import sys
from typing import Any

import dpctl
import dpnp
import numpy as np


def simulate(arrays: Any, plate: Any) -> list[Any]:  # noqa: ANN401 - either library's
    """The same code runs on NumPy and on dpnp."""
    for _ in range(20):
        around = sum(arrays.roll(plate, step, axis) for step in (1, -1) for axis in (0, 1))
        plate = 0.2 * (plate + around)
    profile = plate.sum(axis=0)
    hot_spots = (plate > 0.1).sum()
    return [hot_spots, arrays.sort(profile), plate @ profile, arrays.fft.rfft(profile)]


devices = [device for device in dpctl.get_devices(backend="opencl") if "ferrocl" in device.name]
if not devices:
    sys.exit("SYCL does not see ferrocl. Start this program as its first lines show.")

start = np.random.default_rng(1).random((256, 256)) ** 20
results = simulate(dpnp, dpnp.asarray(start, device=devices[0]))
for got, expected in zip(results, simulate(np, start), strict=True):
    np.testing.assert_allclose(dpnp.asnumpy(got), expected, atol=1e-8)
print(f"On {devices[0].name}, all {len(results)} results equal NumPy's.")
