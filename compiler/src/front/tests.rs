//! Compiles OpenCL C for the unit tests of the front ends.

/// The driver's own table, so that tests follow what the device reports.
#[allow(dead_code)]
#[path = "../../../src/devices/features.rs"]
pub mod features;

use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::{CompileRequest, Source};

use crate::llvm::{Context, Module};

pub fn request(source: &str, options: &str) -> CompileRequest {
    CompileRequest {
        source: Source::OpenClC { text: source.as_bytes().to_vec().into(), headers: Vec::new() },
        options: BuildOptions::parse(options).unwrap(),
        directory: b"/".to_vec().into(),
        executable: true,
        language_features: features::language_features(),
    }
}

fn neutral_ir(request: &CompileRequest) -> Vec<u8> {
    super::compile(request).unwrap_or_else(|log| panic!("{log}")).ir.to_vec()
}

pub fn executable(source: &str) -> Vec<u8> {
    neutral_ir(&request(source, ""))
}

/// A translation unit that is not closed, so that it keeps every function.
pub fn translation_unit<'c>(context: &'c Context, language: &str, source: &str) -> Module<'c> {
    let request = request(source, &format!("-cl-std={language} -w"));
    Module::read(context, &neutral_ir(&CompileRequest { executable: false, ..request })).unwrap()
}
