//! Brings what a front end gave into the form in which units are stored and linked.

use inkwell::module::{Linkage, Module};

use super::intrinsics;
use crate::Failure;
use crate::llvm::checked::{self, SPIR_FUNCTION};
use crate::shim::{self, Bytes, Sink};

/// Clang puts a kernel's body in a function with this prefix, which other kernels can call.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// Functions that Clang gives the kernel convention, though they only construct C++ variables.
const CONSTRUCTOR_PREFIXES: [&str; 2] = ["_GLOBAL__", "__cxx_global_var_init"];

pub fn tidy(module: &Module) -> Result<(), Failure> {
    intrinsics::replace_with_builtins(module);
    for function in module.get_functions() {
        let name = checked::name_of(function);
        let is_constructor = CONSTRUCTOR_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        if function.get_intrinsic_id() == 0 && (is_constructor || !checked::is_kernel(function)) {
            function.set_call_conventions(SPIR_FUNCTION);
        }
        // Much OpenCL C has `inline` functions and no external definition. C99 lets a unit call its
        // inline definition, so each keeps its own.
        if function.get_linkage() == Linkage::AvailableExternally {
            function.set_linkage(Linkage::Internal);
        }
    }
    for call in module.get_functions().flat_map(checked::instructions) {
        if let Some(callee) = call.callee().and_then(|(callee, _)| callee.as_function()) {
            call.set_call_convention(callee.get_call_conventions());
        }
    }
    if has_assembly(module) {
        return Err(Failure("error: assembly is not supported at program scope\n".into()));
    }
    Ok(())
}

fn has_assembly(module: &Module) -> bool {
    let mut length = 0;
    // SAFETY: the module is live, and only the length is used.
    unsafe { inkwell::llvm_sys::core::LLVMGetModuleInlineAsm(module.as_mut_ptr(), &mut length) };
    length > 0
}

/// A symbol as its author knows it.
pub fn source_name(symbol: &str) -> String {
    let symbol = symbol.strip_prefix(KERNEL_BODY_PREFIX).unwrap_or(symbol);
    let mut name = Sink::default();
    shim::ferrocl_demangle(Bytes::new(symbol.as_bytes()), &mut name);
    name.into_text()
}
