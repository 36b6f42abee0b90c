"""Launches kernels with every kind of argument. `variety.py NAME...` runs those functions."""

import contextlib
import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
RAMP = np.arange(256, dtype=np.float32)


def put(array: np.ndarray) -> cl.Buffer:
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


def build(source: str, *options: str) -> cl.Program:
    return cl.Program(context, source).build(list(options))


def steps() -> None:
    source = """
    kernel void scale(global float *out, global const float *in, float factor) {
        out[get_global_id(0)] = in[get_global_id(0)] * factor + BIAS;
    }
    kernel void negate(global float *p) { p[get_global_id(0)] *= -1; }
    kernel void unused(global int *p) { p[get_global_id(0)] = 1; }"""
    program = build(source, "-DBIAS=1")
    scale, ramp, out = program.scale, put(RAMP), put(RAMP * 0)
    for factor in (2, 3, 4):
        scale(queue, (256,), (64,), out, ramp, np.float32(factor))
    program.negate(queue, (256,), None, out)
    result = np.empty_like(RAMP)
    cl.enqueue_copy(queue, result, out)
    print(result[10])


def mistakes() -> None:
    with contextlib.suppress(cl.Error):
        build("kernel void broken() { missing(); }")
    with contextlib.suppress(cl.Error):
        build("kernel void odd(global int *p) {}").odd(queue, (10,), (3,), put(RAMP))


def views() -> None:
    source = """
    typedef struct { int shift; float scale; } Settings;
    kernel void views(global float *whole, global float *part, global float *again,
                      global int *none, local float *shared, Settings settings) {
        int g = get_global_id(0), l = get_local_id(0);
        shared[l] = part[g] = g * settings.scale + settings.shift + (none == 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        whole[g] = again[128 + g] + shared[7 - l];
    }"""
    whole, settings = put(RAMP), np.array((3, 0.5), [("shift", "i4"), ("scale", "f4")])
    arguments = whole, whole.get_sub_region(512, 256), whole, None, cl.LocalMemory(32), settings
    build(source).views(queue, (32,), (8,), *arguments, global_offset=(8,))


def images() -> None:
    source = """
    kernel void images(read_only image2d_t in, sampler_t sampler, write_only image2d_array_t out,
                       read_only image1d_buffer_t line) {
        int x = get_global_id(0), y = get_global_id(1);
        float4 colour = read_imagef(in, sampler, (float2)(x, y) / 4 + 0.0625f);
        write_imagef(out, (int4)(x, y, 1, 0), colour + read_imagef(line, x));
    }"""
    pixels, copy = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT), cl.mem_flags
    flags = copy.READ_WRITE | copy.COPY_HOST_PTR
    padded = cl.create_image(context, copy.USE_HOST_PTR, pixels, (7, 8), (128,), RAMP)
    layers = cl.create_image(context, flags, pixels, (8, 4, 2), hostbuf=RAMP, is_array=True)
    line = cl.create_image(context, copy.READ_ONLY, pixels, (64,), buffer=put(RAMP))
    sampler = cl.Sampler(context, True, cl.addressing_mode.REPEAT, cl.filter_mode.NEAREST)
    build(source).images(queue, (8, 4), None, padded, sampler, layers, line).wait()


def headers() -> None:
    Path("my headers/inner").mkdir(parents=True)
    Path("my headers/inner/first.h").write_text('#include "../second.h"\n')
    Path("my headers/second.h").write_text("#define SECOND 20\n")
    Path("my headers/third.h").write_text("#define THIRD 300\n")
    source = f"""#include <first.h>
    #include "{Path("my headers/third.h").absolute()}"
    kernel void headers(global float *p) {{ p[get_global_id(0)] = SUM + SECOND + THIRD; }}"""
    program = build(source, '-I "my headers/inner"', '-D SUM="1 + 2"')
    program.headers(queue, (256,), None, put(RAMP)).wait()
    shutil.rmtree("my headers")


