//! Finds where LLVM's `nsw` is a fact.
//!
//! The flag only says that an overflow gives poison, and LLVM moves such operations out of their
//! guards. An overflow is ruled out only if the poison would go on to decide an address or a branch.

use rustc_hash::FxHashSet;

use crate::llvm::{Label, Opcode, Val};

/// The values that are not poison in any valid run of `block`.
pub fn never_poison(block: Label) -> FxHashSet<Val> {
    use Opcode::*;
    let mut found = FxHashSet::default();
    for inst in block.instructions().collect::<Vec<_>>().into_iter().rev() {
        match inst.opcode() {
            Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMBr) => {
                found.insert(inst.operand(0));
            }
            Some(LLVMStore) => _ = found.insert(inst.operand(1)),
            Some(
                LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMAnd | LLVMOr | LLVMSExt | LLVMZExt
                | LLVMTrunc | LLVMICmp | LLVMGetElementPtr | LLVMAddrSpaceCast,
            ) if found.contains(&inst) => found.extend(inst.operands()),
            _ => {}
        }
    }
    found
}
