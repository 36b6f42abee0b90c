"""Runs a kernel with one slow line, in a header whose name and text look like markup.

`hot_line.py SECONDS` goes on for that long, and `--even` spreads the work over two lines.
"""

import signal
import sys
import time

import numpy as np
import pyopencl as cl

HEADER = "<b>&amp;.h"
with open(HEADER, "w") as file:
    file.write("""float churn(float x, int rounds) {
    for (int i = 0; i < rounds; i++)
        x = sqrt(x + 2) / sqrt(x + 3) / sqrt(x + 4); // </code><script>alert(1)</script>
    return x;
}
""")
SOURCE = f"""#include "{HEADER}"
kernel void work(global float *data, int rounds) {{
    float x = data[get_global_id(0)] + 1;
    x = churn(x, rounds);
#ifdef EVEN
    for (int i = 0; i < rounds; i++) x = sqrt(x + 5) / sqrt(x + 6) / sqrt(x + 7);
#endif
    data[get_global_id(0)] = x;
}}
"""
urgent = []
signal.signal(signal.SIGURG, lambda *_: urgent.append(1))
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, SOURCE).build(["-DEVEN"] * ("--even" in sys.argv)).work
data = cl.Buffer(context, 0, 4 << 14)
kernel(queue, (1 << 14,), None, data, np.int32(200)).wait()
start = time.monotonic()
while time.monotonic() - start < float(sys.argv[1]):
    kernel(queue, (1 << 14,), None, data, np.int32(200)).wait()
signal.raise_signal(signal.SIGURG)
assert urgent, "the program's own handler did not get its signal"
