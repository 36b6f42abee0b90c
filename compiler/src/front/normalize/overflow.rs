//! Makes signed arithmetic wrap wherever a result could show it.
//!
//! OpenCL C leaves signed overflow undefined, yet hashes and random number generators rely on it.
//! Only what computes indices and nothing else, and loop counters, keep LLVM's `nsw`: there it
//! saves a sign extension for each access.

use rustc_hash::FxHashSet;

use crate::llvm::{Opcode, Val};

/// The largest step of a counter that is no index. Larger ones are for mixing bits.
const LARGEST_STEP: u64 = 1 << 16;

/// Drops `nsw` in `function`. Indices that pass through variables in memory lose it too.
pub fn wrap_signed_arithmetic(function: Val) {
    let instructions = function.instructions();
    let is_address = |inst: &Val| inst.opcode() == Some(Opcode::LLVMGetElementPtr);
    let indices = sources(instructions.iter().copied().filter(is_address));
    let observed =
        sources(instructions.iter().copied().filter(|inst| !is_address(inst) && !is_term(*inst)));
    for inst in observed {
        use Opcode::*;
        let has_flag = matches!(inst.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl));
        if has_flag && !steps_counter(inst, &indices) {
            inst.allow_signed_wrap();
        }
    }
}

/// Whether `value` is an instruction that an index may be put together with.
fn is_term(value: Val) -> bool {
    use Opcode::*;
    !value.is_constant()
        && matches!(
            value.opcode(),
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMSExt | LLVMPHI | LLVMSelect)
        )
}

/// The terms that the operands of `users` are put together from.
fn sources(users: impl Iterator<Item = Val>) -> FxHashSet<Val> {
    let mut pending: Vec<Val> = users.flat_map(Val::operands).collect();
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if is_term(value) && found.insert(value) {
            pending.extend(value.operands());
        }
    }
    found
}

/// Whether `inst` adds to a phi that it feeds, for an index or by a small step towards a bound.
fn steps_counter(inst: Val, indices: &FxHashSet<Val>) -> bool {
    let counter = inst.operand(0);
    let is_small = |step: u64| u64::from((step as i32).unsigned_abs()) <= LARGEST_STEP;
    let is_compared =
        || [inst, counter].into_iter().flat_map(Val::users).any(|user| user.is(Opcode::LLVMICmp));
    matches!(inst.opcode(), Some(Opcode::LLVMAdd | Opcode::LLVMSub))
        && counter.opcode() == Some(Opcode::LLVMPHI)
        && counter.operands().contains(&inst)
        && (indices.contains(&counter)
            || (inst.operand(1).constant_bits().is_some_and(is_small) && is_compared()))
}
