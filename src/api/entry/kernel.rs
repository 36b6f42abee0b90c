//! Kernel objects: creating them, and setting their arguments.

use std::ffi::c_char;

use ferrocl_abi::signature::{Argument, ArgumentKind, ImageAccess};

use super::prelude::*;
use super::program::with_executable;
use crate::api::ffi::handle::Kind;
use crate::runtime::objects::kernel::{KernelError, Value};
use crate::runtime::objects::program::Executable;
use crate::runtime::{Kernel, Program};

impl Kind for Kernel {
    const NAME: &str = "kernel";
    const INVALID: cl_int = CL_INVALID_KERNEL;

    fn context(kernel: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&kernel.program.context)
    }
}

impl From<KernelError> for Error {
    fn from(error: KernelError) -> Self {
        let code = match error {
            KernelError::NoExecutable => CL_INVALID_PROGRAM_EXECUTABLE,
            KernelError::NoSuchKernel(_) => CL_INVALID_KERNEL_NAME,
            KernelError::Differs(_) => CL_INVALID_KERNEL_DEFINITION,
        };
        Self::new(code, error)
    }
}

#[entry_point(clCreateKernel)]
fn create_kernel(program: Handle<Program>, kernel_name: In<c_char>) -> Result<Ref<Kernel>> {
    let program = program.get()?;
    let name =
        kernel_name.string().ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is NULL"))?;
    Ok(Kernel::new(&program, &name.to_string_lossy())?)
}

#[entry_point(clCreateKernelsInProgram)]
fn create_kernels_in_program(
    program: Handle<Program>,
    num_kernels: cl_uint,
    #[length(num_kernels)] kernels: OutSlice<Handle<Kernel>>,
    num_kernels_ret: Out<cl_uint>,
) -> Result<()> {
    let program = program.get()?;
    // A kernel that differs between devices is left out.
    let names = with_executable(&program, Executable::names)?;
    let made: Vec<_> = names.iter().filter_map(|name| Kernel::new(&program, name).ok()).collect();
    let count = made.len() as cl_uint;
    if !kernels.is_null() {
        ensure!(
            num_kernels >= count,
            CL_INVALID_VALUE,
            "num_kernels is {num_kernels}, the program has {count}"
        );
        kernels.write(&made.into_iter().map(Handle::give).collect::<Vec<_>>());
    }
    num_kernels_ret.write(count);
    Ok(())
}

#[entry_point(clCloneKernel)]
fn clone_kernel(source_kernel: Handle<Kernel>) -> Result<Ref<Kernel>> {
    Ok(source_kernel.get()?.duplicate())
}

#[entry_point(clRetainKernel)]
fn retain_kernel(kernel: Handle<Kernel>) -> Result<()> {
    kernel.retain()
}

#[entry_point(clReleaseKernel)]
fn release_kernel(kernel: Handle<Kernel>) -> Result<()> {
    kernel.release()
}

pub fn argument(kernel: &Kernel, index: cl_uint) -> Result<&Argument> {
    let signature = kernel.signature();
    signature.arguments.get(index as usize).ok_or_else(|| {
        let (name, count) = (&signature.name, signature.arguments.len());
        error!(CL_INVALID_ARG_INDEX, "kernel `{name}` has {count} arguments, so none at {index}")
    })
}

/// Sets an argument through `set`, and names it in any error.
#[inline]
fn set_argument(
    kernel: &Kernel,
    index: cl_uint,
    set: impl FnOnce(&Kernel, &Argument) -> Result<()>,
) -> Result<()> {
    let argument = argument(kernel, index)?;
    set(kernel, argument).map_err(|Error { code, sentence }| {
        let (kernel, name) = (&kernel.signature().name, &argument.name);
        error!(code, "kernel `{kernel}`, argument {index} (`{name}`): {sentence}")
    })
}

#[entry_point(clSetKernelArg)]
fn set_kernel_arg(
    kernel: Handle<Kernel>,
    arg_index: cl_uint,
    arg_size: usize,
    #[length(arg_size)] arg_value: InSlice<u8>,
) -> Result<()> {
    set_value_argument(&*kernel.get()?, arg_index, arg_value)
}

