"""Source and SPIR-V as they are written for other drivers, where the host API has a part."""

import subprocess

import numpy as np
import pyopencl as cl
import pytest

LANGUAGES = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1", "CLC++", "CLC++2021"]
# For each extension that has functions or types, a statement that uses one.
USES = {
    "cl_ext_float_atomics": "atomic_fetch_add((global atomic_float *)p, 1.f);",
    "cl_intel_bfloat16_conversions": "*p = intel_convert_bfloat16_as_ushort(1.f);",
    "cl_intel_subgroup_buffer_prefetch": "intel_sub_group_block_prefetch_ui(p);",
    "cl_intel_subgroup_local_block_io": "*p = intel_sub_group_block_read(near);",
    "cl_intel_subgroups": "*p = intel_sub_group_shuffle(sub_group_reduce_add(1), 0);",
    "cl_intel_subgroups_char": "*p = intel_sub_group_reduce_max((char)1);",
    "cl_intel_subgroups_long": "*p = intel_sub_group_block_read_ul((global ulong *)p);",
    "cl_intel_subgroups_short": "*p = intel_sub_group_broadcast((short)1, 0);",
    "cl_khr_3d_image_writes": "write_imagef(volume, (int4)0, (float4)0);",
    "cl_khr_async_work_group_copy_fence": "async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);",
    "cl_khr_depth_images": "*p = read_imagef(depth, sampler, (int2)0);",
    "cl_khr_extended_async_copies": "async_work_group_copy_2D2D(near, 0, p, 0, 4, 1, 1, 1, 1, 0);",
    "cl_khr_extended_bit_ops": "*p = bit_reverse(*p);",
    "cl_khr_fp16": "*p = sin((half)*p);",
    "cl_khr_fp64": "*p = sin((double)*p);",
    "cl_khr_int64_base_atomics": "atom_inc((global long *)p);",
    "cl_khr_integer_dot_product": "*p = dot_4x8packed_uu_uint(*p, *p);",
    "cl_khr_kernel_clock": "*p = clock_read_device();",
    "cl_khr_local_int32_extended_atomics": "atom_max(near, 1u);",
    "cl_khr_subgroup_ballot": "*p = sub_group_ballot(1).x;",
    "cl_khr_subgroup_clustered_reduce": "*p = sub_group_clustered_reduce_add(*p, 2);",
    "cl_khr_subgroup_extended_types": "*p = sub_group_broadcast((char2)1, 0).x;",
    "cl_khr_subgroup_non_uniform_arithmetic": "*p = sub_group_non_uniform_reduce_mul(*p);",
    "cl_khr_subgroup_non_uniform_vote": "*p = sub_group_elect();",
    "cl_khr_subgroup_rotate": "*p = sub_group_rotate(*p, 1);",
    "cl_khr_subgroup_shuffle": "*p = sub_group_shuffle(*p, get_sub_group_local_id() ^ 1);",
    "cl_khr_subgroup_shuffle_relative": "*p = sub_group_shuffle_up(*p, 1);",
    "cl_khr_work_group_uniform_arithmetic": "*p = work_group_reduce_mul(*p);",
}
HEAD = """
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
{annotations}
%void = OpTypeVoid
%int = OpTypeInt 32 0
%float = OpTypeFloat 32
%pointer = OpTypePointer CrossWorkgroup %float
{rest}
OpReturn
OpFunctionEnd"""


def from_assembly(context: cl.Context, annotations: str, rest: str) -> cl.Program:
    text = HEAD.format(annotations=annotations, rest=rest).encode()
    module = subprocess.check_output(["spirv-as", "-o", "-", "-"], input=text)
    return cl.Program(context, module).build()


def read(queue: cl.CommandQueue, buffer: cl.Buffer, dtype: type) -> np.ndarray:
    data = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, data, buffer)
    return data


