"""Julia ends a failed bounds check with a report and OpUnreachable. Work-items that fail the check
set the flag and store nothing, and the others go on."""

import subprocess

import numpy as np
import pyopencl as cl

MODULE = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int64
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "k" %gid
OpDecorate %gid BuiltIn GlobalInvocationId
OpDecorate %gid Constant
%void = OpTypeVoid
%bool = OpTypeBool
%long = OpTypeInt 64 0
%long3 = OpTypeVector %long 3
%in3 = OpTypePointer Input %long3
%ptr = OpTypePointer CrossWorkgroup %long
%one = OpConstant %long 1
%fn = OpTypeFunction %void %ptr %long %ptr
%report_fn = OpTypeFunction %void %ptr
%gid = OpVariable %in3 Input
%report = OpFunction %void DontInline %report_fn
%where = OpFunctionParameter %ptr
%start = OpLabel
OpStore %where %one
OpUnreachable
OpFunctionEnd
%main = OpFunction %void None %fn
%out = OpFunctionParameter %ptr
%length = OpFunctionParameter %long
%flag = OpFunctionParameter %ptr
%entry = OpLabel
%ids = OpLoad %long3 %gid
%i = OpCompositeExtract %long %ids 0
%inside = OpULessThan %bool %i %length
OpBranchConditional %inside %good %bad
%bad = OpLabel
%ignored = OpFunctionCall %void %report %flag
OpUnreachable
%good = OpLabel
%at = OpInBoundsPtrAccessChain %ptr %out %i
OpStore %at %one
OpReturn
OpFunctionEnd
"""
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
assembler = ["spirv-as", "--target-env", "spv1.2", "-o", "-", "-"]
module = subprocess.check_output(assembler, input=MODULE.encode())
kernel = cl.Program(ctx, module).build().k
for length in (256, 100, 0):
    got, flag = np.zeros(256, np.int64), np.zeros(1, np.int64)
    bufs = [cl.Buffer(ctx, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (got, flag)]
    kernel(queue, (256,), (64,), bufs[0], np.int64(length), bufs[1])
    cl.enqueue_copy(queue, got, bufs[0])
    cl.enqueue_copy(queue, flag, bufs[1])
    assert got[:length].all() and not got[length:].any(), f"length {length}: {got.sum()} stores"
    assert flag[0] == (length < 256), f"length {length}: flag is {flag[0]}"
