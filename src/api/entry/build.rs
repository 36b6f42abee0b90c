//! Building, compiling and linking programs. Each call returns when its work is done.

use std::collections::HashSet;
use std::ffi::c_char;
use std::sync::Arc;

use ferrocl_abi::options::{BuildOptions, OptionError};

use super::platform::Platform;
use super::prelude::*;
use super::program::{ProgramCallback, listed_devices};
use crate::runtime::Program;
use crate::runtime::objects::callbacks::call_application;
use crate::runtime::objects::program::{BuildError, Origin, Product, Status};

/// A checked callback.
struct Notice(ProgramCallback, Address);

impl Notice {
    fn new(pfn_notify: ProgramCallback, user_data: Address) -> Result<Self> {
        let is_paired = pfn_notify.is_some() || user_data.is_null();
        ensure!(is_paired, CL_INVALID_VALUE, "there is user_data but no pfn_notify");
        Ok(Self(pfn_notify, user_data))
    }

    /// Calls back if the work began, and gives its outcome. `failure` is the code for a bad program.
    fn give(
        self,
        program: &Ref<Program>,
        outcome: std::result::Result<(), BuildError>,
        failure: cl_int,
    ) -> Result<()> {
        if let (Some(callback), Ok(()) | Err(BuildError::Failed(_))) = (self.0, &outcome) {
            // SAFETY: the application vouches for its function.
            call_application(|| unsafe { callback(Handle::of(program), self.1) });
        }
        outcome.map_err(|error| match error {
            BuildError::InProgress | BuildError::HasKernels(_) => {
                Error::new(CL_INVALID_OPERATION, error)
            }
            BuildError::NoCompiler => Error::new(CL_COMPILER_NOT_AVAILABLE, error),
            BuildError::Failed(_) => Error::new(failure, error),
        })
    }
}

fn option_text(options: &In<c_char>) -> &[u8] {
    options.string().unwrap_or_default().to_bytes()
}

/// Places in the program's list of devices: all of them for no list.
fn device_indices(program: &Program, device_list: InSlice<Handle<Device>>) -> Result<Vec<usize>> {
    let listed = listed_devices(device_list, &program.devices)?;
    let is_listed = |index| listed.iter().any(|device| program.device_index(device) == Some(index));
    Ok((0..program.devices.len()).filter(|&index| listed.is_empty() || is_listed(index)).collect())
}

/// A refusal goes to the build log too, since that is where people look.
fn parse_options(
    program: &Program,
    devices: &[usize],
    text: &[u8],
    code: cl_int,
) -> Result<BuildOptions> {
    BuildOptions::parse(text).map_err(|error: OptionError| {
        match program.refuse(devices, text, &error.to_string()) {
            Ok(()) => Error::new(code, error),
            Err(busy) => Error::new(CL_INVALID_OPERATION, busy),
        }
    })
}

#[entry_point(clBuildProgram)]
fn build_program(
    program: Handle<Program>,
    num_devices: cl_uint,
    #[length(num_devices)] device_list: InSlice<Handle<Device>>,
    options: In<c_char>,
    pfn_notify: ProgramCallback,
    user_data: Address,
) -> Result<()> {
    // The callback may release the application's reference.
    let program = program.get()?.clone();
    let devices = device_indices(&program, device_list)?;
    let notice = Notice::new(pfn_notify, user_data)?;
    let is_linked = matches!(program.origin, Origin::Link);
    ensure!(!is_linked, CL_INVALID_OPERATION, "the program came from clLinkProgram");
    let text = option_text(&options);
    let options = parse_options(&program, &devices, text, CL_INVALID_BUILD_OPTIONS)?;
    notice.give(&program, program.build(&devices, text, &options), CL_BUILD_PROGRAM_FAILURE)
}