def image_of(context: cl.Context, order: int, kind: int, texels: np.ndarray) -> cl.Image:
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    shape, pitches = texels.shape[1::-1], texels.strides[:1]
    return cl.create_image(context, flags, cl.ImageFormat(order, kind), shape, pitches, texels)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_extension_has_its_pragma_and_its_functions(
    context: cl.Context, language: str
) -> None:
    names = context.devices[0].extensions.split()
    assert set(USES) <= set(names)
    pragmas = "".join(f"#ifdef {n}\n#pragma OPENCL EXTENSION {n} : enable\n#endif\n" for n in names)
    # Only the atomics on floats, which need the types of OpenCL C 2.0, may be absent.
    uses = "".join(
        f"#ifdef {name}\n{use}\n#elif {int('float_atomics' not in name)}\n#error {name}\n#endif\n"
        for name, use in USES.items()
    )
    parameters = """global uint *p, local uint *near, write_only image3d_t volume,
        read_only image2d_depth_t depth, sampler_t sampler"""
    source = f"{pragmas}kernel void k({parameters}) {{\n{uses}}}"
    cl.Program(context, source).build(f"-cl-std={language} -Werror")


def test_the_pragma_of_another_extension_warns(context: cl.Context) -> None:
    with pytest.raises(cl.Error, match="cl_khr_gl_msaa_sharing"):
        source = "#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable\n"
        cl.Program(context, source).build("-Werror")


def test_arguments_have_names_without_the_option(context: cl.Context) -> None:
    program = cl._cl._Program(context, "kernel void k(global int *samples) {}")
    program._build(b"", context.devices)
    assert cl.Kernel(program, "k").get_arg_info(0, cl.kernel_arg_info.NAME) == "samples"


def test_the_device_is_named_after_the_cpu_and_the_driver(context: cl.Context) -> None:
    model = context.devices[0].name.removesuffix(" (ferrocl)")
    with open("/proc/cpuinfo") as cpus:
        assert model != context.devices[0].name and (model in cpus.read() or model.endswith("CPU"))


def test_a_required_number_of_sub_groups_holds_in_a_binary(queue: cl.CommandQueue) -> None:
    context, device = queue.context, queue.device
    built = from_assembly(
        context,
        "OpExecutionMode %k SubgroupsPerWorkgroup 2",
        "%type = OpTypeFunction %void %k = OpFunction %void None %type %entry = OpLabel",
    )
    for program in built, cl.Program(context, [device], built.binaries).build():
        kernel = cl.Kernel(program, "k")
        assert (
            kernel.get_sub_group_info(device, cl.kernel_sub_group_info.COMPILE_NUM_SUB_GROUPS) == 2
        )
        kernel(queue, (64,), None)
        kernel(queue, (40,), (20,))
        with pytest.raises(cl.Error, match="INVALID_WORK_GROUP_SIZE"):
            kernel(queue, (64,), (16,))


def test_a_depth_is_sampled_into_four_components(queue: cl.CommandQueue) -> None:
    program = from_assembly(
        queue.context,
        "",
        """%float2 = OpTypeVector %float 2
        %float4 = OpTypeVector %float 4
        %image = OpTypeImage %void 2D 1 0 0 0 Unknown ReadOnly
        %sampler = OpTypeSampler
        %sampled = OpTypeSampledImage %image
        %to_texel = OpTypePointer CrossWorkgroup %float4
        %type = OpTypeFunction %void %image %to_texel
        %zero = OpConstant %float 0
        %at = OpConstantNull %float2
        %nearest = OpConstantSampler %sampler ClampToEdge 0 Nearest
        %k = OpFunction %void None %type
        %depths = OpFunctionParameter %image
        %out = OpFunctionParameter %to_texel
        %entry = OpLabel
        %both = OpSampledImage %sampled %depths %nearest
        %texel = OpImageSampleExplicitLod %float4 %both %at Lod %zero
        OpStore %out %texel""",
    )
    depth_order, texels = 0x10BD, np.full((4, 4), 0.25, np.float32)
    out = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, 16)
    image = image_of(queue.context, depth_order, cl.channel_type.FLOAT, texels)
    program.k(queue, (1,), None, image, out)
    assert list(read(queue, out, np.float32)) == [0.25, 0, 0, 1]


