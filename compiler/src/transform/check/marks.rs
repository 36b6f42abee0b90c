//! Reads the marks that `front/normalize/checked.rs` leaves in a kernel.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// An instruction that is only there to tell the checks something.
#[derive(Clone, Copy)]
pub enum Mark {
    /// It gives a value that was never written.
    Unwritten,
    /// All of the variable at this address was never written.
    Forget(Value),
    /// It stands for a fence, whose flags are the distance of its address from this one.
    Fence(Value),
}

pub fn mark_of(kernel: &Function, value: Value) -> Option<Mark> {
    let inst = &kernel[value];
    let is = |address, mark| kernel.globals.get(&address).is_some_and(|it| it.symbol == mark);
    match inst.op {
        Op::Load(_) => match base_of(kernel, inst.args[0]) {
            base if is(base, UNWRITTEN_MARK) => Some(Mark::Unwritten),
            base => is(base, FENCE_MARK).then_some(Mark::Fence(base)),
        },
        Op::Store(_) => is(inst.args[1], UNWRITTEN_MARK).then(|| Mark::Forget(inst.args[0])),
        _ => None,
    }
}

/// The private variables that get a twin, each with whether a [`Mark::Forget`] fills that in.
pub fn twinned_variables(kernel: &Function) -> FxHashMap<Storage, bool> {
    let mut twinned = FxHashMap::default();
    for value in kernel.instructions().filter(|&value| matches!(kernel[value].op, Op::Store(_))) {
        let args = &kernel[value].args;
        let is_forgotten = mark_of(kernel, value).is_some();
        if let Op::Storage(storage) = kernel[base_of(kernel, args[0])].op
            && kernel.storage[storage].kind == StorageKind::Private
            && (is_forgotten || mark_of(kernel, args[1]).is_some())
        {
            *twinned.entry(storage).or_default() |= is_forgotten;
        }
    }
    twinned
}

fn base_of(kernel: &Function, mut address: Value) -> Value {
    while let Op::Offset { .. } = kernel[address].op {
        address = kernel[address].args[0];
    }
    address
}
