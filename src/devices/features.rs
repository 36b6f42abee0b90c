//! The one table of what the device supports. Queries and the compiler both read it.

/// Major, minor and patch.
pub type Version = [u32; 3];

/// The version of the platform and of the device.
pub const OPENCL: Version = [3, 1, 0];
/// The versions of OpenCL C that the device lists.
pub const OPENCL_C: [Version; 6] =
    [[1, 0, 0], [1, 1, 0], [1, 2, 0], [2, 0, 0], [3, 0, 0], [3, 1, 0]];
/// What `-cl-std=CLC++` selects. `CLC++2021` works too, but has no number in this form.
pub const CXX_FOR_OPENCL: Version = [1, 0, 0];

/// Who sees a capability.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An extension of the host API alone.
    Host,
    /// An extension that needs the compiler, but is no part of OpenCL C.
    Compiler,
    /// An extension that OpenCL C sees as a macro.
    Language,
    /// An optional feature of OpenCL C.
    Feature,
}

/// An extension, or an optional feature of OpenCL C.
pub struct Capability {
    /// The name in queries, and of the macro if there is one.
    pub name: &'static str,
    /// The revision that the device follows.
    pub version: Version,
    /// Who sees it.
    pub kind: Kind,
}

const fn extension(kind: Kind, name: &'static str, version: Version) -> Capability {
    Capability { name, version, kind }
}

const fn language(name: &'static str) -> Capability {
    extension(Kind::Language, name, [1, 0, 0])
}

const fn feature(name: &'static str) -> Capability {
    Capability { name, version: [3, 0, 0], kind: Kind::Feature }
}

