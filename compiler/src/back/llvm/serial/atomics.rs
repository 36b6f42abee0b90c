//! One work-item's atomic.

use crate::back::llvm::folds::combine;
use crate::ir::{Access, Atomic, Fold, Space};
use crate::llvm::{Builder, IntPredicate, Opcode, RmwOp, Ty, Val};

/// `args` are the address and the operands, and `result` is void for a store.
pub fn emit(b: &Builder, atomic: Atomic, access: Access, result: Ty, args: &[Val]) -> Val {
    let (address, ty) = (args[0], args.get(1).map_or(result, |operand| operand.ty()));
    // One thread runs a whole group, so its memory needs no lock.
    if access.space == Space::Owned {
        let old = b.load(ty, address);
        b.store(address, updated(b, atomic, old, &args[1..]));
        return old;
    }
    use RmwOp::*;
    let bytes = ty.scalar_bits().unwrap_or(64) / 8;
    let op = match (atomic, ty.is_float()) {
        (Atomic::Load, _) => return b.make_atomic(b.load(ty, address), bytes),
        (Atomic::Store, _) => return b.make_atomic(b.store(address, args[1]), bytes),
        (Atomic::CompareExchange, _) => return b.compare_exchange(address, args[1], args[2]),
        (Atomic::Exchange, _) => LLVMAtomicRMWBinOpXchg,
        (Atomic::Subtract, false) => LLVMAtomicRMWBinOpSub,
        (Atomic::Subtract, true) => LLVMAtomicRMWBinOpFSub,
        (Atomic::Update(fold), is_float) => match (fold, is_float) {
            (Fold::Add, false) => LLVMAtomicRMWBinOpAdd,
            (Fold::Add, true) => LLVMAtomicRMWBinOpFAdd,
            (Fold::Min, false) => LLVMAtomicRMWBinOpMin,
            (Fold::Min, true) => LLVMAtomicRMWBinOpFMin,
            (Fold::Max, false) => LLVMAtomicRMWBinOpMax,
            (Fold::Max, true) => LLVMAtomicRMWBinOpFMax,
            (Fold::UMin, _) => LLVMAtomicRMWBinOpUMin,
            (Fold::UMax, _) => LLVMAtomicRMWBinOpUMax,
            (Fold::And, _) => LLVMAtomicRMWBinOpAnd,
            (Fold::Or, _) => LLVMAtomicRMWBinOpOr,
            (Fold::Xor, _) => LLVMAtomicRMWBinOpXor,
            (Fold::Mul, _) => unreachable!("no atomic multiplies"),
        },
    };
    b.atomic_update(op, address, args[1])
}

/// What memory holds after an atomic that found `old`.
pub fn updated(b: &Builder, atomic: Atomic, old: Val, operands: &[Val]) -> Val {
    match atomic {
        Atomic::Load => old,
        Atomic::Store | Atomic::Exchange => operands[0],
        Atomic::CompareExchange => {
            b.select(b.compare(IntPredicate::LLVMIntEQ, old, operands[0]), operands[1], old)
        }
        Atomic::Subtract if old.ty().is_float() => b.binary(Opcode::LLVMFSub, old, operands[0]),
        Atomic::Subtract => b.binary(Opcode::LLVMSub, old, operands[0]),
        Atomic::Update(fold) => combine(b, fold, old, operands[0]),
    }
}
