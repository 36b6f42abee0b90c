"""Kernels on an image of 16 by 8 texels, with four mip levels."""

import numpy as np
import pyopencl as cl
from common import assemble, build, context, get, launch, main, put, queue

MIP_FILTER, LEAST_LOD, GREATEST_LOD = 0x1155, 0x1156, 0x1157
program = build("mipmaps.cl")
description = cl.ImageDescriptor()
description.image_type, description.shape = cl.mem_object_type.IMAGE2D, (16, 8)
description.pitches, description.num_mip_levels = (0, 0), 4
description.num_samples, description.buffer = 0, None
red = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
image = cl.Image.__new__(cl.Image)
cl.Image._custom_init(image, context, cl.mem_flags.READ_WRITE, red, description, None)
launch(program, "paint", 16 * 8, image)


def sampler(*properties: int) -> cl.Sampler:
    return cl.Sampler(context, [cl.sampler_properties.NORMALIZED_COORDS, 1, *properties])


def read(kernel: str, using: cl.Sampler, values: list[float]) -> list[int]:
    buffer = put(values, np.float32)
    launch(program, kernel, len(values), image, using, buffer)
    return get(buffer, np.float32)


def writes() -> None:
    for level in range(4):
        width, height = 16 >> level, 8 >> level
        texels = np.empty((height, width), np.float32)
        cl.enqueue_copy(queue, texels, image, origin=(0, 0, level), region=(width, height, 1))
        assert (texels == 1000 * level + np.add.outer(100 * np.arange(height), range(width))).all()


def reads() -> None:
    lods = [-1, 0.5, 0.75, 2, 3, 50, np.nan]
    assert read("by_level", sampler(), lods) == [211, 211, 1105, 2002, 3001, 3001, 211]
    blending = sampler(MIP_FILTER, cl.filter_mode.LINEAR)
    assert read("by_level", blending, [0.5, 2.25, 9]) == [658, 2251.75, 3001]
    least, greatest = np.float32([1, 2]).view(np.uint32).tolist()
    bounded = sampler(LEAST_LOD, least, GREATEST_LOD, greatest)
    assert read("by_level", bounded, [0, 3]) == [1105, 2002]
    assert read("by_gradient", sampler(), [0, 1 / 8, 1 / 4, 9]) == [4, 1004, 2004, 3004]


def spirv() -> None:
    out, using = put([0] * 4, np.float32), sampler()
    launch(assemble("mipmaps.spvasm"), "look", 1, image, using, out)
    assert get(out, np.float32) == [4, 4, 1102, 3001]


main([writes, reads, spirv])
