//! Puts an inlined kernel in SSA form, without losing an access that may be at fault.

use crate::Failure;
use crate::llvm::machine::run_passes;
use crate::llvm::{Builder, Module, Opcode, Place, Ty, TypeKind, Val};

/// Only inlined code gets tests, so `noinline` must not keep a function with pointers out.
pub fn allow_inlining(module: &Module) {
    for function in module.functions() {
        if function.parameters().iter().any(|parameter| parameter.ty().is_pointer()) {
            function.remove_attribute(Place::Function, "noinline");
        }
    }
}

/// SROA drops accesses that it sees to be out of bounds. So it gets only the variables that hold
/// pointers, whose objects are best followed through registers.
pub fn simplify(module: &Module, entry: Val) -> Result<(), Failure> {
    run_passes(module, "function(mem2reg)", None)?;
    let builder = Builder::new(module);
    let instructions = entry.instructions();
    let mut escapes = Vec::new();
    for (&variable, &next) in instructions.iter().zip(&instructions[1..]) {
        if variable.opcode() == Some(Opcode::LLVMAlloca)
            && !holds_pointer(variable.allocated_type())
        {
            let ty = builder.function_type(builder.void(), &[variable.ty()]);
            builder.insert_before(next);
            escapes.push(builder.call(
                builder.void(),
                builder.add_function("ferrocl.escape", ty),
                &[variable],
            ));
        }
    }
    run_passes(module, "function(sroa)", None)?;
    escapes.into_iter().for_each(Val::erase);
    // Some of the rest escaped only into what SROA has now taken apart.
    run_passes(module, "function(mem2reg)", None)
}

fn holds_pointer(ty: Ty) -> bool {
    match (ty.kind(), ty.member_count()) {
        (TypeKind::LLVMStructTypeKind, Some(count)) => {
            (0..count).any(|it| holds_pointer(ty.member(it)))
        }
        (_, Some(_)) => holds_pointer(ty.member(0)),
        (_, None) => ty.is_pointer(),
    }
}
