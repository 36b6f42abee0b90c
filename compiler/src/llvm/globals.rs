//! Functions and variables as symbols: their linkage, calling conventions and metadata.

use llvm_sys::comdat::LLVMSetComdat;
use llvm_sys::core::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMVisibility};

use super::extras::{ferrocl_inline_call, ferrocl_is_unused, ferrocl_split_block};
use super::read::text;
use super::*;

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention(u32);

impl Convention {
    pub const C: Self = Self(LLVMCallConv::LLVMCCallConv as u32);
    pub const SPIR_FUNCTION: Self = Self(LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
    pub const SPIR_KERNEL: Self = Self(LLVMCallConv::LLVMSPIRKERNELCallConv as u32);
}

/// Questions that any value may be asked.
impl Val {
    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    /// Returns true for a function that has a body and the kernels' convention.
    pub fn is_kernel(self) -> bool {
        self.is_function() && !self.is_declaration() && self.convention() == Convention::SPIR_KERNEL
    }

    pub fn is_intrinsic(self) -> bool {
        self.is_function() && llvm!(LLVMGetIntrinsicID(self.0)) != 0
    }

    /// Adds to `found` the functions and variables that this value is, or is a constant made of.
    pub fn collect_globals(self, found: &mut impl Extend<Self>) {
        if self.is_function() || self.is_variable() {
            found.extend([self]);
        } else if self.is_constant() {
            self.operands().into_iter().for_each(|operand| operand.collect_globals(found));
        }
    }
}

/// For a function or a variable.
impl Val {
    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.0))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    /// Keeps the symbol out of a shared object's dynamic table.
    pub fn make_hidden(self) {
        llvm!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMHiddenVisibility));
    }

    /// Drops what the source said of the symbol's place: its section, COMDAT group and visibility.
    pub fn forget_placement(self) {
        llvm!(LLVMSetComdat(self.0, std::ptr::null_mut()));
        llvm!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility));
        llvm!(LLVMSetSection(self.0, c"".as_ptr()));
    }

    /// Deletes the function or variable if nothing uses it, and returns true if it did.
    pub fn delete_if_unused(self) -> bool {
        let is_unused = llvm!(ferrocl_is_unused(self.0));
        match (is_unused, self.is_function()) {
            (true, true) => llvm!(LLVMDeleteFunction(self.0)),
            (true, false) => llvm!(LLVMDeleteGlobal(self.0)),
            (false, _) => {}
        }
        is_unused
    }

    pub fn clear_metadata(self) {
        llvm!(LLVMGlobalClearMetadata(self.0));
    }

    /// The operands of the metadata that is attached under `kind`, without the empty ones.
    pub fn attached(self, kind: &str) -> Vec<Val> {
        let (kind, mut count) = (self.metadata_kind(kind), 0);
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
        let node = (0..count as u32)
            .find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind)
            .map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        let node = node.map(|node| Val(llvm!(LLVMMetadataAsValue(self.context(), node))));
        node.into_iter().flat_map(Val::operands).filter(|operand| !operand.0.is_null()).collect()
    }
}

/// For a variable.
impl Val {
    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        llvm!(LLVMSetGlobalConstant(self.0, read_only.into()));
    }

    /// A variable without an initializer is a declaration.
    pub fn set_initializer(self, contents: Option<Val>) {
        llvm!(LLVMSetInitializer(self.0, contents.map_or(std::ptr::null_mut(), |value| value.0)));
    }
}

/// For a function.
impl Val {
    pub fn convention(self) -> Convention {
        Convention(llvm!(LLVMGetFunctionCallConv(self.0)))
    }

    /// Also for a call.
    pub fn set_convention(self, Convention(number): Convention) {
        match self.is_function() {
            true => llvm!(LLVMSetFunctionCallConv(self.0, number)),
            false => llvm!(LLVMSetInstructionCallConv(self.0, number)),
        }
    }

    /// The direct calls of the function.
    pub fn call_sites(self) -> Vec<Val> {
        let mut calls = self.users();
        calls.retain(|user| user.called_function() == Some(self));
        // A call that also passes the function is its user twice.
        calls.dedup();
        calls
    }

    /// Runs function passes, written as for `opt -passes`, on this function alone.
    pub fn run_passes(self, passes: &CStr) {
        let (options, no_machine) = (llvm!(LLVMCreatePassBuilderOptions()), std::ptr::null_mut());
        let error = llvm!(LLVMRunPassesOnFunction(self.0, passes.as_ptr(), no_machine, options));
        llvm!(LLVMDisposePassBuilderOptions(options));
        assert!(error.is_null(), "LLVM has no passes {passes:?}");
    }

    pub fn text_attribute(self, key: &str) -> Option<String> {
        let (key, key_length) = (key.as_ptr().cast(), key.len() as u32);
        let index = LLVMAttributeFunctionIndex;
        let found = llvm!(LLVMGetStringAttributeAtIndex(self.0, index, key, key_length));
        (!found.is_null()).then(|| {
            let mut length = 0;
            let start = llvm!(LLVMGetStringAttributeValue(found, &mut length));
            text(start, length as usize)
        })
    }
}

/// For a call.
impl Val {
    /// Replaces a direct call with its callee's body. Returns false if LLVM cannot.
    pub fn inline(self) -> bool {
        llvm!(ferrocl_inline_call(self.0))
    }

    /// Makes this instruction, which is no phi, the first of a block that stays one of its own.
    pub fn begin_block(self) {
        llvm!(ferrocl_split_block(self.0));
    }

    /// The template and the constraints, if the call is of inline assembly.
    pub fn assembly(self) -> Option<(String, String)> {
        let callee = self.callee();
        (callee.kind() == ValueKind::LLVMInlineAsmValueKind).then(|| {
            let (mut length, mut constraints_length) = (0, 0);
            let template = llvm!(LLVMGetInlineAsmAsmString(callee.0, &mut length));
            let constraints =
                llvm!(LLVMGetInlineAsmConstraintString(callee.0, &mut constraints_length));
            (text(template, length), text(constraints, constraints_length))
        })
    }
}
