"""Leela Zero judges a position with OpenCL as with its CPU code, on a network of random weights."""

import re
import subprocess
from pathlib import Path

import numpy as np

CHANNELS, POINTS = 32, 361
random = np.random.default_rng(1)


def weights(count: int, inputs: int) -> np.ndarray:
    return random.standard_normal(count * inputs) * (2 / inputs) ** 0.5


def convolution(outputs: int, inputs: int) -> list[np.ndarray]:
    """Weights, biases, and the means and variances of its normalization."""
    return [weights(outputs, inputs), np.zeros(outputs), np.zeros(outputs), np.ones(outputs)]


def dense(outputs: int, inputs: int) -> list[np.ndarray]:
    return [weights(outputs, inputs), np.zeros(outputs)]


def judgement(*options: str) -> list[float]:
    command = ["/usr/games/leelaz", "--gtp", "--weights", "network", "--threads", "1", *options]
    moves = "play b d4\nplay w q16\nheatmap 0\nquit\n"
    said = subprocess.run(command, input=moves, capture_output=True, text=True, check=True).stderr
    board = said[: said.index("pass:")].splitlines()[-19:]
    win_rate = re.findall(r"winrate: (\S+)", said)[0]
    return [*map(float, " ".join(board).split()), 1000 * float(win_rate)]


lines = convolution(CHANNELS, 18 * 9)
for _ in range(2):
    lines += convolution(CHANNELS, CHANNELS * 9)
lines += convolution(2, CHANNELS) + dense(POINTS + 1, 2 * POINTS)
lines += convolution(1, CHANNELS) + dense(256, POINTS) + dense(1, 256)
Path("network").write_text("1\n" + "".join(" ".join(map(str, line)) + "\n" for line in lines))
with_opencl = judgement("--precision", "single", "--batchsize", "1")
np.testing.assert_allclose(with_opencl, judgement("--cpu-only"), atol=1)
