//! The ways of writing calls and bodies that the front ends share.

use crate::llvm::{Builder, Module, Val};

impl<'m> Builder<'m> {
    /// A builder in the first block of `function`, which was a declaration until now.
    pub(in crate::front) fn define_body(module: &'m Module, function: Val) -> Self {
        // A prototype's debug information may not stay on a definition.
        function.clear_metadata();
        let builder = Self::new(module);
        builder.start(function);
        builder
    }

    /// Calls `function` by its own convention.
    pub(in crate::front) fn call_function(&self, function: Val, arguments: &[Val]) -> Val {
        let call = self.call(function.global_type().result(), function, arguments);
        call.set_convention(function.convention());
        call
    }

    /// Puts `value` in the place of `call`, whose result is an integer of any size.
    pub(in crate::front) fn replace_with_integer(&self, call: Val, value: Val) {
        call.replace(self.resize(value, call.ty().scalar_bits().unwrap_or(64), true));
    }
}