/// All that the device supports. `docs/extensions.md` says why other extensions are left out.
pub const CAPABILITIES: &[Capability] = &[
    extension(Kind::Host, "cl_khr_icd", [1, 0, 0]),
    extension(Kind::Host, "cl_khr_command_buffer", [0, 9, 8]),
    extension(Kind::Host, "cl_khr_command_buffer_multi_device", [0, 9, 2]),
    extension(Kind::Host, "cl_khr_command_buffer_mutable_dispatch", [0, 9, 5]),
    extension(Kind::Host, "cl_khr_create_command_queue", [1, 0, 0]),
    extension(Kind::Host, "cl_khr_device_uuid", [1, 0, 0]),
    extension(Kind::Host, "cl_khr_extended_versioning", [1, 0, 0]),
    extension(Kind::Host, "cl_khr_image2d_from_buffer", [1, 0, 0]),
    extension(Kind::Host, "cl_khr_semaphore", [1, 0, 1]),
    extension(Kind::Host, "cl_khr_suggested_local_work_size", [1, 0, 0]),
    extension(Kind::Host, "cl_ext_buffer_device_address", [1, 0, 2]),
    extension(Kind::Host, "cl_intel_unified_shared_memory", [1, 1, 0]),
    extension(Kind::Compiler, "cl_khr_il_program", [1, 0, 0]),
    extension(Kind::Compiler, "cl_khr_expect_assume", [1, 0, 0]),
    extension(Kind::Compiler, "cl_khr_spirv_queries", [1, 0, 0]),
    extension(Kind::Compiler, "cl_khr_spirv_linkonce_odr", [1, 0, 0]),
    extension(Kind::Compiler, "cl_khr_spirv_no_integer_wrap_decoration", [1, 0, 0]),
    extension(Kind::Compiler, "cl_khr_spirv_extended_debug_info", [1, 0, 0]),
    extension(Kind::Compiler, "cl_ext_cxx_for_opencl", [1, 0, 0]),
    extension(Kind::Compiler, "cl_intel_devicelib_assert", [1, 0, 0]),
    extension(Kind::Compiler, "cl_intel_spirv_subgroups", [1, 0, 0]),
    language("cl_khr_byte_addressable_store"),
    language("cl_khr_global_int32_base_atomics"),
    language("cl_khr_global_int32_extended_atomics"),
    language("cl_khr_local_int32_base_atomics"),
    language("cl_khr_local_int32_extended_atomics"),
    language("cl_khr_int64_base_atomics"),
    language("cl_khr_int64_extended_atomics"),
    language("cl_khr_fp16"),
    language("cl_khr_fp64"),
    language("cl_khr_3d_image_writes"),
    language("cl_khr_async_work_group_copy_fence"),
    language("cl_khr_depth_images"),
    language("cl_khr_extended_async_copies"),
    language("cl_khr_extended_bit_ops"),
    extension(Kind::Language, "cl_khr_integer_dot_product", [2, 0, 0]),
    language("cl_khr_initialize_memory"),
    language("cl_khr_kernel_clock"),
    language("cl_khr_mipmap_image"),
    language("cl_khr_mipmap_image_writes"),
    language("cl_khr_srgb_image_writes"),
    language("cl_khr_subgroup_ballot"),
    language("cl_khr_subgroup_clustered_reduce"),
    language("cl_khr_subgroup_extended_types"),
    language("cl_khr_subgroup_non_uniform_arithmetic"),
    language("cl_khr_subgroup_non_uniform_vote"),
    language("cl_khr_subgroup_rotate"),
    language("cl_khr_subgroup_shuffle"),
    language("cl_khr_subgroup_shuffle_relative"),
    language("cl_khr_work_group_uniform_arithmetic"),
    language("cl_ext_float_atomics"),
    language("cl_intel_bfloat16_conversions"),
    language("cl_intel_required_subgroup_size"),
    language("cl_intel_subgroup_buffer_prefetch"),
    language("cl_intel_subgroup_local_block_io"),
    language("cl_intel_subgroups"),
    language("cl_intel_subgroups_char"),
    language("cl_intel_subgroups_long"),
    language("cl_intel_subgroups_short"),
    feature("__opencl_c_3d_image_writes"),
    feature("__opencl_c_atomic_order_acq_rel"),
    feature("__opencl_c_atomic_order_seq_cst"),
    feature("__opencl_c_atomic_scope_all_devices"),
    feature("__opencl_c_atomic_scope_device"),
    feature("__opencl_c_device_enqueue"),
    feature("__opencl_c_ext_fp16_global_atomic_add"),
    feature("__opencl_c_ext_fp16_global_atomic_load_store"),
    feature("__opencl_c_ext_fp16_global_atomic_min_max"),
    feature("__opencl_c_ext_fp16_local_atomic_add"),
    feature("__opencl_c_ext_fp16_local_atomic_load_store"),
    feature("__opencl_c_ext_fp16_local_atomic_min_max"),
    feature("__opencl_c_ext_fp32_global_atomic_add"),
    feature("__opencl_c_ext_fp32_global_atomic_min_max"),
    feature("__opencl_c_ext_fp32_local_atomic_add"),
    feature("__opencl_c_ext_fp32_local_atomic_min_max"),
    feature("__opencl_c_ext_fp64_global_atomic_add"),
    feature("__opencl_c_ext_fp64_global_atomic_min_max"),
    feature("__opencl_c_ext_fp64_local_atomic_add"),
    feature("__opencl_c_ext_fp64_local_atomic_min_max"),
    feature("__opencl_c_fp64"),
    feature("__opencl_c_generic_address_space"),
    feature("__opencl_c_images"),
    feature("__opencl_c_int64"),
    feature("__opencl_c_integer_dot_product_input_4x8bit"),
    feature("__opencl_c_integer_dot_product_input_4x8bit_packed"),
    feature("__opencl_c_kernel_clock_scope_device"),
    feature("__opencl_c_kernel_clock_scope_sub_group"),
    feature("__opencl_c_kernel_clock_scope_work_group"),
    feature("__opencl_c_pipes"),
    feature("__opencl_c_program_scope_global_variables"),
    feature("__opencl_c_read_write_images"),
    feature("__opencl_c_subgroups"),
    feature("__opencl_c_work_group_collective_functions"),
];

/// The extensions that the device lists.
pub fn extensions(has_compiler: bool) -> impl Iterator<Item = &'static Capability> {
    CAPABILITIES.iter().filter(move |capability| match capability.kind {
        Kind::Host | Kind::Language => true,
        Kind::Compiler => has_compiler,
        Kind::Feature => false,
    })
}

/// The versions of SPIR-V that the compiler reads.
pub fn spirv_versions() -> impl Iterator<Item = Version> {
    (0..=ferrocl_abi::spirv::NEWEST_MINOR_VERSION).map(|minor| [1, minor.into(), 0])
}

/// The optional features of OpenCL C that the device lists.
pub fn opencl_c_features() -> impl Iterator<Item = &'static Capability> {
    CAPABILITIES.iter().filter(|capability| capability.kind == Kind::Feature)
}

/// The macros that the compiler defines.
pub fn language_features() -> Vec<String> {
    let in_language = |it: &&Capability| matches!(it.kind, Kind::Language | Kind::Feature);
    CAPABILITIES.iter().filter(in_language).map(|capability| capability.name.into()).collect()
}

/// Returns true if the device has the extension or feature `name`.
pub fn has(name: &str) -> bool {
    CAPABILITIES.iter().any(|capability| capability.name == name)
}
