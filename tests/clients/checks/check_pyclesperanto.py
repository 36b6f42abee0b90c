"""pyclesperanto blurs a picture and counts its objects as SciPy does."""

import numpy as np
import pyclesperanto as cle
from scipy import ndimage

picture = np.random.default_rng(1).random((200, 300), np.float32)
blurred = np.asarray(cle.gaussian_blur(picture, sigma_x=2, sigma_y=2))
np.testing.assert_allclose(blurred, ndimage.gaussian_filter(picture, 2, mode="nearest"), atol=1e-3)
objects = (blurred > 0.54).astype(np.uint8)
labels = np.asarray(cle.connected_component_labeling(objects, connectivity="box"))
assert labels.max() == ndimage.label(objects, np.ones((3, 3)))[1] > 0
