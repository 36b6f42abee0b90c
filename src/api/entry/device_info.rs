//! `clGetDeviceInfo`.

#![allow(non_upper_case_globals)]

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use ferrocl_abi::signature::SUB_GROUP_SIZES;
use ferrocl_abi::spirv;
use ferrocl_abi::target::Variant;

use super::device::{DOMAINS, device_type, dividing_domains};
use super::mutable_dispatch::UPDATABLE_FIELDS;
use super::platform::platform;
use super::prelude::*;
use super::versions::{self, named, names_and_versions};
use crate::devices::cpu::topology;
use crate::devices::{Partition, features, limits};

// Of `cl_ext_float_atomics`.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

const HALF_FP_CONFIG: cl_device_fp_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
const FP_CONFIG: cl_device_fp_config =
    HALF_FP_CONFIG | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

/// A group of queries, which gives none for a name that is not among them.
type Queries = fn(&Ref<Device>, cl_device_info, Reply) -> Option<Result<()>>;

#[entry_point(clGetDeviceInfo)]
fn get_device_info(
    device: Handle<Device>,
    param_name: cl_device_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    const GROUPS: [Queries; 8] =
        [identity, languages, execution, command_buffers, arithmetic, memory, images, partitioning];
    let device = device.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    let answer = GROUPS.iter().find_map(|queries| queries(&device, param_name, reply));
    answer.unwrap_or_else(|| reply.unknown(param_name))
}

fn identity(device: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    static MODEL: LazyLock<String> = LazyLock::new(|| {
        topology::cpu_info("model name")
            .unwrap_or_else(|| format!("{} CPU", std::env::consts::ARCH))
    });
    static VENDOR: LazyLock<String> = LazyLock::new(|| {
        // Programs would take a GPU from Intel or AMD for one of those makers' real ones.
        let maker = topology::cpu_info("vendor_id").filter(|_| device_type() != CL_DEVICE_TYPE_GPU);
        maker.unwrap_or_else(|| "ferrocl".into())
    });
    let uuid = |text: String| reply.array::<u8>(&blake3::hash(text.as_bytes()).as_bytes()[..16]);
    Some(match name {
        CL_DEVICE_TYPE => reply.value::<cl_device_type>(device_type()),
        CL_DEVICE_PLATFORM => reply.handle(platform()),
        // Applications key their settings by this name, and other drivers give the bare model.
        CL_DEVICE_NAME => reply.string(format!("{} (ferrocl)", *MODEL)),
        CL_DEVICE_VENDOR => reply.string(&*VENDOR),
        CL_DEVICE_VENDOR_ID => reply.value::<cl_uint>(match VENDOR.as_str() {
            "AuthenticAMD" => 0x1022,
            "GenuineIntel" => 0x8086,
            _ if device.selection.target.variant == Variant::Neon => 0x13b5,
            _ => 0,
        }),
        CL_DRIVER_VERSION => reply.string(versions::DRIVER),
        CL_DEVICE_PROFILE => reply.string(versions::profile(device.has_compiler())),
        CL_DEVICE_VERSION => reply.string(versions::opencl()),
        CL_DEVICE_NUMERIC_VERSION => reply.value::<cl_version>(versions::pack(features::OPENCL)),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.string("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE => reply.boolean(true),
        CL_DEVICE_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(device)),
        CL_DEVICE_UUID => {
            uuid(format!("ferrocl {} {:?}", *MODEL, device.origin.as_ref().map(|_| &device.cpus)))
        }
        CL_DRIVER_UUID => uuid(versions::opencl()),
        CL_DEVICE_LUID_VALID => reply.boolean(false),
        CL_DEVICE_LUID => reply.array::<u8>(&[0; 8]),
        CL_DEVICE_NODE_MASK => reply.value::<cl_uint>(0),
        _ => return None,
    })
}

