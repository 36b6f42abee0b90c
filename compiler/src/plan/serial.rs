//! Chooses how a packet runs what has no vector form: calls, atomics and long copies.

use super::Plan;
use crate::ir::*;

/// Lanes of all the atomics in a function, past which they are not written out.
const MOST_UNROLLED_LANES: usize = 512;

/// How the lanes take their turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turns {
    /// One run serves all.
    Once,
    /// The lanes update one integer, so their operands are folded first, as if in their order.
    Combined(Fold),
    /// Written out for each lane. Idle lanes use the sink.
    Unrolled,
    /// A loop over the active lanes.
    Loop,
}

/// The number of atomics on the thread's own memory in `function`.
pub(super) fn count_owned_atomics(function: &Function) -> usize {
    function.instructions().filter(|&value| is_owned_atomic(function[value].op)).count()
}

fn is_owned_atomic(op: Op) -> bool {
    matches!(op, Op::Atomic(_, access) if access.space == Space::Owned)
}

impl Plan<'_> {
    /// How `value`, which stands in `block`, runs. None if it has a vector form.
    pub fn turns(&self, block: Block, value: Value) -> Option<Turns> {
        let (inst, shapes, lanes) = (&self.function[value], &self.shapes, self.packet.lanes());
        let fold = match inst.op {
            Op::Atomic(Atomic::Update(fold), _) => Some(fold),
            Op::Atomic(Atomic::Subtract, _) => Some(Fold::Add),
            Op::Call { lanewise: true, .. } if shapes[value].known().is_none() => return None,
            Op::Atomic(..) | Op::Call { .. } | Op::HostCall | Op::Copy | Op::Fill => None,
            // Each row has one address, and its lanes have several values for it.
            Op::Store(_)
                if shapes[inst.args[0]].known() == Some(0)
                    && shapes[inst.args[0]].rows_differ
                    && shapes[inst.args[1]].known() != Some(0) =>
            {
                None
            }
            _ => return None,
        };
        let is_uniform = |&arg: &Value| shapes[arg].is_uniform();
        let is_affordable = self.owned_atomics * lanes as usize <= MOST_UNROLLED_LANES
            && !self.branches[block].is_cold;
        Some(match fold {
            _ if lanes == 1 || (!inst.op.has_effect() && inst.args.iter().all(is_uniform)) => {
                Turns::Once
            }
            Some(fold) if is_uniform(&inst.args[0]) && !inst.ty.is_float() => Turns::Combined(fold),
            _ if is_owned_atomic(inst.op) && is_affordable => Turns::Unrolled,
            _ => Turns::Loop,
        })
    }
}
