"""OpenCV's OpenCL kernels agree with its CPU code."""

import cv2
import numpy as np

image = cv2.blur(np.random.default_rng(1).integers(0, 256, (480, 640, 3), np.uint8), (5, 5))
for operation in (
    lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2GRAY),
    lambda x: cv2.GaussianBlur(x, (7, 7), 2),
    lambda x: cv2.medianBlur(x, 3),
    lambda x: cv2.resize(x, (333, 250)),
    lambda x: cv2.erode(x, np.ones((3, 3), np.uint8)),
    lambda x: cv2.Sobel(x, cv2.CV_16S, 1, 0),
):
    got, expected = operation(cv2.UMat(image)).get(), operation(image)
    np.testing.assert_allclose(got.astype(int), expected.astype(int), atol=2)
