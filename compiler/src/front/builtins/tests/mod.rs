//! What linking does to a module. `tests/kernels` checks what the builtins compute.

mod completeness;
mod library;
mod linking;

/// The driver's own table, so that these tests follow what the device reports.
#[allow(dead_code)]
#[path = "../../../../../src/devices/features.rs"]
mod features;

use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::{CompileRequest, Source};
use ferrocl_abi::target::Variant;
use ferrocl_kernellib as kernellib;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;

use super::{name_of, symbols};
use crate::front;

fn built_variants() -> impl Iterator<Item = Variant> {
    Variant::ALL.into_iter().filter(|variant| kernellib::units()[0].bitcode(*variant).is_some())
}

fn any_variant() -> Variant {
    built_variants().next().unwrap()
}

fn parse<'ctx>(context: &'ctx Context, bitcode: &[u8]) -> Module<'ctx> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(bitcode, "test");
    Module::parse_bitcode_from_buffer(&buffer, context).unwrap()
}

/// The neutral IR of a unit that is not closed, so that it keeps every function.
fn compile<'ctx>(context: &'ctx Context, language: &str, source: &str) -> Module<'ctx> {
    let request = CompileRequest {
        source: Source::OpenClC { text: source.as_bytes().to_vec().into(), headers: Vec::new() },
        options: BuildOptions { flags: vec![format!("-cl-std={language}"), "-w".into()] },
        directory: b"/".to_vec().into(),
        executable: false,
        language_features: features::language_features(),
    };
    parse(context, &front::compile(&request).unwrap_or_else(|log| panic!("{log}")).ir)
}

fn undefined_symbols(module: &Module) -> Vec<String> {
    let declared = symbols(module).filter(|symbol| symbol.is_declaration()).map(name_of);
    declared.filter(|name| !name.starts_with("llvm.")).collect()
}

fn is_primitive(name: &str) -> bool {
    name.starts_with("__ferrocl_")
}
