//! Brings what a front end gave into the form in which translation units are stored and linked.

use super::{assembly, blocks, intrinsics, libm};
use crate::Failure;
use crate::llvm::{self, Convention, Linkage, Module};

/// Clang puts a kernel's body in a function with this prefix, which other kernels can call.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// Functions that Clang gives the kernel convention, though they only construct C++ variables.
const CONSTRUCTOR_PREFIXES: [&str; 2] = ["_GLOBAL__", "__cxx_global_var_init"];

pub fn tidy(module: &Module) -> Result<(), Failure> {
    intrinsics::settle_queries(module);
    libm::replace_intrinsics(module);
    assembly::remove_empty_statements(module);
    blocks::hide_kernels(module);
    for function in module.functions() {
        let name = function.name();
        let is_constructor = CONSTRUCTOR_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        if !function.is_intrinsic() && (is_constructor || !function.is_kernel()) {
            function.set_convention(Convention::SPIR_FUNCTION);
        }
        // Much OpenCL C has `inline` functions and no external definition. C99 lets a translation
        // unit call its inline definition, so each keeps its own.
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.make_internal();
        }
        for call in function.call_sites() {
            call.set_convention(function.convention());
        }
    }
    if !assembly::is_empty(&module.assembly()) {
        return Err(Failure("error: assembly is not supported at program scope\n".into()));
    }
    Ok(())
}

/// A symbol as its author knows it.
pub fn source_name(symbol: &str) -> String {
    llvm::demangle(symbol.strip_prefix(KERNEL_BODY_PREFIX).unwrap_or(symbol))
}
