//! Queries about kernels.

use ferrocl_abi::signature::{ArgumentKind, ImageAccess, KernelSignature};

use super::kernel::argument;
use super::prelude::*;
use crate::runtime::Kernel;
use crate::runtime::objects::kernel::{group_size_limit, preferred_multiple};

/// A null device stands for the only one.
fn signature_on(kernel: &Kernel, device: Handle<Device>) -> Result<&KernelSignature> {
    if device.is_null() {
        let count = kernel.program.devices.len();
        ensure!(count == 1, CL_INVALID_DEVICE, "device is NULL, and the program has {count}");
        return Ok(kernel.signature());
    }
    let code = kernel.code_for(&*device.get()?);
    Ok(code
        .ok_or_else(|| error!(CL_INVALID_DEVICE, "the kernel is not built for {device:?}"))?
        .signature())
}

#[entry_point(clGetKernelInfo)]
fn get_kernel_info(
    kernel: Handle<Kernel>,
    param_name: cl_kernel_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let kernel = kernel.get()?;
    let signature = kernel.signature();
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_KERNEL_FUNCTION_NAME => reply.string(&signature.name),
        CL_KERNEL_NUM_ARGS => reply.value::<cl_uint>(signature.arguments.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(&kernel)),
        CL_KERNEL_CONTEXT => reply.handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => reply.handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES => reply.string(&signature.attributes),
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clGetKernelArgInfo)]
fn get_kernel_arg_info(
    kernel: Handle<Kernel>,
    arg_index: cl_uint,
    param_name: cl_kernel_arg_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let kernel = kernel.get()?;
    let argument = argument(&kernel, arg_index)?;
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => {
            reply.value::<cl_kernel_arg_address_qualifier>(match argument.kind {
                ArgumentKind::Global | ArgumentKind::Image(..) | ArgumentKind::Pipe { .. } => {
                    CL_KERNEL_ARG_ADDRESS_GLOBAL
                }
                ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                ArgumentKind::Value | ArgumentKind::Sampler | ArgumentKind::Queue => {
                    CL_KERNEL_ARG_ADDRESS_PRIVATE
                }
            })
        }
        CL_KERNEL_ARG_ACCESS_QUALIFIER => {
            reply.value::<cl_kernel_arg_access_qualifier>(match argument.kind {
                ArgumentKind::Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ArgumentKind::Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                ArgumentKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                ArgumentKind::Pipe { writes: false } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ArgumentKind::Pipe { writes: true } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            })
        }
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            // opencl-sys gives this type 32 bits, and the headers 64.
            let bit = |is_set: bool, bit| if is_set { cl_bitfield::from(bit) } else { 0 };
            reply.value::<cl_bitfield>(
                bit(argument.is_const, CL_KERNEL_ARG_TYPE_CONST)
                    | bit(argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                    | bit(argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE)
                    | bit(
                        matches!(argument.kind, ArgumentKind::Pipe { .. }),
                        CL_KERNEL_ARG_TYPE_PIPE,
                    ),
            )
        }
        CL_KERNEL_ARG_TYPE_NAME => reply.string(&argument.type_name),
        CL_KERNEL_ARG_NAME => reply.string(&argument.name),
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clGetKernelWorkGroupInfo)]
fn get_kernel_work_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    param_name: cl_kernel_work_group_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let kernel = kernel.get()?;
    let signature = signature_on(&kernel, device)?;
    let limit = group_size_limit(signature);
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_KERNEL_WORK_GROUP_SIZE => reply.value::<usize>(limit as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => reply.value::<[usize; 3]>(
            signature.required_group_size.unwrap_or_default().map(|size| size as usize),
        ),
        CL_KERNEL_LOCAL_MEM_SIZE => reply.value::<cl_ulong>(kernel.local_bytes(signature)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            reply.value::<usize>(preferred_multiple(signature) as usize)
        }
        CL_KERNEL_PRIVATE_MEM_SIZE => reply.value::<cl_ulong>(signature.private_bytes),
        // Private memory is not told apart from registers before the code is generated.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => reply.value::<cl_ulong>(0),
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clGetKernelSubGroupInfo, clGetKernelSubGroupInfoKHR)]
fn get_kernel_sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    param_name: cl_kernel_sub_group_info,
    input_value_size: usize,
    #[length(input_value_size)] input_value: InSlice<u8>,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    const WORD: usize = size_of::<usize>();
    let kernel = kernel.get()?;
    let signature = signature_on(&kernel, device)?;
    let (width, limit) =
        (signature.sub_group_size() as usize, group_size_limit(signature) as usize);
    let required_count = signature.required_sub_group_count.map(|count| count as usize);
    let input_product = |most_words: usize| {
        let words = input_value_size / WORD;
        let is_valid = input_value_size.is_multiple_of(WORD) && (1..=most_words).contains(&words);
        let Some(sizes) = input_value.get().filter(|_| is_valid) else {
            bail!(CL_INVALID_VALUE, "input_value is {input_value:?}, of {input_value_size} bytes");
        };
        Ok(sizes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(usize::from_ne_bytes)
            .fold(1, usize::saturating_mul))
    };
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
            input_product(3)?;
            reply.value::<usize>(width)
        }
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
            reply.value::<usize>(input_product(3)?.div_ceil(width))
        }
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = input_product(1)?;
            let (items, is_allowed) =
                (count.saturating_mul(width), required_count.unwrap_or(count) == count);
            let size =
                if is_allowed && (1..=limit).contains(&items) { [items, 1, 1] } else { [0; 3] };
            let words =
                if param_value.is_null() { 3 } else { (param_value_size / WORD).clamp(1, 3) };
            reply.array::<usize>(&size[..words])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => reply.value::<usize>(limit.div_ceil(width)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => reply.value::<usize>(required_count.unwrap_or(0)),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            reply.value::<usize>(signature.required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => reply.unknown(param_name),
    }
}
