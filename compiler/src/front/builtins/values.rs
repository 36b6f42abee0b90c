//! The ways of writing calls and bodies that the front ends share.

use crate::llvm::{Builder, Module, Opcode, TypeKind, Val};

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

    /// Puts `results` in the place of an instruction that gives nothing, one value or a struct of
    /// them. The instruction stays if their types are not its own, or if its struct is used whole.
    pub(in crate::front) fn replace_with_members(&self, instruction: Val, results: &[Val]) {
        let (ty, users) = (instruction.ty(), instruction.users());
        match (ty.kind(), results) {
            (TypeKind::LLVMVoidTypeKind, []) => instruction.erase(),
            (TypeKind::LLVMStructTypeKind, _) => {
                let member = |user: Val| match user
                    .is(Opcode::LLVMExtractValue)
                    .then(|| user.indices())?[..]
                {
                    [index] => results.get(index as usize).filter(|it| it.ty() == user.ty()),
                    _ => None,
                };
                if let Some(members) =
                    users.iter().map(|&user| member(user)).collect::<Option<Vec<_>>>()
                {
                    users.into_iter().zip(members).for_each(|(user, &member)| user.replace(member));
                    instruction.erase();
                }
            }
            (_, &[only]) if only.ty() == ty => instruction.replace(only),
            _ => {}
        }
    }

    /// Calls a builtin that returns nothing, by its mangled name.
    pub(in crate::front) fn call_procedure(
        &self,
        module: &Module,
        symbol: &str,
        arguments: &[Val],
    ) -> Val {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call_function(
            module.declare(symbol, self.function_type(self.void(), &types)),
            arguments,
        )
    }

    /// Puts `value` in the place of `call`, whose result is an integer of any size.
    pub(in crate::front) fn replace_with_integer(&self, call: Val, value: Val) {
        call.replace(self.resize(value, call.ty().scalar_bits().unwrap_or(64), true));
    }
}
