//! Gives a meaning to what OpenCL C leaves undefined in a program's own code, so that every tier
//! does the same. The kernellib, which is linked afterwards, looks after its own.

use crate::llvm::{Builder, IntPredicate, Layout, Module, Opcode, Place, Val};

/// Makes division and conversion to integer defined for all operands.
pub fn define_operations(module: &Module) {
    let builder = Builder::new(module);
    for function in module.functions() {
        // From here on `noinline` marks the kernellib's rare paths.
        function.remove_attribute(Place::Function, "noinline");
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

/// Starts each scalar or vector variable at zero. LLVM takes one that was never set for a different
/// value at each use, and drops the code that branches on it.
pub fn clear_variables(module: &Module) {
    let builder = Builder::new(module);
    for variable in variables(module) {
        let ty = variable.allocated_type();
        if ty.scalar().scalar_bits().is_some() {
            initialize_here(&builder, variable);
            builder.store(variable, ty.zero());
        }
    }
}

/// Starts every byte of every variable at zero: arrays, structures and padding too.
pub fn zero_private_memory(module: &Module) {
    let (builder, layout) = (Builder::new(module), Layout::of(module));
    let constant = |bits, value| builder.constant(builder.int(bits), value);
    for variable in variables(module) {
        // Lifting refuses a variable of any other size.
        let Some(count) = variable.operand(0).constant_bits() else { continue };
        let size = constant(64, layout.size(variable.allocated_type()).saturating_mul(count));
        let arguments = [variable, constant(8, 0), size, constant(1, 0)];
        initialize_here(&builder, variable);
        builder.intrinsic("llvm.memset", &[variable.ty(), size.ty()], &arguments);
    }
}

fn variables(module: &Module) -> Vec<Val> {
    let all = module.functions().into_iter().flat_map(Val::instructions);
    all.filter(|inst| inst.is(Opcode::LLVMAlloca)).collect()
}

/// Moves the builder to just after a variable, and removes the lifetime markers that would make
/// what is stored there undefined again.
fn initialize_here(builder: &Builder, variable: Val) {
    for user in variable.users() {
        if user.called_function().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."))
        {
            user.erase();
        }
    }
    builder.insert_before(variable.next_instruction());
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
