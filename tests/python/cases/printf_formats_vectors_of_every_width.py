"""printf prints vectors of any width and element type as comma-separated elements,
and the scalars that follow a vector are not displaced."""

import os
import tempfile

import pyopencl as cl

LINES = [
    ("uchar", "#", "hh", "x", [0xA7, 0x0B]),
    ("char", "", "hh", "d", [-1, 2, -128]),
    ("short", "6", "h", "d", [i * 4000 - 30000 for i in range(16)]),
    ("ushort", "04", "h", "X", [1, 0xBEEF, 77]),
    ("int", "+", "hl", "d", [7, -8, 9]),
    ("ulong", "", "l", "u", [2**64 - 1 - 3**i for i in range(8)]),
    ("long", "", "l", "d", [(-7) ** (i + 5) for i in range(16)]),
    ("float", ".2", "hl", "f", [0.25, -8.5]),
    ("float", ".3", "hl", "e", [1.5, 1024.0, -0.125]),
    ("double", ".4", "l", "f", [1048576.0625, -3.5]),
    ("double", "", "l", "g", [i * 0.375 for i in range(16)]),
]
body, want = "", ""
for n, (kind, flags, length, conv, values) in enumerate(LINES):
    suffix = {"ulong": "UL", "long": "L", "float": "f"}.get(kind, "")
    literal = f"({kind}{len(values)})({', '.join(f'{v}{suffix}' for v in values)})"
    body += (
        f'printf("%s <%{flags}v{len(values)}{length}{conv}> %c %ld\\n", '
        f'"{kind}", {literal}, 65 + {n}, -5000000000L);\n'
    )
    shown = ",".join(f"%{flags}{conv}" % v for v in values)
    want += f"{kind} <{shown}> {chr(65 + n)} -5000000000\n"

with tempfile.TemporaryFile() as capture:
    stdout = os.dup(1)
    os.dup2(capture.fileno(), 1)
    ctx = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(ctx)
    source = (
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\nkernel void show(void) {\n" + body + "}"
    )
    cl.Program(ctx, source).build().show(queue, (1,), (1,))
    queue.finish()
    os.dup2(stdout, 1)
    capture.seek(0)
    got = capture.read().decode()
assert got == want, f"got:\n{got}\nwanted:\n{want}"
