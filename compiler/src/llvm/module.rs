//! Contexts and modules, which own all that the handles refer to.

use std::ffi::CString;
use std::fmt;
use std::iter::successors;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::exchange::{Bytes, Sink};
use super::extras::ferrocl_parse_and_verify;
use super::*;

/// The owner of types, constants and metadata. One thread uses it at a time.
pub struct Context(LLVMContextRef);

impl Context {
    pub fn create() -> Self {
        Self(llvm!(LLVMContextCreate()))
    }

    pub fn create_module(&self, name: &str) -> Module<'_> {
        let name = c_string(name);
        let raw = llvm!(LLVMModuleCreateWithNameInContext(name.as_ptr(), self.0));
        Module { raw, context: self }
    }

    pub fn raw(&self) -> RawContext {
        self.0
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.0));
    }
}

/// Functions and variables. It displays as LLVM's textual IR.
pub struct Module<'c> {
    raw: LLVMModuleRef,
    context: &'c Context,
}

impl<'c> Module<'c> {
    /// Takes over a module, unless `raw` is null.
    ///
    /// # Safety
    /// A module at `raw` is of `context` and has no other owner.
    pub unsafe fn from_raw(context: &'c Context, raw: RawModule) -> Option<Self> {
        (!raw.is_null()).then(|| Self { raw, context })
    }

    /// Reads and verifies textual IR. An error is a message, and then the lines that it is about.
    pub fn parse(context: &'c Context, text: impl Into<String>) -> Result<Self, String> {
        // LLVM's lexer needs a NUL after the end.
        let (terminated, mut log) = (text.into() + "\0", Sink::default());
        let text = Bytes::new(&terminated.as_bytes()[..terminated.len() - 1]);
        let raw = llvm!(ferrocl_parse_and_verify(context.0, text, &mut log));
        // SAFETY: the shim hands over a module of `context`, or null.
        unsafe { Self::from_raw(context, raw) }.ok_or_else(|| log.into_text())
    }

    pub fn context(&self) -> &'c Context {
        self.context
    }

    pub(super) fn as_mut_ptr(&self) -> LLVMModuleRef {
        self.raw
    }

    pub fn verify(&self) -> Result<(), String> {
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let mut message = std::ptr::null_mut();
        let failed = llvm!(LLVMVerifyModule(self.raw, action, &mut message));
        let message = take_message(message);
        if failed == 0 { Ok(()) } else { Err(message) }
    }

    pub fn set_triple(&self, triple: &str) {
        let triple = c_string(triple);
        llvm!(LLVMSetTarget(self.raw, triple.as_ptr()));
    }

    /// The assembly that the module has outside its functions.
    pub fn assembly(&self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetModuleInlineAsm(self.raw, &mut length));
        read::text(start, length)
    }

    pub fn functions(&self) -> Vec<Val> {
        let first = Val::checked(llvm!(LLVMGetFirstFunction(self.raw)));
        successors(first, |function| Val::checked(llvm!(LLVMGetNextFunction(function.0)))).collect()
    }

    pub fn instruction_count(&self) -> usize {
        self.functions().into_iter().map(|function| function.instructions().len()).sum()
    }

    pub fn variables(&self) -> Vec<Val> {
        let first = Val::checked(llvm!(LLVMGetFirstGlobal(self.raw)));
        successors(first, |variable| Val::checked(llvm!(LLVMGetNextGlobal(variable.0)))).collect()
    }

    /// The functions, and then the variables.
    pub fn globals(&self) -> Vec<Val> {
        [self.functions(), self.variables()].concat()
    }

    pub fn function(&self, name: &str) -> Option<Val> {
        let (start, length) = (name.as_ptr().cast(), name.len());
        Val::checked(llvm!(LLVMGetNamedFunctionWithLength(self.raw, start, length)))
    }

    pub fn variable(&self, name: &str) -> Option<Val> {
        let (start, length) = (name.as_ptr().cast(), name.len());
        Val::checked(llvm!(LLVMGetNamedGlobalWithLength(self.raw, start, length)))
    }

    /// The function `name`, which is declared with `ty` and as a SPIR function if it is not there.
    pub fn declare(&self, name: &str, ty: Ty) -> Val {
        self.function(name).unwrap_or_else(|| {
            let name = c_string(name);
            let function = Val(llvm!(LLVMAddFunction(self.raw, name.as_ptr(), ty.0)));
            function.set_convention(Convention::SPIR_FUNCTION);
            function
        })
    }

    /// Adds a private constant in the address space `space`.
    pub fn add_constant(&self, name: &str, contents: Val, space: u32) -> Val {
        let (name, ty) = (c_string(name), contents.ty().0);
        let variable = Val(llvm!(LLVMAddGlobalInAddressSpace(self.raw, ty, name.as_ptr(), space)));
        variable.set_initializer(Some(contents));
        variable.set_read_only(true);
        variable.set_linkage(Linkage::LLVMPrivateLinkage);
        variable
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        Self { raw: llvm!(LLVMCloneModule(self.raw)), context: self.context }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeModule(self.raw));
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&take_message(llvm!(LLVMPrintModuleToString(self.raw))))
    }
}

/// LLVM's names hold no NUL, so a text with one stands for no name.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}
