"""For each format that the device offers, a kernel reads what the bytes mean and writes the same
bytes back. A write outside the image changes nothing."""

import numpy as np
import pyopencl as cl

# Where red, green, blue and alpha are stored.
ORDERS = {"R": "0---", "A": "---0", "RG": "01--", "RA": "0--1", "RGBA": "0123", "BGRA": "2103"}
ORDERS |= {"ARGB": "1230", "ABGR": "3210", "INTENSITY": "0000", "LUMINANCE": "000-"}
ORDERS |= {"sRGBA": "0123", "sBGRA": "2103"}
TYPES = {"HALF_FLOAT": "f2", "FLOAT": "f4"}
for prefix, letter in (("UNORM", "u"), ("SNORM", "i"), ("UNSIGNED", "u"), ("SIGNED", "i")):
    TYPES |= {f"{prefix}_INT{8 * size}": f"{letter}{size}" for size in (1, 2, 4)}
PACKED = {"UNORM_SHORT_565": (5, 6, 5), "UNORM_SHORT_555": (5, 5, 5), "UNORM_INT_101010": (10,) * 3}
WIDTH, HEIGHT = 19, 3
SRC = """
#define AT (int2)(get_global_id(0), get_global_id(1))
#define COLOR colors[get_global_id(1) * get_global_size(0) + get_global_id(0)]
kernel void load(read_only image2d_t image, global T *colors) { COLOR = READ(image, AT); }
kernel void store(write_only image2d_t image, global T *colors) {
    WRITE(image, AT, COLOR);
    WRITE(image, AT + (int2)(get_image_width(image), 0), (T)1);
}
"""


def texels_and_colors(order: str, kind: str) -> tuple[np.ndarray, np.ndarray]:
    colors = np.tile([0.0, 0, 0, 1], (HEIGHT, WIDTH, 1))
    if kind in PACKED:
        bits = PACKED[kind]
        texels = random.integers(0, 2 ** sum(bits), (HEIGHT, WIDTH), "u4" if bits[0] > 5 else "u2")
        for channel, count in enumerate(bits):
            colors[..., channel] = (texels >> sum(bits[channel + 1 :])) % 2**count / (2**count - 1)
        return texels, colors
    shape = (HEIGHT, WIDTH, len(set(ORDERS[order]) - {"-"}))
    if "FLOAT" in kind:
        texels = values = random.normal(0, 100, shape).astype(TYPES[kind])
    else:
        limits = np.iinfo(TYPES[kind])
        texels = random.integers(max(limits.min, -limits.max), limits.max, shape, TYPES[kind], True)
        values = texels / limits.max if "NORM" in kind else texels
    for channel, slot in enumerate(ORDERS[order]):
        if slot != "-":
            colors[..., channel] = values[..., int(slot)]
    if order.startswith("s"):
        c = colors[..., :3]
        colors[..., :3] = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    return texels, colors


ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
random = np.random.default_rng(1)
kernels = {}
for code, vector, suffix in (("f4", "float4", "f"), ("i4", "int4", "i"), ("u4", "uint4", "ui")):
    options = [f"-DT={vector}", f"-DREAD=read_image{suffix}", f"-DWRITE=write_image{suffix}"]
    program = cl.Program(ctx, SRC).build(options)
    kernels[code] = (program.load, program.store)
readable, writable = (
    cl.get_supported_image_formats(ctx, flags, cl.mem_object_type.IMAGE2D)
    for flags in (cl.mem_flags.READ_ONLY, cl.mem_flags.WRITE_ONLY)
)
assert len(readable) > 20
for form in readable:
    order = cl.channel_order.to_string(form.channel_order, "%d")
    kind = cl.channel_type.to_string(form.channel_data_type)
    if order not in (*ORDERS, "RGB"):
        continue  # Depth images are of another type.
    texels, want = texels_and_colors(order, kind)
    got = np.empty(want.shape, TYPES[kind][0] + "4" if "SIGNED" in kind else "f4")
    load, store = kernels[got.dtype.str[1:]]
    colors = cl.Buffer(ctx, cl.mem_flags.READ_WRITE, got.nbytes)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    image = cl.create_image(ctx, flags, form, (WIDTH, HEIGHT), hostbuf=texels)
    load(queue, (WIDTH, HEIGHT), None, image, colors)
    cl.enqueue_copy(queue, got, colors)
    np.testing.assert_allclose(got, want, rtol=2e-7 * ("NORM" in kind), err_msg=f"{order} {kind}")

    if form in writable:
        image = cl.create_image(ctx, cl.mem_flags.WRITE_ONLY, form, (WIDTH, HEIGHT))
        store(queue, (WIDTH, HEIGHT), None, image, colors)
        written = np.empty_like(texels)
        cl.enqueue_copy(queue, written, image, origin=(0, 0), region=(WIDTH, HEIGHT))
        np.testing.assert_array_equal(written, texels, f"{order} {kind}")
