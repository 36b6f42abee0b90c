//! Closes a unit, so that nothing more can be linked to it and each kernel can be compiled alone.

use ferrocl_abi::signature::ProgramSignature;
use inkwell::GlobalVisibility;
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetData;
use inkwell::values::{FunctionValue, GlobalValue};

use super::call_graph::CallGraph;
use super::unit::KERNEL_BODY_PREFIX;
use super::{globals, signature};
use crate::Failure;
use crate::llvm::checked::{self, Value};

/// Keeps a program's own `memcpy` or `dot` apart from the one that LLVM or a builtin means.
const USER_SUFFIX: &str = ".user";

pub fn close(module: &Module) -> Result<ProgramSignature, Failure> {
    let kernels: Vec<_> = module.get_functions().filter(|&f| checked::is_kernel(f)).collect();
    kernels.iter().for_each(|&kernel| redirect_calls(module, kernel));
    let constructors = globals::take_constructors(module);
    let functions = kernels.iter().chain(&constructors).map(|&function| Value::of(function));
    let variables = module.get_globals().filter(globals::is_program_scope).map(Value::of);
    let graph = CallGraph::new(module, &functions.chain(variables).collect::<Vec<_>>())?;

    let layout = layout(module);
    let kernels = kernels
        .into_iter()
        .map(|kernel| signature::describe(module, &layout, &graph, kernel))
        .collect::<Result<_, _>>()?;
    internalize(module);
    let globals_bytes = globals::place(module, &layout, &constructors)?;
    Ok(ProgramSignature { kernels, globals_bytes })
}

pub fn layout(module: &Module) -> TargetData {
    TargetData::create(&module.get_data_layout().as_str().to_string_lossy())
}

/// A SPIR-V module calls a kernel of another unit by the kernel's own name.
fn redirect_calls(module: &Module, kernel: FunctionValue) {
    if let Some(body) =
        module.get_function(&format!("{KERNEL_BODY_PREFIX}{}", checked::name_of(kernel)))
    {
        Value::of(kernel).replace_uses_with(Value::of(body));
    }
}

fn internalize(module: &Module) {
    let hide = |global: GlobalValue| {
        Value::of(global).leave_comdat();
        global.set_visibility(GlobalVisibility::Default);
        global.set_section(None);
        if global.get_linkage() != Linkage::Private {
            global.set_linkage(Linkage::Internal);
            Value::of(global).rename(&(checked::name_of(global) + USER_SUFFIX));
        }
    };
    for function in module.get_functions().filter(|&function| checked::is_defined(function)) {
        if checked::is_kernel(function) {
            Value::of(function).leave_comdat();
            function.set_linkage(Linkage::External);
        } else {
            hide(function.as_global_value());
        }
    }
    for variable in module.get_globals().collect::<Vec<_>>() {
        if variable.get_linkage() == Linkage::Appending {
            // SAFETY: nothing refers to `llvm.used` and its kin, which are only lists for a linker.
            unsafe { variable.delete() };
        } else if !variable.is_declaration() {
            hide(variable);
        }
    }
}
