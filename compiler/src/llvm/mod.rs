//! Untyped handles over LLVM's C API, for code that treats scalars and vectors alike, which
//! `inkwell`'s typed values cannot do.
//!
//! A handle is valid while its `inkwell` context lives and, for an instruction, until a pass or
//! an edit removes it. No handle is kept past either, and each method is called only on the kind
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

mod build;
pub mod checked;
pub mod debug;
mod edit;
pub mod machine;
mod read;

use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core::LLVMDisposeMessage;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMTypeRef, LLVMValueRef};
pub use inkwell::llvm_sys::{
    LLVMAtomicRMWBinOp as RmwOp, LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind, LLVMValueKind as ValueKind,
};

pub use build::Builder;
pub use edit::Place;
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
