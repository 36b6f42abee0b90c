"""Every addressing and filter mode on each type of image gives what the specification's formulas
do, also for coordinates far outside."""

import itertools

import numpy as np
import pyopencl as cl

A, T = cl.addressing_mode, cl.mem_object_type
# Each with its size, the layers last, and how many of its coordinates are filtered.
KINDS = {
    "image1d_t": (T.IMAGE1D, (5,), 1, "x"),
    "image1d_array_t": (T.IMAGE1D_ARRAY, (5, 3), 1, "xy"),
    "image2d_t": (T.IMAGE2D, (5, 4), 2, "xy"),
    "image2d_array_t": (T.IMAGE2D_ARRAY, (5, 4, 3), 2, "xyzw"),
    "image3d_t": (T.IMAGE3D, (5, 4, 3), 3, "xyzw"),
}
SRC = """
kernel void sample(read_only IMAGE image, sampler_t sampler, global float4 *at) {
    at[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].USED);
}
"""


def taps(s: np.ndarray, size: int, normalized: bool, mode: int, linear: bool) -> list:
    """Indices into an axis that has a border texel at each end, with their weights."""
    if mode == A.REPEAT:
        s = s - np.floor(s)
    if mode == A.MIRRORED_REPEAT:
        s = np.abs(s - 2 * np.rint(s / 2))
    u = s * (size if normalized else 1) - 0.5 * linear
    first, share = np.floor(u), (u - np.floor(u)) * linear
    border = int(mode == A.CLAMP)
    places = [
        p % size if mode == A.REPEAT else np.clip(p, -border, size - 1 + border)
        for p in (first, first + 1)
    ]
    return [(places[0].astype(int) + 1, 1 - share), (places[1].astype(int) + 1, share)]


ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
random = np.random.default_rng(1)
form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
samplers = [(False, A.CLAMP), (False, A.CLAMP_TO_EDGE)]
samplers += [(True, mode) for mode in (A.CLAMP, A.CLAMP_TO_EDGE, A.REPEAT, A.MIRRORED_REPEAT)]
for name, (kind, shape, filtered, used) in KINDS.items():
    texels = random.integers(0, 256, (*shape[::-1], 4), np.uint8)
    descriptor = cl.ImageDescriptor()
    descriptor.image_type, descriptor.shape = kind, shape[:filtered]
    descriptor.array_size = shape[-1] if len(shape) > filtered else 0
    descriptor.pitches, descriptor.buffer = (0, 0), None
    descriptor.num_mip_levels = descriptor.num_samples = 0
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    # pyopencl's public constructor cannot describe a 1D array.
    image = cl.Image.__new__(cl.Image)
    cl.Image._custom_init(image, ctx, flags, form, descriptor, texels)
    bordered = np.pad(texels / 255, [(1, 1)] * len(shape) + [(0, 0)])
    sample = cl.Program(ctx, SRC).build([f"-DIMAGE={name}", f"-DUSED={used}"]).sample

    for (normalized, mode), linear in itertools.product(samplers, (False, True)):
        at = random.integers(-40, 100, (200, 4)) / (32 if normalized else 16)
        at[:4, :filtered] = [[1e6], [-1e6], [0], [1]]
        axes = [taps(at[:, d], shape[d], normalized, mode, linear) for d in range(filtered)]
        if len(shape) > filtered:
            layer = np.clip(np.rint(at[:, filtered]), 0, shape[-1] - 1).astype(int)
            axes.append([(layer + 1, np.ones(len(at)))])
        want = np.zeros(at.shape)
        for corner in itertools.product(*axes[::-1]):
            places, weights = zip(*corner, strict=True)
            want += bordered[places] * np.prod(weights, axis=0)[:, None]

        got = at.astype(np.float32)
        buffer = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=got)
        filter_mode = cl.filter_mode.LINEAR if linear else cl.filter_mode.NEAREST
        sample(
            queue, (len(at),), None, image, cl.Sampler(ctx, normalized, mode, filter_mode), buffer
        )
        cl.enqueue_copy(queue, got, buffer)
        case = f"{name} {normalized=} {A.to_string(mode)} {linear=}"
        np.testing.assert_allclose(got, want, atol=1e-6, err_msg=case)

# At an edge, and along an axis of one texel, a filter takes in no other texel.
sample = cl.Program(ctx, SRC).build(["-DIMAGE=image2d_t", "-DUSED=xy"]).sample
sampler = cl.Sampler(ctx, False, A.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
for kind, row, ends in (
    (cl.channel_type.FLOAT, np.array([2, np.inf, 3], np.float32), [2, 3]),
    (cl.channel_type.UNORM_INT8, np.array([255, 99, 0], np.uint8), [1, 0]),
    (cl.channel_type.UNORM_INT8, np.array([255], np.uint8), [1, 1]),
):
    form = cl.ImageFormat(cl.channel_order.R, kind)
    image = cl.create_image(ctx, flags, form, (len(row), 1), hostbuf=row)
    got = np.array([[0.25, 0.75, 0, 0], [2.75, 0.25, 0, 0]], np.float32)
    buffer = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=got)
    sample(queue, (2,), None, image, sampler, buffer)
    cl.enqueue_copy(queue, got, buffer)
    np.testing.assert_array_equal(got[:, 0], ends)
