//! The one way to LLVM: its C API as untyped handles, which treat scalars and vectors alike.
//!
//! A handle is valid while its [`Context`] lives and, for an instruction or a global, until a pass
//! or an edit removes it. No handle is kept past either, and each method is called only on the kind
//! of value that it names. The `unsafe` blocks here all rest on that.

/// Calls LLVM's C API.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        // SAFETY: the arguments are live handles of the right kind, as this module requires.
        let result = unsafe { $function($($argument),*) };
        result
    }};
}

mod bitcode;
mod build;
pub mod debug;
mod edit;
pub mod exchange;
mod extras;
mod globals;
pub mod lines;
pub mod machine;
mod module;
mod read;
mod target;

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use llvm_sys::core::{
    LLVMDisposeMemoryBuffer, LLVMDisposeMessage, LLVMGetBufferSize, LLVMGetBufferStart,
};
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMMemoryBufferRef, LLVMTypeRef, LLVMValueRef};
pub use llvm_sys::prelude::{LLVMContextRef as RawContext, LLVMModuleRef as RawModule};
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as RmwOp, LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage,
    LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind,
    LLVMValueKind as ValueKind,
};

pub use build::Builder;
pub use edit::Place;
pub use extras::demangle;
pub use globals::Convention;
pub use module::{Context, Module};
pub use read::{Layout, functions};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Val(LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(LLVMTypeRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(LLVMBasicBlockRef);

impl Val {
    fn checked(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }
}

fn raw_values(values: &[Val]) -> Vec<LLVMValueRef> {
    values.iter().map(|value| value.0).collect()
}

/// Copies and frees a message of LLVM's.
fn take_message(message: *mut c_char) -> String {
    // SAFETY: LLVM gives a terminated string, which is freed only below.
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(message));
    text
}

/// Copies and frees a buffer of LLVM's.
fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes = read::copy(llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer)));
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

/// Has LLVM call `handler` with the reason, where it would print that and end the process.
pub fn on_fatal_error(handler: fn(&str) -> !) {
    static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();
    extern "C" fn forward(reason: *const c_char) {
        if let Some(handler) = HANDLER.get() {
            // SAFETY: LLVM passes a C string.
            handler(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
        }
    }
    if HANDLER.set(handler).is_ok() {
        llvm!(LLVMInstallFatalErrorHandler(Some(forward)));
    }
}

#[cfg(test)]
mod tests {
    use llvm_sys::core::LLVMGetVersion;

    #[test]
    fn binaries_name_the_llvm_that_is_linked() {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        llvm!(LLVMGetVersion(&mut major, &mut minor, &mut patch));
        assert_eq!((major, minor), ferrocl_abi::LLVM_VERSION);
    }
}
