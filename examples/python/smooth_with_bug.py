"""Smooths a signal, with a bug for `ferrocl check` to find. docs/debugging.md walks through it."""

import numpy as np
import pyopencl as cl

SOURCE = """\
kernel void smooth(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    int left = max(i - 1, 0), right = min(i + 1, n);
    out[i] = (in[left] + in[i] + in[right]) / 3;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
signal = np.ones(1000, np.float32)
given = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=signal)
smoothed = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, signal.nbytes)
smooth = cl.Program(context, SOURCE).build().smooth
smooth(queue, signal.shape, None, smoothed, given, np.int32(signal.size))
cl.enqueue_copy(queue, signal, smoothed)
print("The last values, which should all be 1:", signal[-3:])
