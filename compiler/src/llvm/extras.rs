//! What LLVM's C API lacks. `shim/llvm.cpp` has the other side.

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMValueRef};

use super::exchange::{Bytes, Sink};

#[expect(improper_ctypes, reason = "C++ only hands a `Sink` back")]
unsafe extern "C" {
    pub(super) fn ferrocl_parse_and_verify(
        context: LLVMContextRef,
        text: Bytes,
        log: &mut Sink,
    ) -> LLVMModuleRef;
    pub(super) fn ferrocl_materialize(function: LLVMValueRef, log: &mut Sink) -> bool;
    pub(super) fn ferrocl_finish_loading(module: LLVMModuleRef, log: &mut Sink) -> bool;
    pub(super) fn ferrocl_is_unused(global: LLVMValueRef) -> bool;
    pub(super) fn ferrocl_inline_call(call: LLVMValueRef) -> bool;
    pub(super) fn ferrocl_split_block(first: LLVMValueRef);
    pub(super) fn ferrocl_set_option(name: Bytes, value: Bytes) -> bool;
    safe fn ferrocl_demangle(symbol: Bytes, name: &mut Sink);
}

/// A C++ symbol as its source spells it. Any other symbol comes back as it is.
pub fn demangle(symbol: &str) -> String {
    let mut name = Sink::default();
    ferrocl_demangle(Bytes::new(symbol.as_bytes()), &mut name);
    name.into_text()
}
