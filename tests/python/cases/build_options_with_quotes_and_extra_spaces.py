"""Quoted -I directories may contain spaces and text that looks like an option, a quoted
-D value may contain spaces, and runs of spaces between options are ignored."""

import pathlib
import tempfile

import numpy as np
import pyopencl as cl

SRC = """
#include "first.h"
#include <second.h>
kernel void report(global int *out) {
    out[0] = FIRST; out[1] = SECOND; out[2] = FLAG; out[3] = SUM * 2;
}
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
with tempfile.TemporaryDirectory() as root:
    one, two = pathlib.Path(root, "my kernel files"), pathlib.Path(root, "lib-g -w")
    for folder, name, text in (
        (one, "first.h", "#define FIRST 41\n"),
        (two, "second.h", "#define SECOND 42\n"),
    ):
        folder.mkdir()
        (folder / name).write_text(text)
    # One list element, so that the text reaches the driver as written.
    prg = cl.Program(ctx, SRC).build(
        [f'   -I "{one}"    -D FLAG  -I "{two}" -D SUM="10 + 3"   -cl-mad-enable  ']
    )
    got = np.empty(4, np.int32)
    buf = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
    prg.report(queue, (1,), None, buf)
    cl.enqueue_copy(queue, got, buf)
np.testing.assert_array_equal(got, [41, 42, 1, 10 + 3 * 2])
