//! What the device accepts in SPIR-V modules. The driver reports these tables, and the compiler
//! refuses what is not in them.

use std::ffi::CStr;

use spirv::Capability::{self, *};

/// Versions 1.0 to 1.this are accepted.
pub const NEWEST_MINOR_VERSION: u8 = 6;

/// The extended instruction set that has a meaning.
pub const OPENCL_STD: &CStr = c"OpenCL.std";

/// The extended instruction sets that may be imported. All but [`OPENCL_STD`] only describe.
pub const INSTRUCTION_SETS: [&CStr; 2] = [OPENCL_STD, c"OpenCL.DebugInfo.100"];

/// The capabilities that need no extension in any version that has them.
const CORE: &[Capability] = &[
    Addresses,
    DeviceEnqueue,
    Float16,
    Float16Buffer,
    Float64,
    GenericPointer,
    GroupNonUniform,
    GroupNonUniformArithmetic,
    GroupNonUniformBallot,
    GroupNonUniformClustered,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformVote,
    Groups,
    Image1D,
    ImageBasic,
    ImageBuffer,
    ImageMipmap,
    ImageReadWrite,
    Int8,
    Int16,
    Int64,
    Int64Atomics,
    Kernel,
    Linkage,
    LiteralSampler,
    Pipes,
    Sampled1D,
    SampledBuffer,
    SubgroupDispatch,
    UniformDecoration,
    Vector16,
];

/// Extensions, each with those of its capabilities that the device has.
type Extensions = &'static [(&'static CStr, &'static [Capability])];

const IMPLEMENTED: Extensions = &[
    (c"SPV_EXT_arithmetic_fence", &[ArithmeticFenceEXT]),
    (c"SPV_EXT_relaxed_printf_string_address_space", &[]),
    (c"SPV_EXT_replicated_composites", &[ReplicatedCompositesEXT]),
    (c"SPV_EXT_shader_atomic_float16_add", &[AtomicFloat16AddEXT]),
    (c"SPV_EXT_shader_atomic_float_add", &[AtomicFloat32AddEXT, AtomicFloat64AddEXT]),
    (
        c"SPV_EXT_shader_atomic_float_min_max",
        &[AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT],
    ),
    (c"SPV_INTEL_bfloat16_conversion", &[BFloat16ConversionINTEL]),
    (c"SPV_INTEL_long_composites", &[LongCompositesINTEL]),
    (
        c"SPV_INTEL_subgroups",
        &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL],
    ),
    (c"SPV_KHR_bit_instructions", &[BitInstructions]),
    (
        c"SPV_KHR_integer_dot_product",
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked, DotProductInputAll],
    ),
    (c"SPV_KHR_linkonce_odr", &[]),
    (c"SPV_KHR_no_integer_wrap_decoration", &[]),
    (c"SPV_KHR_shader_clock", &[ShaderClockKHR]),
    (c"SPV_KHR_subgroup_rotate", &[GroupNonUniformRotateKHR]),
    (c"SPV_KHR_uniform_group_instructions", &[GroupUniformArithmeticKHR]),
];

/// These only permit, promise or describe something, so a module is right without them.
const HINTS: Extensions = &[
    (c"SPV_EXT_optnone", &[OptNoneEXT]),
    (c"SPV_INTEL_cache_controls", &[CacheControlsINTEL]),
    (c"SPV_INTEL_debug_module", &[DebugInfoModuleINTEL]),
    (c"SPV_INTEL_fp_fast_math_mode", &[FPFastMathModeINTEL]),
    (c"SPV_INTEL_fpga_loop_controls", &[FPGALoopControlsALTERA]),
    (c"SPV_INTEL_memory_access_aliasing", &[MemoryAccessAliasingINTEL]),
    (c"SPV_INTEL_optnone", &[]),
    (c"SPV_INTEL_runtime_aligned", &[RuntimeAlignedAttributeALTERA]),
    (c"SPV_INTEL_subgroup_buffer_prefetch", &[SubgroupBufferPrefetchINTEL]),
    (c"SPV_INTEL_unstructured_loop_controls", &[UnstructuredLoopControlsINTEL]),
    (c"SPV_KHR_expect_assume", &[ExpectAssumeKHR]),
    (c"SPV_KHR_float_controls2", &[FloatControls2]),
    (c"SPV_KHR_non_semantic_info", &[]),
    (c"SPV_KHR_relaxed_extended_instruction", &[]),
];

/// The extensions that a module may declare.
pub fn extensions() -> impl Iterator<Item = &'static CStr> {
    IMPLEMENTED.iter().chain(HINTS).map(|&(name, _)| name)
}

/// The numbers of the capabilities that a module may declare.
pub fn capabilities() -> impl Iterator<Item = u32> {
    let added = IMPLEMENTED.iter().chain(HINTS).flat_map(|&(_, capabilities)| capabilities);
    CORE.iter().chain(added).map(|&capability| capability as u32)
}
