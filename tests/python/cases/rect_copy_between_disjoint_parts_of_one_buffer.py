"""A rectangular copy within one buffer succeeds when its two regions share no byte,
even if they interleave or an origin runs past its pitch, and fails when they overlap."""

import numpy as np
import pyopencl as cl

ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
start = np.random.default_rng(6).integers(0, 256, 2048, dtype=np.uint8)
ROW, SLICE = 16, 160


def cells(origin: tuple[int, ...], region: tuple[int, ...]) -> np.ndarray:
    z, y, x = np.indices(region[::-1]).reshape(3, -1)
    return (origin[2] + z) * SLICE + (origin[1] + y) * ROW + origin[0] + x


def copy(src: tuple[int, ...], dst: tuple[int, ...], region: tuple[int, ...]) -> np.ndarray:
    buf = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=start)
    cl.enqueue_copy(
        queue,
        buf,
        buf,
        src_origin=src,
        dst_origin=dst,
        region=region,
        src_pitches=(ROW, SLICE),
        dst_pitches=(ROW, SLICE),
    )
    got = np.empty_like(start)
    cl.enqueue_copy(queue, got, buf)
    return got


for src, dst, region in [
    ((0, 0, 0), (8, 1, 0), (7, 5, 3)),
    ((2, 0, 1), (3, 5, 0), (12, 4, 4)),
    ((13, 0, 0), (4, 2, 1), (6, 3, 2)),
    ((1, 8, 0), (1, 2, 1), (9, 4, 3)),
    ((37, 0, 0), (12, 1, 0), (4, 6, 2)),
    ((0, 23, 0), (0, 7, 1), (16, 3, 5)),
]:
    assert not set(cells(src, region)) & set(cells(dst, region))
    want = start.copy()
    want[cells(dst, region)] = start[cells(src, region)]
    np.testing.assert_array_equal(copy(src, dst, region), want, f"{src} {dst} {region}")
try:
    copy((0, 0, 0), (3, 2, 1), (4, 3, 2))
except cl.Error as error:
    assert error.code == cl.status_code.MEM_COPY_OVERLAP, error
else:
    raise AssertionError("an overlapping copy was accepted")
