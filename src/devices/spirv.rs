//! What the device accepts in SPIR-V modules, as it follows from the table of features.

use std::ffi::CStr;

use super::features;

pub const INSTRUCTION_SETS: [&CStr; 1] = [c"OpenCL.std"];

/// The feature that brings them, with SPIR-V extensions and the numbers of capabilities.
const SUPPORT: &[(Option<&str>, &[&CStr], &[u32])] = &[
    // Addresses, Linkage, Kernel, Vector16, Float16Buffer, Int16, Int8
    (None, &[], &[4, 5, 6, 7, 8, 22, 39]),
    (Some("__opencl_c_int64"), &[], &[11]),
    // ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer
    (Some("__opencl_c_images"), &[], &[13, 20, 43, 44, 46, 47]),
    (Some("__opencl_c_read_write_images"), &[], &[14]),
    (Some("__opencl_c_generic_address_space"), &[], &[38]),
    // Groups, SubgroupDispatch
    (Some("__opencl_c_subgroups"), &[], &[18, 58]),
    (Some("cl_khr_fp16"), &[], &[9]),
    (Some("cl_khr_fp64"), &[], &[10]),
    (Some("cl_khr_int64_base_atomics"), &[], &[12]),
    (Some("cl_khr_extended_bit_ops"), &[c"SPV_KHR_bit_instructions"], &[6025]),
    // DotProductInput4x8Bit, DotProductInput4x8BitPacked, DotProduct
    (Some("cl_khr_integer_dot_product"), &[c"SPV_KHR_integer_dot_product"], &[6017, 6018, 6019]),
    (Some("cl_khr_kernel_clock"), &[c"SPV_KHR_shader_clock"], &[5055]),
    (Some("cl_khr_expect_assume"), &[c"SPV_KHR_expect_assume"], &[5629]),
    (Some("cl_khr_spirv_linkonce_odr"), &[c"SPV_KHR_linkonce_odr"], &[]),
    (
        Some("cl_khr_spirv_no_integer_wrap_decoration"),
        &[c"SPV_KHR_no_integer_wrap_decoration"],
        &[],
    ),
    // GroupNonUniform, GroupNonUniformVote
    (Some("cl_khr_subgroup_non_uniform_vote"), &[], &[61, 62]),
    (Some("cl_khr_subgroup_non_uniform_arithmetic"), &[], &[63]),
    (Some("cl_khr_subgroup_ballot"), &[], &[64]),
    (Some("cl_khr_subgroup_shuffle"), &[], &[65]),
    (Some("cl_khr_subgroup_shuffle_relative"), &[], &[66]),
    (Some("cl_khr_subgroup_clustered_reduce"), &[], &[67]),
    (Some("cl_khr_subgroup_rotate"), &[c"SPV_KHR_subgroup_rotate"], &[6026]),
    (
        Some("cl_ext_float_atomics"),
        &[c"SPV_EXT_shader_atomic_float_add", c"SPV_EXT_shader_atomic_float_min_max"],
        &[],
    ),
    (
        Some("__opencl_c_ext_fp16_global_atomic_add"),
        &[c"SPV_EXT_shader_atomic_float16_add"],
        &[6095],
    ),
    (Some("__opencl_c_ext_fp32_global_atomic_add"), &[], &[6033]),
    (Some("__opencl_c_ext_fp64_global_atomic_add"), &[], &[6034]),
    (Some("__opencl_c_ext_fp16_global_atomic_min_max"), &[], &[5616]),
    (Some("__opencl_c_ext_fp32_global_atomic_min_max"), &[], &[5612]),
    (Some("__opencl_c_ext_fp64_global_atomic_min_max"), &[], &[5613]),
];

fn supported() -> impl Iterator<Item = (&'static [&'static CStr], &'static [u32])> {
    let rows = SUPPORT.iter().filter(|(feature, ..)| feature.is_none_or(features::has));
    rows.map(|&(_, extensions, capabilities)| (extensions, capabilities))
}

pub fn extensions() -> Vec<&'static CStr> {
    supported().flat_map(|(extensions, _)| extensions).copied().collect()
}

pub fn capabilities() -> Vec<u32> {
    supported().flat_map(|(_, capabilities)| capabilities).copied().collect()
}
