//! A view of any value of a module that a user supplied. Each method tests the kind of its value
//! first, and gives nothing for another kind.

use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMAttributeFunctionIndex;
use inkwell::llvm_sys::comdat::LLVMSetComdat;
use inkwell::llvm_sys::core::*;
use inkwell::module::Module;
use inkwell::types::{AnyTypeEnum, BasicTypeEnum, FunctionType};
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue};

use super::read::text;
use super::*;
use crate::shim::ferrocl_is_unused;

pub const SPIR_FUNCTION: u32 = 75;
pub const SPIR_KERNEL: u32 = 76;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'c>(Val, PhantomData<&'c ()>);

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
    Val(function.as_value_ref()).instructions().into_iter().map(Value::new)
}

pub fn string_attribute(function: FunctionValue, key: &str) -> Option<String> {
    let (function, index) = (function.as_value_ref(), LLVMAttributeFunctionIndex);
    let found = llvm!(LLVMGetStringAttributeAtIndex(
        function,
        index,
        key.as_ptr().cast(),
        key.len() as u32
    ));
    let mut length = 0;
    (!found.is_null())
        .then(|| text(llvm!(LLVMGetStringAttributeValue(found, &mut length)), length as usize))
}

/// The operands of the metadata that `function` has under `kind`.
pub fn attached<'c>(
    module: &Module<'c>,
    function: FunctionValue<'c>,
    kind: &str,
) -> Vec<Value<'c>> {
    let (context, mut count) = (module.get_context(), 0);
    let kind = context.get_kind_id(kind);
    let entries = llvm!(LLVMGlobalCopyAllMetadata(function.as_value_ref(), &mut count));
    let node = (0..count as u32)
        .find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind)
        .map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
    llvm!(LLVMDisposeValueMetadataEntries(entries));
    let node = node.and_then(|node| Val::checked(llvm!(LLVMMetadataAsValue(context.raw(), node))));
    node.into_iter().map(Value::new).flat_map(Value::operands).collect()
}

impl<'c> Value<'c> {
    pub fn of(value: impl AsValueRef + 'c) -> Self {
        Self::new(Val(value.as_value_ref()))
    }

    fn new(value: Val) -> Self {
        Self(value, PhantomData)
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0.0
    }

    fn is(self, test: KindTest) -> bool {
        !llvm!(test(self.raw())).is_null()
    }

    pub fn name(self) -> String {
        self.0.name()
    }

    pub fn rename(self, name: &str) {
        self.0.rename(name);
    }

    pub fn value_type(self) -> AnyTypeEnum<'c> {
        // SAFETY: any value has a type.
        unsafe { AnyTypeEnum::new(self.0.ty().0) }
    }

    /// A metadata node's empty operands are left out.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        let operands = (self.is(LLVMIsAUser) || self.is(LLVMIsAMDNode)).then(|| self.0.operands());
        operands.into_iter().flatten().filter(|operand| !operand.0.is_null()).map(Self::new)
    }

    /// Once for each use. None for a constant, whose uses LLVM may not record.
    pub fn users(self) -> impl Iterator<Item = Self> {
        (!self.is(LLVMIsAConstant)).then(|| self.0.users()).into_iter().flatten().map(Self::new)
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
        self.is(LLVMIsAFunction).then(|| unsafe { FunctionValue::new(self.raw()) })?
    }

    pub fn as_variable(self) -> Option<GlobalValue<'c>> {
        // SAFETY: the value is a global.
        self.is(LLVMIsAGlobalVariable).then(|| unsafe { GlobalValue::new(self.raw()) })
    }

    pub fn initializer(self) -> Option<Self> {
        self.is(LLVMIsAGlobalVariable).then(|| self.0.initializer())?.map(Self::new)
    }

    pub fn remove_initializer(self) {
        if self.is(LLVMIsAGlobalVariable) {
            llvm!(LLVMSetInitializer(self.raw(), std::ptr::null_mut()));
        }
    }

    pub fn leave_comdat(self) {
        if self.is(LLVMIsAGlobalObject) {
            llvm!(LLVMSetComdat(self.raw(), std::ptr::null_mut()));
        }
    }

    pub fn is_unused_global(self) -> bool {
        self.is(LLVMIsAGlobalValue) && llvm!(ferrocl_is_unused(self.raw()))
    }

    pub fn replace_uses_with(self, other: Self) {
        assert_eq!(self.value_type(), other.value_type());
        self.0.replace_uses(other.0);
    }

    pub fn is_zero_or_undefined(self) -> bool {
        self.0.is_null() || llvm!(LLVMIsUndef(self.raw())) != 0
    }

    pub fn as_integer(self) -> Option<u64> {
        self.is(LLVMIsAConstantInt).then(|| self.0.constant_bits())?
    }

    pub fn as_string(self) -> Option<String> {
        let mut length = 0;
        let read = || text(llvm!(LLVMGetMDString(self.raw(), &mut length)), length as usize);
        self.is(LLVMIsAMDString).then(read)
    }

    pub fn opcode(self) -> Option<Opcode> {
        self.is(LLVMIsAInstruction).then(|| self.0.opcode())?
    }

    /// What a call calls, and the type that it takes it to have.
    pub fn callee(self) -> Option<(Self, FunctionType<'c>)> {
        // SAFETY: the value is a call.
        let ty = || unsafe { FunctionType::new(LLVMGetCalledFunctionType(self.raw())) };
        self.is(LLVMIsACallInst).then(|| (Self::new(self.0.callee()), ty()))
    }

    pub fn set_call_convention(self, convention: u32) {
        if self.is(LLVMIsACallInst) {
            llvm!(LLVMSetInstructionCallConv(self.raw(), convention));
        }
    }

    pub fn is_inline_assembly(self) -> bool {
        self.is(LLVMIsAInlineAsm)
    }

    pub fn allocated_type(self) -> Option<BasicTypeEnum<'c>> {
        // SAFETY: the value is an `alloca`, whose type is sized.
        self.is(LLVMIsAAllocaInst).then(|| unsafe { BasicTypeEnum::new(self.0.allocated_type().0) })
    }

    /// The start of a message about this instruction or function: `file:line:column: `, or less.
    pub fn place(self) -> String {
        let is_instruction = self.is(LLVMIsAInstruction);
        let line = (is_instruction || self.is(LLVMIsAFunction)).then(|| self.0.source_line());
        let Some((file, line)) = line.flatten() else { return String::new() };
        match if is_instruction { llvm!(LLVMGetDebugLocColumn(self.raw())) } else { 0 } {
            0 => format!("{file}:{line}: "),
            column => format!("{file}:{line}:{column}: "),
        }
    }
}
