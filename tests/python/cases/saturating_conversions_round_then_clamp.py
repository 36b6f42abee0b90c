"""convert_T_sat of a float rounds in the mode named and clamps to T's range, with
NaN giving 0, also at the values where T's limit is not itself a float."""

import math

import numpy as np
import pyopencl as cl

TYPES = {
    "char": np.int8,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
}
MODES = {"": math.trunc, "_rte": round, "_rtp": math.ceil, "_rtn": math.floor}
edges = np.array(
    [0.5, 1.5, 2.5, 127.5, 128.5, 65535.5, 2**23, 2**31, 2**32, 2**63, 2**64, 1e38], np.float32
)
size = np.r_[np.nextafter(edges, np.float32(0)), edges, np.nextafter(edges, np.float32(np.inf))]
values = np.r_[size, -size, 0, np.inf, -np.inf, np.nan].astype(np.float32)

body, want, labels = "", [], []
for name, dtype in TYPES.items():
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    for mode, rounder in MODES.items():
        body += (
            f"vstore4((ulong4)((ulong)convert_{name}_sat{mode}(v.x),"
            f" convert_ulong3(convert_{name}3_sat{mode}(v.yzw))), g + {len(want)} * n, out);\n"
        )
        want.append(
            [0 if v != v else rounder(min(max(v, low), high)) % 2**64 for v in values.tolist()]
        )
        labels.append(f"convert_{name}_sat{mode}")
source = (
    """kernel void convert(global const float *in, global ulong *out) {
    size_t g = get_global_id(0), n = get_global_size(0);
    float4 v = (float4)(in[g]);\n"""
    + body
    + "}"
)

ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
got = np.empty((len(want), len(values), 4), np.uint64)
src = cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
out = cl.Buffer(ctx, cl.mem_flags.WRITE_ONLY, got.nbytes)
cl.Program(ctx, source).build().convert(queue, values.shape, (1,), src, out)
cl.enqueue_copy(queue, got, out)
wrong = [
    (label, v, g, w)
    for label, rows, wants in zip(labels, got.tolist(), want, strict=False)
    for v, g, w in zip(values.tolist(), rows, wants, strict=False)
    if g != [w] * 4
]
assert not wrong, wrong[:8]
