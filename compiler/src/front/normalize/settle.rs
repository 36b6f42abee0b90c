//! Removes the freedoms by which two tiers, or two widths, could give different results.

use ferrocl_abi::protocol::{GenerateRequest, Tier};
use ferrocl_abi::target::Contraction;

use super::aliasing::may_synchronize;
use crate::llvm::{self, Builder, IntPredicate, Module, Opcode, Place, Val};

/// Makes division and conversion to integer defined for all operands, and starts each scalar or vector
/// variable at zero. The kernellib, which is linked afterwards, looks after its own.
pub fn user_code(module: &Module, tier: Tier) {
    let builder = Builder::new(module);
    for function in llvm::functions(module) {
        // From here on `noinline` marks the kernellib's rare paths.
        function.remove_attribute(Place::Function, "noinline");
        if tier != Tier::Checked {
            let mut variables = function.instructions();
            variables.retain(|inst| inst.opcode() == Some(Opcode::LLVMAlloca));
            variables.into_iter().for_each(|variable| clear(&builder, variable));
        }
        for inst in function.instructions() {
            use Opcode::*;
            match inst.opcode() {
                Some(op @ (LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem)) => {
                    divide(&builder, inst, op)
                }
                Some(LLVMFPToSI) => saturate(&builder, inst, "llvm.fptosi.sat"),
                Some(LLVMFPToUI) => saturate(&builder, inst, "llvm.fptoui.sat"),

                Some(LLVMCall) => inst.remove_attribute(Place::Function, "noinline"),
                _ => {}
            }
        }
    }
}

/// LLVM takes a variable that was never set for a different value at each use, and drops the code
/// that branches on it.
fn clear(builder: &Builder, variable: Val) {
    let ty = variable.allocated_type();
    if ty.scalar().scalar_bits().is_none() {
        return;
    }
    for user in variable.users() {
        if user.called_function().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."))
        {
            user.erase();
        }
    }
    builder.insert_before(variable.next_instruction());
    builder.store(variable, ty.zero());
}

/// Divides by 1 in place of 0, and negates in place of dividing by -1. The test looks at the
/// divisor alone, so that a uniform divisor stays uniform.
fn divide(builder: &Builder, inst: Val, op: Opcode) {
    let (dividend, divisor, ty) = (inst.operand(0), inst.operand(1), inst.ty());
    builder.insert_before(inst);
    let minus_one = builder.compare(IntPredicate::LLVMIntEQ, divisor, ty.ones());
    let traps = match op {
        Opcode::LLVMSDiv | Opcode::LLVMSRem => {
            let next = builder.binary_with(Opcode::LLVMAdd, divisor, 1);
            builder.compare_with(IntPredicate::LLVMIntULE, next, 1)
        }
        _ => builder.compare_with(IntPredicate::LLVMIntEQ, divisor, 0),
    };
    if traps.is_null() {
        return;
    }
    let safe = builder.select(traps, builder.constant(ty, 1), divisor);
    let mut result = builder.binary(op, dividend, safe);
    if op == Opcode::LLVMSDiv {
        let negated = builder.binary(Opcode::LLVMSub, ty.zero(), dividend);
        result = builder.select(minus_one, negated, result);
    }
    inst.replace(result);
}

fn saturate(builder: &Builder, inst: Val, intrinsic: &str) {
    let number = inst.operand(0);
    builder.insert_before(inst);
    inst.replace(builder.intrinsic(intrinsic, &[inst.ty(), number.ty()], &[number]));
}

pub fn all_code(module: &Module, entry: Val, request: &GenerateRequest) {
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
            function.rename(&format!("function.{}", function.name()));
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