#[entry_point(clCompileProgram)]
fn compile_program(
    program: Handle<Program>,
    num_devices: cl_uint,
    #[length(num_devices)] device_list: InSlice<Handle<Device>>,
    options: In<c_char>,
    num_input_headers: cl_uint,
    #[length(num_input_headers)] input_headers: InSlice<Handle<Program>>,
    #[length(num_input_headers)] header_include_names: InSlice<In<c_char>>,
    pfn_notify: ProgramCallback,
    user_data: Address,
) -> Result<()> {
    let program = program.get()?.clone();
    let devices = device_indices(&program, device_list)?;
    let notice = Notice::new(pfn_notify, user_data)?;
    let programs = input_headers.optional("input_headers", CL_INVALID_VALUE)?;
    let names = header_include_names.optional("header_include_names", CL_INVALID_VALUE)?;
    let has_source = matches!(program.origin, Origin::Source(_) | Origin::Spirv { .. });
    ensure!(has_source, CL_INVALID_OPERATION, "the program has neither source nor SPIR-V");

    let (mut headers, mut seen) = (Vec::new(), HashSet::new());
    for (index, header) in programs.iter().enumerate() {
        let header = header.get()?;
        let is_same = header.context == program.context;
        ensure!(is_same, CL_INVALID_CONTEXT, "header {index} belongs to another context");
        let Origin::Source(text) = &header.origin else {
            bail!(CL_INVALID_OPERATION, "header {index} has no source");
        };
        let Some(name) = names[index].string() else {
            bail!(CL_INVALID_VALUE, "header_include_names[{index}] is NULL");
        };
        // Of several headers with one name, the first counts.
        let name = name.to_string_lossy().into_owned();
        if seen.insert(name.clone()) {
            headers.push((name, text.clone()));
        }
    }
    let text = option_text(&options);
    let options = parse_options(&program, &devices, text, CL_INVALID_COMPILER_OPTIONS)?;
    let outcome = program.compile(&devices, text, &options, headers);
    notice.give(&program, outcome, CL_COMPILE_PROGRAM_FAILURE)
}

#[entry_point(clLinkProgram)]
fn link_program(
    context: Handle<Context>,
    num_devices: cl_uint,
    #[length(num_devices)] device_list: InSlice<Handle<Device>>,
    options: In<c_char>,
    num_input_programs: cl_uint,
    #[length(num_input_programs)] input_programs: InSlice<Handle<Program>>,
    pfn_notify: ProgramCallback,
    user_data: Address,
) -> Result<(Ref<Program>, Option<Error>)> {
    let context = context.get()?;
    let mut devices = listed_devices(device_list, &context.devices)?;
    if devices.is_empty() {
        devices.clone_from(&context.devices);
    }
    let notice = Notice::new(pfn_notify, user_data)?;
    let handles = input_programs.required("input_programs")?;
    let inputs: Vec<_> = handles.iter().map(|input| input.get()).collect::<Result<_>>()?;
    if let Some(index) = inputs.iter().position(|input| input.context != *context) {
        bail!(CL_INVALID_CONTEXT, "input program {index} belongs to another context");
    }
    let text = option_text(&options);
    let options = BuildOptions::parse_for_link(text)
        .map_err(|error| Error::new(CL_INVALID_LINKER_OPTIONS, error))?;
    let has_linker = devices.iter().all(|device| device.has_compiler());
    ensure!(has_linker, CL_LINKER_NOT_AVAILABLE, "{}", BuildError::NoCompiler);
    let parts: Vec<_> = devices.iter().map(|it| parts_for(it, &inputs)).collect::<Result<_>>()?;
    let has_work = parts.iter().any(|parts| !parts.is_empty());
    ensure!(has_work, CL_INVALID_OPERATION, "no input program is a compiled object or a library");

    let program = Program::new(context.clone(), devices, Origin::Link);
    let outcome = program.link(&parts, text, &options);
    // The callback may use the reference that the application is about to get.
    let lent = Handle::give(program.clone());
    let error = notice.give(&program, outcome, CL_LINK_PROGRAM_FAILURE).err();
    _ = lent.release();
    Ok((program, error))
}

/// What each input has for a device. Either all have something, or none.
fn parts_for(device: &Ref<Device>, inputs: &[Borrowed<Program>]) -> Result<Vec<Arc<Product>>> {
    let part = |input: &Borrowed<Program>| {
        let index = input.build_index(device)?;
        let build = input.with_builds(|builds| builds[index].clone());
        build.product.filter(|it| it.executable().is_none() && build.status != Status::InProgress)
    };
    let parts: Vec<_> = inputs.iter().map(part).collect();
    if let Some(index) = parts.iter().position(Option::is_none)
        && parts.iter().any(Option::is_some)
    {
        bail!(CL_INVALID_OPERATION, "input program {index} is no compiled object or library");
    }
    Ok(parts.into_iter().flatten().collect())
}

/// A hint that is not taken: the compiler costs the application's own process nothing.
#[entry_point(clUnloadCompiler)]
fn unload_compiler() -> Result<()> {
    Ok(())
}

#[entry_point(clUnloadPlatformCompiler)]
fn unload_platform_compiler(platform: Handle<Platform>) -> Result<()> {
    platform.get().map(drop)
}
