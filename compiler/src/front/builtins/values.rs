//! Small things that the other modules here ask of LLVM's values.

use inkwell::builder::{Builder, BuilderError};
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::llvm_sys::core::{
    LLVMGetCalledValue, LLVMGlobalClearMetadata, LLVMReplaceAllUsesWith,
};
use inkwell::module::Module;
use inkwell::types::FunctionType;
use inkwell::values::{
    AnyValueEnum, AsValueRef, BasicMetadataValueEnum, BasicValue, BasicValueEnum, CallSiteValue,
    FunctionValue, GlobalValue, InstructionValue, IntValue,
};

pub fn name_of(symbol: GlobalValue) -> String {
    symbol.get_name().to_string_lossy().into_owned()
}

pub fn begin_body<'ctx>(module: &Module<'ctx>, function: FunctionValue<'ctx>) -> Builder<'ctx> {
    // A prototype's debug information may not stay on a definition.
    // SAFETY: a function is a global object.
    unsafe { LLVMGlobalClearMetadata(function.as_value_ref()) };
    let context = module.get_context();
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(function, ""));
    builder
}

pub fn call<'ctx>(
    builder: &Builder<'ctx>,
    callee: FunctionValue<'ctx>,
    arguments: &[BasicMetadataValueEnum<'ctx>],
) -> Result<Option<BasicValueEnum<'ctx>>, BuilderError> {
    let site = builder.build_call(callee, arguments, "")?;
    site.set_call_convention(callee.get_call_conventions());
    Ok(site.try_as_basic_value().basic())
}

/// Declares a function of `primitives.h`.
pub fn primitive<'ctx>(
    module: &Module<'ctx>,
    name: &str,
    function_type: FunctionType<'ctx>,
) -> FunctionValue<'ctx> {
    module.get_function(name).unwrap_or_else(|| {
        let function = module.add_function(name, function_type, None);
        function.set_call_conventions(LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
        function
    })
}

/// A call that gives an integer.
pub struct Call<'ctx>(InstructionValue<'ctx>);

impl<'ctx> Call<'ctx> {
    pub fn all_of(function: FunctionValue<'ctx>) -> Vec<Self> {
        let first = function.as_global_value().as_pointer_value().get_first_use();
        let users = std::iter::successors(first, |used| used.get_next_use());
        let instructions = users.filter_map(|used| match used.get_user() {
            AnyValueEnum::IntValue(value) => value.as_instruction_value(),
            _ => None,
        });
        let calls_function = |instruction: &InstructionValue| {
            CallSiteValue::try_from(*instruction).is_ok()
                // SAFETY: the instruction is a call.
                && unsafe { LLVMGetCalledValue(instruction.as_value_ref()) } == function.as_value_ref()
        };
        instructions.filter(calls_function).map(Self).collect()
    }

    pub fn instruction(&self) -> InstructionValue<'ctx> {
        self.0
    }

    pub fn arguments(&self) -> impl Iterator<Item = BasicValueEnum<'ctx>> {
        // The last operand is the callee.
        (0..self.0.get_num_operands() - 1).filter_map(|index| self.0.get_operand(index)?.value())
    }

    /// Puts an integer in the call's place.
    pub fn replace(
        self,
        builder: &Builder<'ctx>,
        value: IntValue<'ctx>,
    ) -> Result<(), BuilderError> {
        let value = builder.build_int_cast(value, self.0.get_type().into_int_type(), "")?;
        // SAFETY: the cast gave both values the same type.
        unsafe { LLVMReplaceAllUsesWith(self.0.as_value_ref(), value.as_value_ref()) };
        self.0.erase_from_basic_block();
        Ok(())
    }
}

pub fn delete_if_unused(function: FunctionValue) {
    if function.as_global_value().as_pointer_value().get_first_use().is_none() {
        // SAFETY: nothing in the module refers to it, and callers hold no other handle.
        unsafe { function.delete() };
    }
}
