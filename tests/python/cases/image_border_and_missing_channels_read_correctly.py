"""Channels an image lacks read as 0, and alpha as 1, inside it and on its clamp border;
an RGBA border is all 0. Sampler arguments and constant samplers agree."""

import numpy as np
import pyopencl as cl

SRC = """
constant sampler_t fixed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void peek(read_only image2d_t image, sampler_t passed, global float4 *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * 7 + x] = convert_float4(READ(image, fixed, (int2)(x - 1, y - 1)));
    out[35 + y * 7 + x] = convert_float4(READ(image, passed, (float2)(x - 0.5f, y - 0.5f)));
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
sampler = cl.Sampler(ctx, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
offered = cl.get_supported_image_formats(ctx, cl.mem_flags.READ_ONLY, cl.mem_object_type.IMAGE2D)
for read, kind, dtype in (
    ("read_imagef", cl.channel_type.FLOAT, np.float32),
    ("read_imageui", cl.channel_type.UNSIGNED_INT8, np.uint8),
):
    peek = cl.Program(ctx, SRC).build(["-D", f"READ={read}"]).peek
    for order in ("RGBA", "R", "RG"):
        form = cl.ImageFormat(getattr(cl.channel_order, order), kind)
        if order != "RGBA" and form not in offered:
            continue
        pixels = (np.arange(15 * len(order)) + 2).astype(dtype).reshape(3, 5, -1)
        want = np.zeros((5, 7, 4), np.float32)
        want[..., 3] = order != "RGBA"
        want[1:4, 1:6, : len(order)] = pixels
        image = cl.create_image(
            ctx, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, form, (5, 3), hostbuf=pixels
        )
        got = np.empty((2, 5, 7, 4), np.float32)
        buf = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
        peek(queue, (7, 5), None, image, sampler, buf)
        cl.enqueue_copy(queue, got, buf)
        np.testing.assert_array_equal(got, [want, want], f"{read} {order}")
