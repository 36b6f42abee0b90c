"""silx's median filter and statistics in OpenCL agree with SciPy and NumPy."""

import numpy as np
from scipy import ndimage
from silx.opencl import medfilt, statistics

picture = np.random.default_rng(1).random((200, 300), np.float32)
filtered = medfilt.medfilt2d(picture, 5)
np.testing.assert_array_equal(filtered[2:-2, 2:-2], ndimage.median_filter(picture, 5)[2:-2, 2:-2])
found = statistics.Statistics(template=picture)(picture)
np.testing.assert_allclose([found.mean, found.max], [picture.mean(), picture.max()], rtol=1e-5)
