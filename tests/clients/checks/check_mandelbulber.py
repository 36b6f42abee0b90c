"""Mandelbulber draws its default fractal with OpenCL much as with its CPU code."""

import subprocess
from pathlib import Path

import numpy as np
from PIL import Image


def picture(name: str, *options: str) -> np.ndarray:
    command = ["mandelbulber2", "--nogui", "--res", "160x120", "--format", "png", *options]
    subprocess.run([*command, "--output", name, "scene.fract"], check=True)
    return np.asarray(Image.open(name).convert("RGB"), float)


Path("scene.fract").write_text(
    "# Mandelbulber settings file\n# version 2.20\n# only modified parameters\n"
    "[main_parameters]\nopencl_mode 3;\n"
)
with_opencl = picture("opencl.png", "--gpu", "--override", "opencl_enabled=1#opencl_platform=0")
difference = np.abs(with_opencl - picture("cpu.png"))
assert difference.mean() < 3, difference.mean()
