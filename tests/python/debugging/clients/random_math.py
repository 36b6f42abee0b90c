"""Runs random kernels that are full of math, under masks, for `ferrocl verify` to compare."""

import random
import sys

import numpy as np
import pyopencl as cl

UNARY = "exp exp10 log log2 sin cos tan tanh erf asin cbrt sqrt rsqrt".split()
NATIVE = "native_recip native_sqrt native_rsqrt".split()
BINARY = "pow atan2 hypot fmod".split()
GUARDS = ["1", "x % 3", "y == 1", "in[i] > 0", "step > 0"]
OPERANDS = ["in[i]", "in[i] * 1e7f", "in[x]", "y", "step", "1.5f", "last"]


def source(draw: random.Random) -> str:
    real, width = draw.choice([("float", ""), ("float", "4"), ("double", "")])
    names = draw.sample(UNARY + BINARY + (NATIVE if real == "float" else []), 2)

    def call(name: str) -> str:
        operands = [f"(T)({draw.choice(OPERANDS)})" for _ in range(1 + (name in BINARY))]
        return f"{name}({', '.join(operands)})" + draw.choice(["", " / (T)(in[x])"])

    steps = [
        f"if ({draw.choice(GUARDS)}) out[{n} * 512 + i] = last = {call(names[n % 2])};"
        for n in range(60)
    ]
    loop = f"#pragma unroll\nfor (int k = 0; k < 32; k++) last += {names[0]}"
    operands = ", ".join(["(T)(in[i] * k)"] * (1 + (names[0] in BINARY)))
    return f"""typedef {real}{width} T;
        kernel void k(global T *out, global const float *in, int step) {{
            int x = get_global_id(0), y = get_global_id(1), i = y * get_global_size(0) + x;
            T last = 1;
            {" ".join(steps)}
            {loop}({operands});
            out[60 * 512 + i] = last;
        }}"""


context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for seed in range(int(sys.argv[1])):
    draw = random.Random(seed)
    program = cl.Program(context, source(draw)).build(draw.choice(["", "-cl-fast-relaxed-math"]))
    values = np.random.default_rng(seed).normal(0, 30, 512).astype(np.float32)
    values[:4] = 0, np.inf, -0.0, 1e-40
    inputs = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(61 * 512 * 4, np.float32))
    program.k(
        queue, draw.choice([(128, 4), (37, 3), (5, 9)]), None, out, inputs, np.int32(2)
    ).wait()
