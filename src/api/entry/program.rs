//! Program objects: creating them, and asking about them.

use std::ffi::c_char;

use ferrocl_abi::binary::Binary;

use super::prelude::*;
use crate::api::ffi::handle::Kind;
use crate::api::ffi::pointers::Counted;
use crate::runtime::Program;
use crate::runtime::objects::program::{
    Build, Executable, Origin, Product, ProductKind, Status, spirv,
};
use crate::sync::lock;

pub type ProgramCallback = Option<unsafe extern "C" fn(Handle<Program>, Address)>;

impl Kind for Program {
    const NAME: &str = "program";
    const INVALID: cl_int = CL_INVALID_PROGRAM;

    fn context(program: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&program.context)
    }
}

/// The devices of a list, each of which must be one of `among` or a part of one. Empty for no list.
pub fn listed_devices(
    device_list: InSlice<Handle<Device>>,
    among: &[Ref<Device>],
) -> Result<Vec<Ref<Device>>> {
    let check = |handle: &Handle<Device>| {
        let device = handle.get()?.clone();
        let is_known = Device::lineage(&device).any(|whole| among.contains(whole));
        ensure!(is_known, CL_INVALID_DEVICE, "device {handle:?} is not of this context or program");
        Ok(device)
    };
    device_list.optional("device_list", CL_INVALID_VALUE)?.iter().map(check).collect()
}

#[entry_point(clCreateProgramWithSource)]
fn create_program_with_source(
    context: Handle<Context>,
    count: cl_uint,
    #[length(count)] strings: InSlice<In<u8>>,
    #[length(count)] lengths: InSlice<usize>,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    let mut source = Vec::new();
    for (index, string) in strings.required("strings")?.iter().enumerate() {
        let (terminated, counted);
        let text = match lengths.read_at(index) {
            None | Some(0) => {
                // SAFETY: a string without a length has a terminator.
                terminated = unsafe { string.as_text() };
                terminated.string().map(|text| text.to_bytes())
            }
            Some(length) => {
                // SAFETY: the string has as many bytes as `lengths` says.
                counted = unsafe { string.as_slice_of(length) };
                counted.get()
            }
        };
        let text = text.ok_or_else(|| error!(CL_INVALID_VALUE, "strings[{index}] is NULL"))?;
        // Many programs count the terminator in the length.
        let length = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        source.extend(&text[..length]);
    }
    Ok(Program::new(context.clone(), context.devices.clone(), Origin::Source(source)))
}

#[entry_point(clCreateProgramWithIL, clCreateProgramWithILKHR)]
fn create_program_with_il(
    context: Handle<Context>,
    #[length(length)] il: InSlice<u8>,
    length: usize,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    let has_compiler = context.devices.iter().any(|device| device.has_compiler());
    ensure!(has_compiler, CL_INVALID_OPERATION, "SPIR-V needs ferrocl-compiler");
    let module = il.get().ok_or_else(|| error!(CL_INVALID_VALUE, "il is NULL"))?;
    ensure!(
        spirv::specialization_constants(module).is_some(),
        CL_INVALID_VALUE,
        "these {length} bytes are not a SPIR-V header followed by whole instructions"
    );
    let origin = Origin::Spirv { module: module.into(), constants: Default::default() };
    Ok(Program::new(context.clone(), context.devices.clone(), origin))
}

#[entry_point(clCreateProgramWithBinary)]
fn create_program_with_binary(
    context: Handle<Context>,
    num_devices: cl_uint,
    #[length(num_devices)] device_list: InSlice<Handle<Device>>,
    #[length(num_devices)] lengths: InSlice<usize>,
    #[length(num_devices)] binaries: InSlice<In<u8>>,
    #[length(num_devices)] binary_status: OutSlice<cl_int>,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    let devices = listed_devices(device_list, &context.devices)?;
    ensure!(!devices.is_empty(), CL_INVALID_VALUE, "device_list is NULL");
    let load = |(index, device): (usize, &Ref<Device>)| {
        let length = lengths.read_at(index).filter(|&length| length > 0);
        // SAFETY: the binary has as many bytes as `lengths` says.
        let bytes = binaries.read_at(index).zip(length).map(|(it, n)| unsafe { it.as_slice_of(n) });
        let Some(bytes) = bytes.as_ref().and_then(InSlice::get) else {
            bail!(CL_INVALID_VALUE, "binary {index} is NULL or empty");
        };
        let binary = Binary::decode(bytes)
            .map_err(|error| error!(CL_INVALID_BINARY, "binary {index}: {error}"))?;
        Ok(Product::from_binary(binary, bytes, &context, device))
    };
    let products: Vec<Result<_>> = devices.iter().enumerate().map(load).collect();
    let status = |product: &Result<_>| product.as_ref().map_or_else(|it| it.code, |_| CL_SUCCESS);
    binary_status.write(&products.iter().map(status).collect::<Vec<_>>());
    let products = products.into_iter().collect::<Result<_>>()?;
    Ok(Program::from_binaries(context.clone(), devices, products))
}

#[entry_point(clCreateProgramWithBuiltInKernels)]
fn create_program_with_built_in_kernels(
    context: Handle<Context>,
    num_devices: cl_uint,
    #[length(num_devices)] device_list: InSlice<Handle<Device>>,
    kernel_names: In<c_char>,
) -> Result<Ref<Program>> {
    listed_devices(device_list, &context.get()?.devices)?;
    let names = kernel_names.string().unwrap_or_default();
    bail!(CL_INVALID_VALUE, "the device has no built-in kernels, so none named {names:?}")
}