fn languages(device: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let has_compiler = device.has_compiler();
    let extensions = features::extensions(has_compiler);
    let spirv_versions = features::spirv_versions().filter(|_| has_compiler);
    let strings = |list: &[&CStr]| {
        let pointers = list.iter().map(|text| text.as_ptr()).filter(|_| has_compiler);
        reply.array::<*const c_char>(&pointers.collect::<Vec<_>>())
    };
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => reply.boolean(has_compiler),
        CL_DEVICE_EXTENSIONS => reply.string(versions::names(extensions)),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => reply.array(&names_and_versions(extensions)),
        // This query may name only a version that all listed ones before it are compatible with.
        CL_DEVICE_OPENCL_C_VERSION => reply.string("OpenCL C 2.0 ferrocl"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            reply.array(&features::OPENCL_C.map(|version| named("OpenCL C", version)))
        }
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => {
            reply.value::<cl_version>(versions::pack([2, 0, 0]))
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            reply.array(&names_and_versions(features::opencl_c_features()))
        }
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT => {
            reply.value::<cl_version>(versions::pack(features::CXX_FOR_OPENCL))
        }
        CL_DEVICE_IL_VERSION => {
            let names = spirv_versions.map(|[major, minor, _]| format!("SPIR-V_{major}.{minor}"));
            reply.string(names.collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            reply.array(&spirv_versions.map(|version| named("SPIR-V", version)).collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => strings(&spirv::INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS => strings(&spirv::extensions().collect::<Vec<_>>()),
        CL_DEVICE_SPIRV_CAPABILITIES if has_compiler => {
            reply.array::<cl_uint>(&spirv::capabilities().collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_CAPABILITIES => reply.array::<cl_uint>(&[]),
        CL_DEVICE_BUILT_IN_KERNELS => reply.string(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => reply.array::<cl_name_version>(&[]),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            reply.boolean(features::has("__opencl_c_generic_address_space"))
        }
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            reply.boolean(features::has("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => reply.value::<cl_bitfield>(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        _ => return None,
    })
}

fn execution(device: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    static MEGAHERTZ: LazyLock<u32> = LazyLock::new(|| topology::megahertz(0).unwrap_or(0));
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => reply.value::<cl_uint>(device.compute_units as cl_uint),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.value::<cl_uint>(*MEGAHERTZ),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.array::<usize>(&[limits::GROUP_SIZE; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.value::<usize>(limits::GROUP_SIZE),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            reply.value::<usize>(device.selection.target.variant.vector_bits() as usize / 32)
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => reply.boolean(true),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            reply.value::<cl_uint>(limits::GROUP_SIZE as cl_uint / SUB_GROUP_SIZES[0])
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            reply.array::<usize>(&SUB_GROUP_SIZES.map(|it| it as usize))
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => reply.boolean(false),
        CL_DEVICE_MAX_PARAMETER_SIZE => reply.value::<usize>(limits::PARAMETER_BYTES),
        CL_DEVICE_PRINTF_BUFFER_SIZE => reply.value::<usize>(limits::PRINTF_BYTES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.value::<usize>(1),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => reply.boolean(true),
        CL_DEVICE_EXECUTION_CAPABILITIES => {
            reply.value::<cl_device_exec_capabilities>(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL)
        }
        CL_DEVICE_SEMAPHORE_TYPES_KHR => {
            reply.array::<cl_semaphore_type_khr>(&[CL_SEMAPHORE_TYPE_BINARY_KHR])
        }
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            reply.value::<cl_command_queue_properties>(super::queue::PROPERTIES)
        }
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => reply
            .value::<cl_bitfield>(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT),
        CL_DEVICE_PIPE_SUPPORT => reply.boolean(true),
        CL_DEVICE_MAX_PIPE_ARGS => reply.value::<cl_uint>(limits::PIPE_ARGUMENTS),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => reply.value::<cl_uint>(limits::PIPE_RESERVATIONS),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => reply.value::<cl_uint>(limits::PIPE_PACKET_BYTES),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => {
            reply.value::<cl_uint>(limits::DEVICE_QUEUE_BYTES)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => {
            reply.value::<cl_uint>(limits::MAX_DEVICE_QUEUE_BYTES)
        }
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => reply.value::<cl_uint>(limits::DEVICE_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => reply.value::<cl_uint>(limits::DEVICE_EVENTS),
        _ => return None,
    })
}

fn command_buffers(device: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => reply.value::<cl_bitfield>(
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR,
        ),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => reply.value::<cl_bitfield>(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => reply.value::<cl_bitfield>(UPDATABLE_FIELDS),
        // The root device stands for all of its sub-devices.
        CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR => reply.value::<cl_uint>(1),
        CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR => {
            reply.optional_handle(Device::lineage(device).last())
        }
        _ => return None,
    })
}

fn float_atomics(bits: u32) -> cl_bitfield {
    let mut capabilities = 0;
    for (space, shift) in [("global", 0), ("local", 16)] {
        for (bit, operation) in ["load_store", "add", "min_max"].into_iter().enumerate() {
            // Loads and stores of the wider types are core, and have no macro.
            let is_core = bit == 0 && bits > 16;
            let feature = format!("__opencl_c_ext_fp{bits}_{space}_atomic_{operation}");
            capabilities |= u64::from(is_core || features::has(&feature)) << (shift + bit);
        }
    }
    capabilities
}

fn arithmetic(device: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let register = device.selection.target.variant.vector_bits();
    Some(match name {
        // The lanes of a register are work-items, so each work-item sees a scalar machine.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => reply.value::<cl_uint>(1),
        // hashcat makes its vectors of integers this long, and then compiles for ten times as long.
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => {
            reply.value::<cl_uint>(1)
        }
        // Halves are computed as floats.
        CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            reply.value(register / 32)
        }
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => reply.value(register / 64),
        CL_DEVICE_HALF_FP_CONFIG => reply.value::<cl_device_fp_config>(HALF_FP_CONFIG),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            reply.value::<cl_device_fp_config>(FP_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => reply.value::<cl_device_fp_config>(FP_CONFIG),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => {
            reply.value::<cl_device_atomic_capabilities>(ATOMICS)
        }
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            reply.value::<cl_device_atomic_capabilities>(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => reply.value::<cl_bitfield>(float_atomics(16)),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => {
            reply.value::<cl_bitfield>(float_atomics(32))
        }
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            reply.value::<cl_bitfield>(float_atomics(64))
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => reply.value::<cl_bitfield>(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT,
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            reply.array::<cl_bool>(&[CL_FALSE; 6])
        }
        _ => return None,
    })
}

fn memory(device: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    const ALIGNMENT: cl_uint = limits::BUFFER_ALIGNMENT as cl_uint;
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => reply.value::<cl_uint>(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => reply.boolean(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => reply.boolean(false),
        CL_DEVICE_GLOBAL_MEM_SIZE => reply.value::<cl_ulong>(device.memory_bytes()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => reply.value::<cl_ulong>(device.max_allocation_bytes()),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.value::<cl_uint>(ALIGNMENT * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => reply.value::<cl_uint>(ALIGNMENT),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => {
            reply.value::<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE)
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => reply.value::<cl_ulong>(topology::last_cache().0),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => reply.value::<cl_uint>(topology::last_cache().1),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => reply.value::<cl_ulong>(limits::CONSTANT_BYTES),
        CL_DEVICE_MAX_CONSTANT_ARGS => reply.value::<cl_uint>(limits::CONSTANT_ARGUMENTS),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            reply.value::<usize>(limits::GLOBAL_VARIABLE_BYTES)
        }
        CL_DEVICE_LOCAL_MEM_TYPE => reply.value::<cl_device_local_mem_type>(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => reply.value::<cl_ulong>(limits::LOCAL_BYTES),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => reply.value::<cl_uint>(0),
        CL_DEVICE_SVM_CAPABILITIES => reply.value::<cl_device_svm_capabilities>(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            reply.value::<cl_bitfield>(
                CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
            )
        }
        _ => return None,
    })
}

fn images(_: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => reply.boolean(features::has("__opencl_c_images")),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => reply.value::<cl_uint>(limits::IMAGE_ARGUMENTS),
        CL_DEVICE_MAX_SAMPLERS => reply.value::<cl_uint>(limits::SAMPLER_ARGUMENTS),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => {
            reply.value::<usize>(limits::IMAGE_2D_SIDE)
        }
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => reply.value::<usize>(limits::IMAGE_3D_SIDE),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => reply.value::<usize>(limits::IMAGE_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => reply.value::<usize>(limits::IMAGE_LAYERS),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            reply.value::<cl_uint>(1)
        }
        _ => return None,
    })
}

fn partitioning(device: &Ref<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let is_divisible = device.compute_units > 1;
    let domains = || dividing_domains(device).fold(0, |all, (bit, _)| all | bit);
    let origin = device.origin.as_ref();
    Some(match name {
        CL_DEVICE_PARENT_DEVICE => reply.optional_handle(origin.map(|origin| &origin.parent)),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            reply.value::<cl_uint>(if is_divisible { device.compute_units as cl_uint } else { 0 })
        }
        CL_DEVICE_PARTITION_PROPERTIES if is_divisible => {
            let mut schemes = vec![CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS];
            schemes.extend((domains() != 0).then_some(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN));
            reply.array::<cl_device_partition_property>(&schemes)
        }
        CL_DEVICE_PARTITION_PROPERTIES => reply.value::<cl_device_partition_property>(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => {
            reply.value::<cl_device_affinity_domain>(match domains() {
                0 => 0,
                domains => domains | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
            })
        }
        CL_DEVICE_PARTITION_TYPE => {
            let mut list = origin.map_or_else(Vec::new, |origin| describe(&origin.partition));
            list.push(0);
            reply.array::<cl_device_partition_property>(&list)
        }
        _ => return None,
    })
}

fn describe(partition: &Partition) -> Vec<cl_device_partition_property> {
    match partition {
        Partition::Equally(count) => vec![CL_DEVICE_PARTITION_EQUALLY, *count as isize],
        Partition::ByCounts(counts) => std::iter::once(CL_DEVICE_PARTITION_BY_COUNTS)
            .chain(counts.iter().map(|&count| count as isize))
            .chain([CL_DEVICE_PARTITION_BY_COUNTS_LIST_END])
            .collect(),
        Partition::ByDomain(domain) => {
            let bit = DOMAINS.iter().find(|(_, known)| known == domain).map_or(0, |(bit, _)| *bit);
            vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, bit as isize]
        }
    }
}
