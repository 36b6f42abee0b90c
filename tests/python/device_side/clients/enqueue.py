"""Kernels that enqueue others."""

import os
import sys

import numpy as np
import pyopencl as cl
from common import assemble, build, context, get, launch, main, put, queue

PROPERTIES = cl.command_queue_properties
ON_DEVICE = PROPERTIES.ON_DEVICE | PROPERTIES.OUT_OF_ORDER_EXEC_MODE_ENABLE
default_queue = cl.CommandQueue(context, properties=ON_DEVICE | PROPERTIES.ON_DEVICE_DEFAULT)
program = build("enqueue.cl")


def device_queue(size: int) -> cl.CommandQueue:
    names = cl.queue_properties
    return cl.CommandQueue(context, properties=(names.PROPERTIES, ON_DEVICE, names.SIZE, size))


def rows() -> None:
    for flags, count, width in (0, 1, 5000), (1, 300, 3), (2, 5, 1):
        out = put([-1] * count * width)
        launch(program, "rows", count, out, width, flags)
        assert get(out) == [1000 * row - 3 * x for row in range(count) for x in range(width)]


def chain() -> None:
    count, length = put([0]), int(os.environ.get("TEST_DEPTH", 200))
    event = launch(program, "chain", 1, count, length)
    assert get(count) == [length]
    assert event.profile.start < event.profile.end < event.profile.complete


def tree() -> None:
    leaves = put([0])
    launch(program, "tree", 1, leaves, 10)
    assert get(leaves) == [1024]


def groups() -> None:
    out, other = put([0] * 16), device_queue(1024)
    launch(program, "groups", 1, out, other)
    assert get(out) == [100 * (10 + x) + y for y in (20, 21) for x in (3, 2, 1, 0, 7, 6, 5, 4)]


def events() -> None:
    digits, times = put([0, 9]), put([0, 0], np.uint64)
    launch(program, "ordered", 1, digits, times)
    own, with_child = get(times, np.uint64)
    assert get(digits) == [1234, 1] and 0 < own < with_child


def failures() -> None:
    for status in 0, -7:
        ran, own_queue = put([0]), cl.CommandQueue(context)
        event = launch(program, "unfinished", 1, ran, status, on=own_queue)
        try:
            event.wait()
        except cl.Error:
            assert event.command_execution_status < 0 and get(ran) == [0]
        else:
            raise AssertionError("the command completed")


def refusals() -> None:
    reasons = [-102, -160, -57, -51, -5, -161, -100]
    small, most = device_queue(800), context.devices[0].max_on_device_events
    for built, expected in (program, [-101] * 7), (build("enqueue.cl", "-g"), reasons):
        codes = put([0] * 9)
        launch(built, "refusals", 1, codes, small)
        assert get(codes) == [*expected, 10, most]


def queries() -> None:
    out = put([0] * 5)
    launch(program, "queries", 1, out)
    assert get(out) == [4096, 32, 16, 3, 0]
    assert not any("block" in kernel.function_name for kernel in program.all_kernels())


def images() -> None:
    pixels, out = np.array([[5, 6, 7, 8]], np.int32), put([0] * 4)
    image = cl.image_from_array(context, pixels, 1)
    launch(program, "from_image", 1, out, image)
    assert get(out) == [5, 6, 7, 8]


def spirv() -> None:
    out, built = put([0] * 5), assemble("enqueue.spvasm")
    launch(built, "parent", 1, out, default_queue)
    assert get(out) == [5, 6, 7, 8, 4096] and built.kernel_names == "parent"


if sys.argv[1:] == ["stray"]:
    out = put([0])
    launch(program, "stray", 1, out)
    queue.finish()
else:
    main([rows, chain, tree, groups, events, failures, refusals, queries, images, spirv])
