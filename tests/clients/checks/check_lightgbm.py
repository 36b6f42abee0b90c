"""LightGBM learns the same model from its OpenCL histograms as from its CPU code."""

import lightgbm
import numpy as np

rows = np.random.default_rng(1).standard_normal((20_000, 28))
targets = rows[:, 0] * rows[:, 1] + np.sin(rows[:, 2])


def predictions(device: str) -> np.ndarray:
    settings = {"device_type": device, "verbose": -1}
    return np.asarray(lightgbm.train(settings, lightgbm.Dataset(rows, targets), 10).predict(rows))


np.testing.assert_allclose(predictions("gpu"), predictions("cpu"), atol=1e-3)
