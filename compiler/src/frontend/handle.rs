//! A safe view of any LLVM value, for the walks that inkwell's typed values make clumsy.
//!
//! Invariant: a handle is not used after its value is deleted. Every method checks the kind of its
//! value first, and gives nothing for another kind.

use std::ffi::c_char;
use std::iter::successors;
use std::marker::PhantomData;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMOpcode};
use inkwell::module::Module;
use inkwell::types::{AnyTypeEnum, BasicTypeEnum, FunctionType};
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue};

use crate::shim;

pub const SPIR_FUNCTION: u32 = 75;
pub const SPIR_KERNEL: u32 = 76;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'c>(LLVMValueRef, PhantomData<&'c ()>);

type KindTest = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

pub fn name_of(global: impl AsValueRef) -> String {
    Value::of(global).name()
}

pub fn is_kernel(function: FunctionValue) -> bool {
    function.get_call_conventions() == SPIR_KERNEL && is_defined(function)
}

pub fn is_defined(function: FunctionValue) -> bool {
    !function.as_global_value().is_declaration()
}

pub fn instructions(function: FunctionValue<'_>) -> impl Iterator<Item = Value<'_>> {
    function.get_basic_block_iter().flat_map(|block| {
        // SAFETY: the block is live.
        let first = Value::wrap(unsafe { LLVMGetFirstInstruction(block.as_mut_ptr()) });
        // SAFETY: each is an instruction.
        successors(first, |previous| Value::wrap(unsafe { LLVMGetNextInstruction(previous.0) }))
    })
}

pub fn string_attribute(function: FunctionValue, key: &str) -> Option<String> {
    let (function, length) = (function.as_value_ref(), key.len() as u32);
    // SAFETY: the key is `length` bytes, and the value is read only if the attribute exists.
    unsafe {
        let index = LLVMAttributeFunctionIndex;
        let found = LLVMGetStringAttributeAtIndex(function, index, key.as_ptr().cast(), length);
        let mut length = 0;
        (!found.is_null())
            .then(|| text(LLVMGetStringAttributeValue(found, &mut length), length as usize))
    }
}

/// The operands of the metadata that `function` has under `kind`.
pub fn attached<'c>(
    module: &Module<'c>,
    function: FunctionValue<'c>,
    kind: &str,
) -> Vec<Value<'c>> {
    let context = module.get_context();
    let kind = context.get_kind_id(kind);
    // SAFETY: indices stay below `count`, and the entries are freed after their last use.
    let node = unsafe {
        let mut count = 0;
        let entries = LLVMGlobalCopyAllMetadata(function.as_value_ref(), &mut count);
        let node = (0..count as u32)
            .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind)
            .map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
        LLVMDisposeValueMetadataEntries(entries);
        node.and_then(|node| Value::wrap(LLVMMetadataAsValue(context.raw(), node)))
    };
    node.into_iter().flat_map(Value::operands).collect()
}

/// # Safety
/// `data` is null or points to `length` bytes.
unsafe fn text(data: *const c_char, length: usize) -> String {
    if data.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(data.cast(), length) }).into_owned()
}

impl<'c> Value<'c> {
    pub fn of(value: impl AsValueRef + 'c) -> Self {
        Self(value.as_value_ref(), PhantomData)
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0
    }

    fn wrap(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    fn is(self, test: KindTest) -> bool {
        // SAFETY: LLVM's kind tests take any value.
        !unsafe { test(self.0) }.is_null()
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: any value has a name of the length that LLVM gives.
        unsafe { text(LLVMGetValueName2(self.0, &mut length), length) }
    }

    pub fn rename(self, name: &str) {
        // SAFETY: LLVM copies the bytes.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn value_type(self) -> AnyTypeEnum<'c> {
        // SAFETY: any value has a type.
        unsafe { AnyTypeEnum::new(LLVMTypeOf(self.0)) }
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        let has_operands = self.is(LLVMIsAUser) || self.is(LLVMIsAMDNode);
        // SAFETY: users and metadata nodes have operands.
        let count = if has_operands { unsafe { LLVMGetNumOperands(self.0) } } else { 0 };
        // SAFETY: the index is in range.
        (0..count as u32).filter_map(move |i| Self::wrap(unsafe { LLVMGetOperand(self.0, i) }))
    }

    /// Once for each use. None for a constant, whose uses LLVM may not record.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let some = |found: LLVMUseRef| (!found.is_null()).then_some(found);
        // SAFETY: any value but a constant has a list of uses.
        let first = (!self.is(LLVMIsAConstant)).then(|| unsafe { LLVMGetFirstUse(self.0) });
        // SAFETY: each use is live.
        let uses = successors(first.and_then(some), move |&it| some(unsafe { LLVMGetNextUse(it) }));
        // SAFETY: each use has a user.
        uses.filter_map(|it| Self::wrap(unsafe { LLVMGetUser(it) }))
    }

