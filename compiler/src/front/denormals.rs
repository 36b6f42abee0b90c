//! `-cl-denorms-are-zero`, which neutral IR carries as LLVM's attribute on each kernel.
//!
//! The code itself is the same. The driver runs it with the CPU set to flush.

use ferrocl_abi::options::BuildOptions;

use crate::llvm::{Module, Val};

const ATTRIBUTE: &str = "denormal-fp-math";
const FLUSHED: &str = "preserve-sign,preserve-sign";

/// Marks the kernels of `module`, if `options` let them flush denormals.
pub fn mark_kernels(module: &Module, options: &BuildOptions) {
    if options.has("-cl-denorms-are-zero") {
        module.functions().into_iter().filter(|function| function.is_kernel()).for_each(mark);
    }
}

/// Has LLVM fold the constants of `function` as a CPU that flushes would compute them.
pub fn mark(function: Val) {
    function.add_text_attribute(ATTRIBUTE, FLUSHED);
}

/// Whether `function` has been marked.
pub fn are_flushed(function: Val) -> bool {
    function.text_attribute(ATTRIBUTE).is_some_and(|mode| mode == FLUSHED)
}
