//! Chooses the accesses that prefetch: those that take a few lines at a time from pages that are far
//! apart, which hardware does not foresee. Such an access remembers where it was some runs ago, and
//! expects to move as far again.

use cranelift_codegen::entity::SecondaryMap;

use super::View;
use crate::analysis::induction::counter_step;
use crate::ir::*;

/// How many iterations a strided loop looks ahead.
const STEPS: u64 = 4;
/// How many packets a tiled kernel looks ahead. That is a whole number of its groups, mostly.
const PACKETS: u64 = 16;
/// Longer rows, in bytes, are streams to the hardware.
const LONGEST_ROW: i64 = 128;
/// A counter that takes larger steps, in elements, lands on another page each time.
const LARGE_STEP: i64 = 1024;

/// How one access prefetches.
#[derive(Clone, Copy, Debug)]
pub struct Prefetch {
    /// How many runs back it looks, a power of two.
    pub history: u64,
    /// How many times as far as that it looks ahead.
    pub times: u64,
    pub row_bytes: i64,
}

/// The prefetch of each bundle that has one, under its leader.
pub fn plan(view: &View) -> SecondaryMap<Value, Option<Prefetch>> {
    let View { function, graph, shapes, packet, .. } = view;
    let mut accesses = function.instructions().filter_map(|value| function[value].op.access());
    // Such a kernel may move tiles through local memory, or through private arrays.
    let uses_own_memory = accesses.any(|access| access.space == Space::Owned);
    let mut prefetches = SecondaryMap::new();
    for &block in &graph.order {
        let strides_over_range =
            graph[block].in_loop.is_some_and(|header| takes_large_steps(view, header));
        for bundle in view.bundles.in_block(block) {
            let inst = &function[bundle.leader];
            let (shape, is_store) = (shapes[inst.args[0]], matches!(inst.op, Op::Store(_)));
            let is_shared = inst.op.access().is_some_and(|access| access.space == Space::Shared);
            let Some(stride @ 1..=16) = shape.known().filter(|_| is_shared) else { continue };
            let row_bytes = stride * i64::from(packet.columns());
            let is_tile =
                packet.rows > 1 && (is_store || shape.rows_differ) && row_bytes <= LONGEST_ROW;
            prefetches[bundle.leader] = match strides_over_range {
                true if !is_store => Some(Prefetch { history: 1, times: STEPS, row_bytes }),
                false if uses_own_memory && is_tile => {
                    Some(Prefetch { history: PACKETS, times: 1, row_bytes })
                }
                _ => None,
            };
        }
    }
    prefetches
}

/// Whether a loop starts at an id, and takes large steps.
fn takes_large_steps(view: &View, header: Block) -> bool {
    let function = view.function;
    let is_large = |step: Value| function.number(step).is_none_or(|number| number > LARGE_STEP);
    (0..).zip(&function.blocks[header].params).any(|(index, &param)| {
        view.shapes[param].known().is_some_and(|stride| stride != 0)
            && counter_step(function, view.graph, header, index).is_some_and(is_large)
    })
}