#[entry_point(clRetainProgram)]
fn retain_program(program: Handle<Program>) -> Result<()> {
    program.retain()
}

#[entry_point(clReleaseProgram)]
fn release_program(program: Handle<Program>) -> Result<()> {
    program.release()
}

#[entry_point(clSetProgramReleaseCallback)]
fn set_program_release_callback(
    program: Handle<Program>,
    pfn_notify: ProgramCallback,
    user_data: Address,
) -> Result<()> {
    program.get()?;
    _ = (pfn_notify, user_data);
    bail!(CL_INVALID_OPERATION, "the device runs no destructors of program-scope variables")
}

#[entry_point(clSetProgramSpecializationConstant)]
fn set_program_specialization_constant(
    program: Handle<Program>,
    spec_id: cl_uint,
    spec_size: usize,
    #[length(spec_size)] spec_value: InSlice<u8>,
) -> Result<()> {
    let program = program.get()?;
    let has_compiler = program.devices.iter().any(|device| device.has_compiler());
    ensure!(has_compiler, CL_INVALID_OPERATION, "SPIR-V needs ferrocl-compiler");
    let Origin::Spirv { module, constants } = &program.origin else {
        bail!(CL_INVALID_PROGRAM, "the program was not created from SPIR-V");
    };
    let Some(size) = spirv::specialization_constants(module).and_then(|mut it| it.remove(&spec_id))
    else {
        bail!(CL_INVALID_SPEC_ID, "the module has no specialization constant {spec_id}");
    };
    ensure!(
        spec_size == size,
        CL_INVALID_VALUE,
        "spec_size is {spec_size}, constant {spec_id} has {size} bytes"
    );
    let value = spec_value.get().ok_or_else(|| error!(CL_INVALID_VALUE, "spec_value is NULL"))?;
    lock(constants).insert(spec_id, value.into());
    Ok(())
}

/// Answers from the executable of the first device that has one.
pub fn with_executable<T>(program: &Program, read: impl FnOnce(&Executable) -> T) -> Result<T> {
    program
        .with_builds(|builds| builds.iter().find_map(Build::executable).map(read))
        .ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built"))
}

fn binary_of(build: &Build) -> &[u8] {
    build.product.as_ref().map_or(&[], |product| product.binary())
}

#[entry_point(clGetProgramInfo)]
fn get_program_info(
    program: Handle<Program>,
    param_name: cl_program_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let program = program.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_PROGRAM_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(&program)),
        CL_PROGRAM_CONTEXT => reply.handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => reply.value::<cl_uint>(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => reply.handles(&program.devices),
        CL_PROGRAM_SOURCE => match &program.origin {
            Origin::Source(text) => reply.string(text),
            _ => reply.string(""),
        },
        CL_PROGRAM_IL => match &program.origin {
            Origin::Spirv { module, .. } => reply.array::<u8>(module),
            _ => reply.array::<u8>(&[]),
        },
        CL_PROGRAM_BINARY_SIZES => program.with_builds(|builds| {
            reply.array::<usize>(&builds.iter().map(|it| binary_of(it).len()).collect::<Vec<_>>())
        }),
        CL_PROGRAM_BINARIES => program.with_builds(|builds| {
            let targets = reply.reserve(builds.len() * size_of::<Out<u8>>())?;
            // SAFETY: for this query, the application fills the room with pointers.
            let targets = unsafe { targets.as_input::<Out<u8>>() };
            for (index, binary) in builds.iter().map(binary_of).enumerate() {
                if let Some(target) = targets.read_at(index) {
                    // SAFETY: each has room for the size that `CL_PROGRAM_BINARY_SIZES` gives.
                    unsafe { OutSlice::new(target, binary.len()) }.write(binary);
                }
            }
            Ok(())
        }),
        CL_PROGRAM_NUM_KERNELS => {
            reply.value::<usize>(with_executable(&program, |it| it.kernels.len())?)
        }
        CL_PROGRAM_KERNEL_NAMES => {
            reply.string(with_executable(&program, Executable::names)?.join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            reply.boolean(with_executable(&program, |_| false)?)
        }
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clGetProgramBuildInfo)]
fn get_program_build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    param_name: cl_program_build_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let program = program.get()?;
    let Some(index) = program.build_index(&*device.get()?) else {
        bail!(CL_INVALID_DEVICE, "device {device:?} is not of this program");
    };
    let build = program.with_builds(|builds| builds[index].clone());
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_PROGRAM_BUILD_STATUS => reply.value::<cl_build_status>(match build.status {
            Status::None => CL_BUILD_NONE,
            Status::InProgress => CL_BUILD_IN_PROGRESS,
            Status::Failed => CL_BUILD_ERROR,
            Status::Succeeded => CL_BUILD_SUCCESS,
        }),
        CL_PROGRAM_BUILD_OPTIONS => reply.string(&build.options),
        CL_PROGRAM_BUILD_LOG => reply.string(&build.log),
        CL_PROGRAM_BINARY_TYPE => {
            reply.value::<cl_program_binary_type>(match build.product.as_ref().map(|it| &it.kind) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(ProductKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(ProductKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(ProductKind::Executable(_)) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            })
        }
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            reply.value::<usize>(build.executable().map_or(0, Executable::globals_bytes) as usize)
        }
        _ => reply.unknown(param_name),
    }
}
