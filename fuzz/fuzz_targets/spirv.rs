//! Any bytes, read as SPIR-V, give an executable or a log. `docs/spirv.md` says how to run this.

#![no_main]

use ferrocl_abi::protocol::{CompileRequest, Source};
use ferrocl_compiler::front;

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    let request = CompileRequest {
        source: Source::Spirv { module: module.to_vec().into(), constants: Vec::new() },
        options: Default::default(),
        directory: Default::default(),
        executable: true,
        language_features: Vec::new(),
    };
    match front::compile(&request) {
        Ok(module) => assert!(module.signature.is_some()),
        Err(failure) => assert!(failure.0.contains("error: ")),
    }
});
