//! The front ends, the linker and the compiler process, without the driver.

mod files;
mod lld;
mod opencl_c;
mod process;
mod signatures;
mod spirv;
mod units;

use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::{CompileRequest, Module, Source};
use ferrocl_abi::signature::ProgramSignature;
use ferrocl_compiler::front;

const FEATURES: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_depth_images cl_khr_extended_bit_ops \
    cl_intel_required_subgroup_size __opencl_c_fp64 __opencl_c_generic_address_space \
    __opencl_c_images __opencl_c_int64 __opencl_c_program_scope_global_variables \
    __opencl_c_read_write_images __opencl_c_subgroups";

fn request_for(source: Source, options: &str) -> CompileRequest {
    CompileRequest {
        source,
        options: BuildOptions::parse(options).unwrap(),
        directory: b"/".to_vec().into(),
        executable: true,
        language_features: FEATURES.split(' ').map(String::from).collect(),
    }
}

fn request(text: impl AsRef<[u8]>, options: &str) -> CompileRequest {
    let text = text.as_ref().to_vec().into();
    request_for(Source::OpenClC { text, headers: Vec::new() }, options)
}

#[track_caller]
fn accepted(request: &CompileRequest) -> Module {
    front::compile(request).unwrap_or_else(|log| panic!("{log}"))
}

#[track_caller]
fn signature(text: &str, options: &str) -> ProgramSignature {
    accepted(&request(text, options)).signature.unwrap()
}

#[track_caller]
fn assert_refused(request: &CompileRequest, expected: &str) {
    let Err(failure) = front::compile(request) else { panic!("it built, without: {expected}") };
    assert!(failure.0.contains(expected), "no `{expected}` in:\n{failure}");
}
