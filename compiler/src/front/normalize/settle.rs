//! Removes the freedoms by which two tiers, or two widths, could give different results.

use ferrocl_abi::protocol::GenerateRequest;
use ferrocl_abi::target::Contraction;

use super::aliasing::may_synchronize;
use crate::llvm::{self, Builder, Module, Opcode, Place, Val};

/// Comes before the name of every function but the entry.
pub const FUNCTION_PREFIX: &str = "function.";

/// Settles contraction and fast math, and makes all but `entry` internal functions.
pub fn settle(module: &Module, entry: Val, request: &GenerateRequest) {
    let builder = Builder::new(module);
    // `restrict` says nothing of what other work-items write before a barrier or under a lock.
    let shares_memory = request.kernel.observes_groups
        || request.kernel.uses_sub_groups
        || llvm::functions(module).into_iter().flat_map(Val::instructions).any(may_synchronize);
    for function in llvm::functions(module).into_iter().filter(|f| !f.is_declaration()) {
        function.use_c_convention();
        function.remove_attribute(Place::Function, "convergent");
        if function != entry {
            function.make_internal();
            // LLVM must not take a program's own `strlen` for the C library's.
            function.rename(&format!("{FUNCTION_PREFIX}{}", function.name()));
        }
        for index in (0..function.parameters().len()).filter(|_| shares_memory && function != entry)
        {
            function.remove_attribute(Place::Parameter(index), "noalias");
        }
        for inst in function.instructions() {
            inst.drop_fast_math();
            inst.remove_metadata("fpmath");
            let Some(callee) = inst.called_function() else { continue };
            callee.use_c_convention();
            inst.use_c_convention();
            // The primitives that are convergent still say so themselves.
            inst.remove_attribute(Place::Function, "convergent");
            if callee.is_declaration() && callee.name().starts_with("llvm.fmuladd.") {
                contract(&builder, inst, request.target.contraction);
            }
        }
    }
}

fn contract(builder: &Builder, inst: Val, contraction: Contraction) {
    let args = inst.call_arguments();
    builder.insert_before(inst);
    let is_half = inst.ty().scalar().scalar_bits() == Some(16);
    inst.replace(if contraction == Contraction::Fused && !is_half {
        builder.intrinsic("llvm.fma", &[inst.ty()], &args)
    } else {
        let product = builder.binary(Opcode::LLVMFMul, args[0], args[1]);
        builder.binary(Opcode::LLVMFAdd, product, args[2])
    });
}