#[inline]
pub fn set_value_argument(
    kernel: &Kernel,
    arg_index: cl_uint,
    arg_value: InSlice<u8>,
) -> Result<()> {
    let arg_size = arg_value.count();
    set_argument(kernel, arg_index, |kernel, argument| {
        let Argument { kind, size, type_name, .. } = argument;
        ensure!(
            *kind == ArgumentKind::Local || arg_size == *size as usize,
            CL_INVALID_ARG_SIZE,
            "arg_size is {arg_size}, and a `{type_name}` takes {size} bytes"
        );
        let set = |value| kernel.set(arg_index as usize, value);
        match kind {
            ArgumentKind::Value => {
                let bytes = arg_value.get();
                set(Value::Bytes(bytes.ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "it is NULL"))?));
            }
            ArgumentKind::Local => {
                ensure!(arg_value.is_null(), CL_INVALID_ARG_VALUE, "local memory takes no value");
                set(Value::LocalBytes(arg_size as u64));
            }
            ArgumentKind::Sampler => {
                // SAFETY: the value of a sampler argument is a handle.
                let handle = unsafe { arg_value.read_as() }.unwrap_or(Handle::<Sampler>::NULL);
                let sampler = handle.get()?;
                check_context(&kernel.program.context, &sampler.context, "the sampler")?;
                set(Value::Sampler(sampler.bits()));
            }
            ArgumentKind::Queue => {
                // SAFETY: the value of a queue argument is a handle.
                let handle = unsafe { arg_value.read_as() }.unwrap_or(Handle::<Queue>::NULL);
                let queue = super::queue::device_queue(handle, CL_INVALID_DEVICE_QUEUE)?;
                let is_own = queue.context == kernel.program.context;
                ensure!(is_own, CL_INVALID_DEVICE_QUEUE, "the queue belongs to another context");
                kernel.set(arg_index as usize, Value::Bytes(&handle.address().to_ne_bytes()));
            }
            ArgumentKind::Global
            | ArgumentKind::Constant
            | ArgumentKind::Image(..)
            | ArgumentKind::Pipe { .. } => {
                // SAFETY: the value of a buffer, image or pipe argument is a handle.
                let handle = unsafe { arg_value.read_as() }.unwrap_or(Handle::<Memory>::NULL);
                if handle.is_null() && matches!(kind, ArgumentKind::Global | ArgumentKind::Constant)
                {
                    set(Value::Address(0));
                } else {
                    let memory = handle.get()?;
                    check_context(&kernel.program.context, &memory.context, "the object")?;
                    check_memory(argument, &memory)?;
                    kernel.set(arg_index as usize, Value::Memory(&memory));
                }
            }
        }
        Ok(())
    })
}

fn check_memory(argument: &Argument, memory: &Memory) -> Result<()> {
    let is_pipe = matches!(argument.kind, ArgumentKind::Pipe { .. });
    let article = if is_pipe { "no" } else { "a" };
    ensure!(
        memory.pipe().is_some() == is_pipe,
        CL_INVALID_MEM_OBJECT,
        "the object is {article} pipe"
    );
    let (wanted, access) = match argument.kind {
        ArgumentKind::Image(kind, access) => (Some(kind), Some(access)),
        _ => (None, None),
    };
    let is_of_kind = memory.image.as_ref().map(|image| image.kind) == wanted;
    ensure!(is_of_kind, CL_INVALID_MEM_OBJECT, "the object is no `{}`", argument.type_name);
    let allowed = memory.usage.kernel;
    let reads_in_vain = access == Some(ImageAccess::ReadOnly) && !allowed.read;
    ensure!(!reads_in_vain, CL_INVALID_ARG_VALUE, "the image is CL_MEM_WRITE_ONLY");
    let writes_in_vain = access == Some(ImageAccess::WriteOnly) && !allowed.write;
    ensure!(!writes_in_vain, CL_INVALID_ARG_VALUE, "the image is CL_MEM_READ_ONLY");
    Ok(())
}

/// Sets a pointer argument. `code` is for an argument of another kind.
fn set_address(kernel: &Kernel, index: cl_uint, address: usize, code: cl_int) -> Result<()> {
    set_argument(kernel, index, |kernel, argument| {
        let takes_it = matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant);
        ensure!(takes_it, code, "it is no global or constant pointer");
        kernel.set(index as usize, Value::Address(address));
        Ok(())
    })
}

#[entry_point(clSetKernelArgSVMPointer, clSetKernelArgMemPointerINTEL)]
fn set_kernel_arg_svm_pointer(
    kernel: Handle<Kernel>,
    arg_index: cl_uint,
    arg_value: Address,
) -> Result<()> {
    set_svm_argument(&*kernel.get()?, arg_index, arg_value.0)
}

pub fn set_svm_argument(kernel: &Kernel, index: cl_uint, address: usize) -> Result<()> {
    set_address(kernel, index, address, CL_INVALID_ARG_VALUE)
}

#[entry_point(clSetKernelArgDevicePointerEXT)]
fn set_kernel_arg_device_pointer(
    kernel: Handle<Kernel>,
    arg_index: cl_uint,
    arg_value: u64,
) -> Result<()> {
    set_address(&*kernel.get()?, arg_index, arg_value as usize, CL_INVALID_ARG_INDEX)
}

/// Kernels can reach all memory anyway, so this only tells the optimizer what not to assume.
#[entry_point(clSetKernelExecInfo)]
fn set_kernel_exec_info(
    kernel: Handle<Kernel>,
    param_name: cl_kernel_exec_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: InSlice<u8>,
) -> Result<()> {
    set_exec_info(&*kernel.get()?, param_name, param_value)
}

pub fn set_exec_info(
    kernel: &Kernel,
    param_name: cl_kernel_exec_info,
    param_value: InSlice<u8>,
) -> Result<()> {
    let param_value_size = param_value.count();
    let is_of_size = match param_name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS
        | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
        | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            param_value_size.is_multiple_of(size_of::<usize>())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            param_value_size == size_of::<cl_bool>()
        }
        _ => bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a setting of this call"),
    };
    let Some(value) = param_value.get().or((param_value_size == 0).then_some(&[])) else {
        bail!(CL_INVALID_VALUE, "param_value is NULL");
    };
    ensure!(is_of_size, CL_INVALID_VALUE, "param_value_size is {param_value_size}");
    if value.iter().any(|&byte| byte != 0) {
        kernel.note_indirect_access();
    }
    Ok(())
}