def one_folder() -> None:
    Path("only").mkdir()
    Path("only/k.h").write_text("#define K 3\n")
    source = '#include "k.h"\nkernel void one_folder(global float *p) { p[0] = K; }'
    build(source, "-I only").one_folder(queue, (1,), None, put(RAMP)).wait()
    shutil.rmtree("only")


def linked() -> None:
    header = [("twice.h", cl.Program(context, "float twice(float);"))]
    sources = [
        "float twice(float x) { return 2 * x; }",
        '#include "twice.h"\nkernel void linked(global float *p) { p[1] = twice(p[7]); }',
    ]
    units = [cl.Program(context, source).compile(headers=header) for source in sources]
    cl.link_program(context, units).linked(queue, (1,), None, put(RAMP))


def shared() -> None:
    numbers = cl.fsvm_empty(context, 64, np.int32)
    numbers[:] = range(64)
    source = "kernel void shared(global int *a, global int *b) { a[0] = b[-1] + b[1]; }"
    build(source).shared(queue, (1,), None, cl.SVM(numbers), cl.SVM(numbers[5:])).wait()


def awkward() -> None:
    source = """/* $(shell touch injected) ??/ " \xe9 */
    kernel void awk$ward(global char *caf\xe9) {
        constant char *text = TEXT;
        for (int i = 0; text[i]; i++) caf\xe9[i] = text[i];
    }"""
    option = r'-DTEXT="\"*/ $(shell touch injected) `touch injected` %s ?\\? \\n\""'
    cl.Kernel(build(source, option), "awk$ward")(queue, (1,), None, put(RAMP))


def spirv() -> None:
    """Has a SYCL kernel's name, and a specialization constant."""
    text = """OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %kernel "_ZTS4FillIiE"
    OpDecorate %value SpecId 1
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %value = OpSpecConstant %int 5
    %pointer = OpTypePointer CrossWorkgroup %int
    %type = OpTypeFunction %void %pointer
    %kernel = OpFunction %void None %type
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    OpStore %out %value
    OpReturn
    OpFunctionEnd"""
    assemble = ["spirv-as", "--target-env", "spv1.2", "-", "-o", "-"]
    program = cl.Program(context, subprocess.check_output(assemble, input=text.encode()))
    program._get_prg().set_specialization_constant(1, np.int32(77))
    cl.Kernel(program.build(), "_ZTS4FillIiE")(queue, (1,), None, put(RAMP)).wait()


def binary() -> None:
    Path("made.cl").write_text("kernel void made(global float *p) { p[3] = 42; }")
    ferrocl = Path(os.environ["OCL_ICD_VENDORS"]).with_name("ferrocl")
    subprocess.run([ferrocl, "compile", "made.cl", "-o", "made.bin"], check=True)
    program = cl.Program(context, context.devices, [Path("made.bin").read_bytes()])
    program.build().made(queue, (1,), None, put(RAMP)).wait()


def namesakes() -> None:
    for value in (-100, 100):
        source = "kernel void twin(global int *p) { p[1] = VALUE; }"
        build(source, f"-DVALUE={value}").twin(queue, (1,), None, put(RAMP)).wait()


def large() -> None:
    kernel = build("kernel void count(global int *p) { p[0]++; }").count
    buffer, result = put(np.zeros(100_000, np.int32)), np.zeros(1, np.int32)
    for _ in range(5):
        kernel(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, result, buffer)
    print(result[0])


def interrupted() -> None:
    """Ends while its kernel runs."""
    flag = np.zeros(1, np.int32)
    source = "kernel void endless(volatile global int *p) { *p = 1; while (*p) {} }"
    buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=flag)
    build(source).endless(queue, (1,), None, buffer)
    queue.flush()
    while not flag[0]:
        os.sched_yield()
    ctypes.CDLL(None)._exit(3)


for name in sys.argv[1:]:
    globals()[name]()
queue.finish()