def test_a_failed_assertion_prints_and_ends_its_work_item(
    queue: cl.CommandQueue, capfd: pytest.CaptureFixture[str]
) -> None:
    parameters = " ".join(
        f"%p{n} = OpFunctionParameter %{ty}"
        for n, ty in enumerate(["text", "text", "int", "text", *["long"] * 6])
    )
    program = from_assembly(
        queue.context,
        'OpDecorate %fail LinkageAttributes "__devicelib_assert_fail" Import',
        f"""%long = OpTypeInt 64 0
        %text = OpTypePointer Generic %int
        %global_int = OpTypePointer CrossWorkgroup %int
        %word = OpConstant %int {int.from_bytes(b"x>1", "little")}
        %line = OpConstant %int 12
        %id = OpConstant %long 3
        %one = OpConstant %float 1
        %string = OpVariable %global_int CrossWorkgroup %word
        %fail_type = OpTypeFunction %void %text %text %int %text {"%long " * 6}
        %type = OpTypeFunction %void %pointer
        %fail = OpFunction %void None %fail_type {parameters} OpFunctionEnd
        %k = OpFunction %void None %type
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        %s = OpPtrCastToGeneric %text %string
        %call = OpFunctionCall %void %fail %s %s %line %s {"%id " * 6}
        OpStore %out %one""",
    )
    out = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, np.float32))
    program.k(queue, (1,), None, out)
    assert read(queue, out, np.float32)[0] == 0
    message = "x>1:12: x>1: global id: [3,3,3], local id: [3,3,3] Assertion `x>1` failed.\n"
    assert capfd.readouterr().out == message


def test_blocks_of_an_image_are_its_bytes(queue: cl.CommandQueue) -> None:
    source = """
    __attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(read_only image2d_t in, write_only image2d_t out, global uint2 *seen) {
        uint2 block = intel_sub_group_block_read2(in, (int2)(-8, 2));
        seen[get_global_id(0)] = block;
        intel_sub_group_block_write_us2(out, (int2)(8, 2), convert_ushort2(block));
    }"""
    texels = np.random.default_rng(1).integers(0, 1 << 32, (3, 5), np.uint32)
    rgba = queue.context, cl.channel_order.RGBA, cl.channel_type.UNORM_INT8
    given, written = image_of(*rgba, texels), image_of(*rgba, np.zeros_like(texels))
    seen = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, 64)
    cl.Program(queue.context, source).build().k(queue, (8,), (8,), given, written, seen)

    row = texels[2, np.clip(np.arange(-2, 6), 0, 4)]
    np.testing.assert_array_equal(read(queue, seen, np.uint32), row.repeat(2))
    got, expected = np.empty((3, 10), np.uint16), np.zeros((3, 10), np.uint16)
    expected[2, 4:] = row[:6]
    cl.enqueue_copy(queue, got, written, origin=(0, 0), region=(5, 3))
    np.testing.assert_array_equal(got, expected)


def test_srgb_is_written_to_the_nearest_code(queue: cl.CommandQueue) -> None:
    source = """kernel void k(global float *linear, write_only image2d_t out) {
        int x = get_global_id(0);
        write_imagef(out, (int2)(x, 0), (float4)(linear[x], 0, 1, linear[x]));
    }"""
    linear = np.append(np.linspace(0, 1, 4000) ** 2, [-1, 2, np.nan]).astype(np.float32)
    texels, srgba = np.zeros((1, linear.size, 4), np.uint8), 0x10C1
    image = image_of(queue.context, srgba, cl.channel_type.UNORM_INT8, texels)
    given = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=linear)
    cl.Program(queue.context, source).build().k(queue, linear.shape, None, given, image)
    cl.enqueue_copy(queue, texels, image, origin=(0, 0), region=(linear.size, 1))

    x = np.nan_to_num(linear.astype(float)).clip(0, 1)
    encoded = np.where(x < 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)
    exact = 255 * np.stack([encoded, 0 * x, 1 + 0 * x, x], 1)
    assert np.abs(texels[0] - exact).max() < 0.502
