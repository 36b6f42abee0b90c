//! Tells LLVM that buffers are disjoint, where that covers every way in which the kernel reaches them.
//!
//! The launch only knows that its arguments do not overlap. A pointer that the kernel finds in
//! memory or in a struct argument, or makes from an integer, may still lead into one of them.

use ferrocl_abi::signature::{ArgumentKind, KernelSignature};
use rustc_hash::FxHashSet;

use crate::llvm::{self, Module, Opcode, Place, Val, ValueKind};

/// Marks the buffer parameters of `entry` as `noalias`, if that is true of disjoint arguments.
/// The kernel must be inlined into `entry`, with its variables in SSA form.
pub fn declare_disjoint(module: &Module, entry: Val, signature: &KernelSignature) {
    let instructions: Vec<Val> =
        llvm::functions(module).into_iter().flat_map(Val::instructions).collect();
    let parameters = entry.parameters().into_iter().zip(&signature.arguments);
    let images: Vec<Val> = parameters
        .filter(|(_, argument)| matches!(argument.kind, ArgumentKind::Image(..)))
        .map(|(parameter, _)| parameter)
        .collect();
    let is_observed = |inst: Val| inst.ty().scalar_bits().is_none() || !inst.users().is_empty();
    if signature.observes_groups
        || signature.uses_sub_groups
        || instructions.iter().any(|&inst| may_synchronize(inst) && is_observed(inst))
        || !have_known_origins(instructions.into_iter().flat_map(addresses).collect(), &images)
    {
        return;
    }
    for (index, argument) in signature.arguments.iter().enumerate() {
        if matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant) {
            entry.add_attribute(Place::Parameter(index), "noalias", 0);
        }
    }
}

/// Whether `inst` can tell a work-item that another has written something. `noalias` would let LLVM
/// move other accesses across it.
pub fn may_synchronize(inst: Val) -> bool {
    match inst.opcode() {
        Some(Opcode::LLVMFence | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => true,
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => inst.is_atomic() || inst.is_volatile(),
        _ => false,
    }
}

/// The pointers that `inst` may access memory through.
fn addresses(inst: Val) -> Vec<Val> {
    match inst.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => {
            vec![inst.operand(0)]
        }
        Some(Opcode::LLVMStore) => vec![inst.operand(1)],
        Some(Opcode::LLVMCall) => {
            inst.call_arguments().into_iter().filter(|arg| arg.ty().is_pointer()).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether each pointer is derived from a parameter, a variable or the data of one of `images`.
fn have_known_origins(mut pointers: Vec<Val>, images: &[Val]) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(pointer) = pointers.pop() {
        if pointer.ty().points_to_local_memory() || !seen.insert(pointer) {
            continue;
        }
        match pointer.opcode() {
            Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast | Opcode::LLVMFreeze) => {
                pointers.push(pointer.operand(0));
            }
            Some(Opcode::LLVMSelect) => pointers.extend(&pointer.operands()[1..]),
            Some(Opcode::LLVMPHI) => pointers.extend(pointer.operands()),
            Some(Opcode::LLVMLoad) if images.contains(&pointer.operand(0)) => {}
            Some(Opcode::LLVMAlloca) => {}
            // A called function's parameters are checked as the arguments of its calls.
            None if pointer.is_constant() || pointer.kind() == ValueKind::LLVMArgumentValueKind => {
            }
            _ => return false,
        }
    }
    true
}
