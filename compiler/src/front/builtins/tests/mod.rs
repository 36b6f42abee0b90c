//! What linking does to a module. `tests/kernels` checks what the builtins compute.

mod completeness;
mod library;
mod linking;

use ferrocl_abi::target::Variant;
use ferrocl_kernellib as kernellib;

use crate::llvm::{Module, Val};

fn built_variants() -> impl Iterator<Item = Variant> {
    Variant::ALL.into_iter().filter(|variant| kernellib::members()[0].bitcode(*variant).is_some())
}

fn any_variant() -> Variant {
    built_variants().next().unwrap()
}

fn undefined_symbols(module: &Module) -> Vec<String> {
    let declared = module.globals().into_iter().filter(|global| global.is_declaration());
    declared.map(Val::name).filter(|name| !name.starts_with("llvm.")).collect()
}

fn is_primitive(name: &str) -> bool {
    name.starts_with("__ferrocl_")
}