    /// Adds the functions and variables that this constant is or is made of.
    pub fn collect_globals(self, found: &mut impl Extend<Self>) {
        if self.is(LLVMIsAGlobalVariable) || self.is(LLVMIsAFunction) {
            found.extend([self]);
        } else if self.is(LLVMIsAConstant) {
            self.operands().for_each(|operand| operand.collect_globals(found));
        }
    }

    pub fn as_function(self) -> Option<FunctionValue<'c>> {
        // SAFETY: the value is a function.
        self.is(LLVMIsAFunction).then(|| unsafe { FunctionValue::new(self.0) })?
    }

    pub fn as_variable(self) -> Option<GlobalValue<'c>> {
        // SAFETY: the value is a global.
        self.is(LLVMIsAGlobalVariable).then(|| unsafe { GlobalValue::new(self.0) })
    }

    pub fn initializer(self) -> Option<Self> {
        // SAFETY: the value is a variable.
        self.is(LLVMIsAGlobalVariable).then(|| Self::wrap(unsafe { LLVMGetInitializer(self.0) }))?
    }

    pub fn remove_initializer(self) {
        if self.is(LLVMIsAGlobalVariable) {
            // SAFETY: the value is a variable, and null means no initializer.
            unsafe { LLVMSetInitializer(self.0, std::ptr::null_mut()) }
        }
    }

    pub fn leave_comdat(self) {
        if self.is(LLVMIsAGlobalObject) {
            // SAFETY: the value is a global object, and null means no comdat.
            unsafe { inkwell::llvm_sys::comdat::LLVMSetComdat(self.0, std::ptr::null_mut()) }
        }
    }

    pub fn is_unused_global(self) -> bool {
        // SAFETY: the value is a global.
        self.is(LLVMIsAGlobalValue) && unsafe { shim::ferrocl_is_unused(self.0) }
    }

    pub fn replace_uses_with(self, other: Self) {
        assert_eq!(self.value_type(), other.value_type());
        // SAFETY: the types are equal.
        unsafe { LLVMReplaceAllUsesWith(self.0, other.0) }
    }

    pub fn is_zero_or_undefined(self) -> bool {
        // SAFETY: both take any value.
        unsafe { LLVMIsNull(self.0) != 0 || LLVMIsUndef(self.0) != 0 }
    }

    pub fn as_integer(self) -> Option<u64> {
        // SAFETY: the value is an integer constant.
        self.is(LLVMIsAConstantInt).then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    pub fn as_string(self) -> Option<String> {
        let mut length = 0;
        // SAFETY: the value is a metadata string, of the length that LLVM gives.
        let read = || unsafe { text(LLVMGetMDString(self.0, &mut length), length as usize) };
        self.is(LLVMIsAMDString).then(read)
    }

    pub fn opcode(self) -> Option<LLVMOpcode> {
        // SAFETY: the value is an instruction.
        self.is(LLVMIsAInstruction).then(|| unsafe { LLVMGetInstructionOpcode(self.0) })
    }

    /// What a call calls, and the type that it takes it to have.
    pub fn callee(self) -> Option<(Self, FunctionType<'c>)> {
        // SAFETY: the value is a call.
        self.is(LLVMIsACallInst).then(|| unsafe {
            let callee = Self(LLVMGetCalledValue(self.0), PhantomData);
            (callee, FunctionType::new(LLVMGetCalledFunctionType(self.0)))
        })
    }

    pub fn set_call_convention(self, convention: u32) {
        if self.is(LLVMIsACallInst) {
            // SAFETY: the value is a call.
            unsafe { LLVMSetInstructionCallConv(self.0, convention) }
        }
    }

    pub fn is_inline_assembly(self) -> bool {
        self.is(LLVMIsAInlineAsm)
    }

    pub fn allocated_type(self) -> Option<BasicTypeEnum<'c>> {
        // SAFETY: the value is an `alloca`, whose type is sized.
        self.is(LLVMIsAAllocaInst)
            .then(|| unsafe { BasicTypeEnum::new(LLVMGetAllocatedType(self.0)) })
    }

    /// The start of a message about this instruction or function: `file:line:column: `, or less.
    pub fn place(self) -> String {
        let is_instruction = self.is(LLVMIsAInstruction);
        if !is_instruction && !self.is(LLVMIsAFunction) {
            return String::new();
        }
        // SAFETY: instructions and functions have lines, and instructions have columns.
        let (file, line, column) = unsafe {
            let mut length = 0;
            let file = text(LLVMGetDebugLocFilename(self.0, &mut length), length as usize);
            let column = if is_instruction { LLVMGetDebugLocColumn(self.0) } else { 0 };
            (file, LLVMGetDebugLocLine(self.0), column)
        };
        match (line, column) {
            (0, _) => String::new(),
            (_, 0) => format!("{file}:{line}: "),
            _ => format!("{file}:{line}:{column}: "),
        }
    }
}
