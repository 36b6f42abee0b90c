"""Each conversion, in each rounding mode, gives what rational arithmetic does at the ends of every
type's range and on both sides of ties."""

import math
from fractions import Fraction

import numpy as np
import pyopencl as cl

INTEGERS = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2"}
INTEGERS |= {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8"}
TYPES = INTEGERS | {"half": "f2", "float": "f4", "double": "f8"}
MODES = {"_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}
POWERS = (0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64)


def samples(name: str) -> np.ndarray:
    whole = {
        2**p + d * max(1, 2**p >> bits)
        for p in POWERS
        for bits in (11, 24, 53, 64)
        for d in (-1, 0, 1)
    }
    whole |= {value + 1 for value in whole} | {65519, 65520}
    whole |= {-value for value in whole}
    if name in INTEGERS:
        limits = np.iinfo(TYPES[name])
        return np.array(sorted(v for v in whole if limits.min <= v <= limits.max), TYPES[name])
    parts = [
        0.5,
        1.5,
        2.5,
        127.5,
        254.5,
        2**31 - 0.5,
        2.0**-25,
        3 * 2.0**-25,
        2.0**-150,
        1e39,
        np.inf,
    ]
    near = np.array([*map(float, whole), *parts, *(-p for p in parts), -0.0, np.nan]).astype(
        TYPES[name]
    )
    return np.concatenate(
        [near, np.nextafter(near, near.dtype.type(0)), np.nextafter(near, 2 * near)]
    )


def convert(x: float, name: str, mode: str) -> float:
    if name in INTEGERS:
        limits = np.iinfo(TYPES[name])
        if math.isnan(x):
            return 0
        return min(max(x if math.isinf(x) else MODES[mode](x), limits.min), limits.max)
    if x == 0 or not math.isfinite(x):
        return x
    info = np.finfo(TYPES[name])
    exponent = abs(x).bit_length() if isinstance(x, int) else math.frexp(x)[1]
    unit = Fraction(2) ** (max(exponent - 1, info.minexp) - info.nmant)
    size = abs(MODES[mode](Fraction(x) / unit) * unit)
    if size > float(info.max):
        toward_zero = mode in ("_rtz", "_rtn" if x > 0 else "_rtp")
        return math.copysign(info.max if toward_zero else math.inf, x)
    return math.copysign(size, x)


np.seterr(all="ignore")
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
for source in TYPES:
    values = samples(source)
    count = len(values)
    text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    text += f"kernel void all_of(global {source} *in, "
    text += ", ".join(f"global {name}4 *to_{name}" for name in TYPES)
    text += ") {\n    size_t i = get_global_id(0);\n"
    for name in TYPES:
        suffix = "_sat" if name in INTEGERS else ""
        calls = ", ".join(f"convert_{name}{suffix}{mode}(in[i])" for mode in MODES)
        text += f"    to_{name}[i] = ({name}4)({calls});\n"
    results = {name: np.empty((count, 4), code) for name, code in TYPES.items()}
    buffers = [cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes) for got in results.values()]
    given = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(ctx, text + "}").build().all_of(queue, (count,), None, given, *buffers)
    for (name, got), buffer in zip(results.items(), buffers, strict=True):
        cl.enqueue_copy(queue, got, buffer)
        want = np.array([[convert(x, name, m) for m in MODES] for x in values.tolist()], got.dtype)
        same = (got == want) & (np.signbit(got) == np.signbit(want)) | np.isnan(got) & np.isnan(
            want
        )
        wrong = ~same.all(axis=1)
        assert not wrong.any(), (source, name, values[wrong], got[wrong], want[wrong])
