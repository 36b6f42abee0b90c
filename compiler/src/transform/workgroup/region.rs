//! The control flow from one barrier up to the next ones.
//!
//! A region that starts inside a loop would enter that loop in the middle. So the rest of the
//! current iteration is one copy of the loop's blocks, and the iterations that follow are another.
//! That keeps every region reducible.

use rustc_hash::FxHashMap;

use super::carry::{Carry, Keep, ends_in_barrier};
use crate::analysis::{Order, Packet};
use crate::ir::graph::Graph;
use crate::ir::*;

pub struct BlockCopy {
    pub block: Block,
    /// Indices of copies. None where the block ends in a barrier or returns.
    pub successors: Vec<usize>,
    /// The region that follows the block's barrier.
    pub barrier: Option<usize>,
    /// Set if the block's branch sends all later work-items of the row to the region's end, with
    /// nothing left to do.
    pub guard: Option<Guard>,
}

/// Work-items are idle once their local id is above `limit`, or is `limit` unless `inclusive`.
#[derive(Clone, Copy)]
pub struct Guard {
    pub limit: Value,
    pub signed: bool,
    pub inclusive: bool,
}

pub struct Region {
    /// The start first, and each after its dominators.
    pub copies: Vec<BlockCopy>,
    /// How many copies each block has.
    pub counts: FxHashMap<Block, u32>,
    /// The regions that can follow.
    pub next: Vec<usize>,
}

impl Region {
    pub fn new(
        kernel: &Function,
        graph: &Graph,
        carry: &Carry,
        start: Block,
        packet: Packet,
    ) -> Self {
        // A block, and the loop around `start` whose later iterations it belongs to.
        let mut keys: Vec<(Block, Option<Block>)> = vec![(start, None)];
        let mut indices = FxHashMap::from_iter([(keys[0], 0)]);
        let mut region =
            Self { copies: Vec::new(), counts: FxHashMap::default(), next: Vec::new() };
        while let Some(&(block, later)) = keys.get(region.copies.len()) {
            let mut copy = BlockCopy { block, successors: Vec::new(), barrier: None, guard: None };
            let successors = &graph[block].successors;
            if ends_in_barrier(kernel, block) {
                let position = graph[successors[0]].position;
                copy.barrier =
                    Some(carry.starts.partition_point(|&s| graph[s].position < position));
            }
            for &to in successors.iter().filter(|_| copy.barrier.is_none()) {
                let entered = Some(to).filter(|&to| graph.is_back_edge(start, to));
                let key = (to, later.filter(|&header| graph.loop_contains(header, to)).or(entered));
                copy.successors.push(*indices.entry(key).or_insert_with(|| {
                    keys.push(key);
                    keys.len() - 1
                }));
            }
            *region.counts.entry(block).or_default() += 1;
            region.next.extend(copy.barrier.filter(|next| !region.next.contains(next)));
            region.copies.push(copy);
        }
        if let Order::Grid([axis, ..]) = packet.order {
            region.find_guards(kernel, carry, axis);
        }
        region
    }

    /// The kept values that this region may have changed when it reaches the region `next`.
    pub fn outputs(&self, carry: &Carry, next: usize) -> Vec<(Value, Keep)> {
        let defines = |value: &Value| {
            carry.definitions[*value]
                .is_some_and(|defining_block| self.counts.contains_key(&defining_block))
        };
        let changed = carry.inputs_of(carry.starts[next]).filter(defines);
        changed.filter_map(|value| Some((value, *carry.kept.get(&value)?))).collect()
    }

    fn find_guards(&mut self, kernel: &Function, carry: &Carry, axis: usize) {
        let Some(shapes) = carry.shapes.as_ref().filter(|_| !carry.tracks_returns) else { return };
        let has_effect = |copy: &BlockCopy| {
            let acts =
                |&value: &Value| kernel[value].op.has_effect() && kernel[value].op != Op::Barrier;
            let stores =
                |next| self.outputs(carry, next).iter().any(|output| output.1 != Keep::Once);
            kernel.blocks[copy.block].body.iter().any(acts) || copy.barrier.is_some_and(stores)
        };
        let effects: Vec<bool> = self.copies.iter().map(has_effect).collect();
        let unsettles =
            |&index: &usize| effects[index] || shapes.control[self.copies[index].block].diverges;
        let after =
            (0..effects.len()).filter(unsettles).flat_map(|index| &self.copies[index].successors);
        let unsettled = self.reach(after.copied().collect());
        for index in (0..effects.len()).filter(|&index| !unsettled[index] && !effects[index]) {
            let condition = kernel.blocks[self.copies[index].block].terminator.condition();
            let Some((guard, idle_edge)) = condition.and_then(|test| as_guard(kernel, test, axis))
            else {
                continue;
            };
            let idle = self.reach(vec![self.copies[index].successors[idle_edge]]);
            let stays_idle =
                !idle[index] && !idle.iter().zip(&effects).any(|(&on_path, &acts)| on_path && acts);
            if stays_idle && shapes[guard.limit].is_uniform() {
                self.copies[index].guard = Some(guard);
            }
        }
    }

    fn reach(&self, mut pending: Vec<usize>) -> Vec<bool> {
        let mut reached = vec![false; self.copies.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                pending.extend(&self.copies[index].successors);
            }
        }
        reached
    }
}

/// Reads a comparison of the local id. Also returns the edge that all high ids take.
fn as_guard(kernel: &Function, condition: Value, axis: usize) -> Option<(Guard, usize)> {
    let Op::Compare(compare) = kernel[condition].op else { return None };
    let is_id = |mut value: Value| {
        if kernel[value].op == Op::Cast(Cast::Widen) {
            value = kernel[value].args[0];
        }
        kernel[value].op == Op::Query(Query::LocalId(axis))
    };
    let (compare, limit) = match kernel[condition].args[..] {
        [id, limit] if is_id(id) => (compare, limit),
        [limit, id] if is_id(id) => (compare.mirrored(), limit),
        _ => return None,
    };
    let holds = |outcome: u8| compare.outcomes & outcome != 0;
    let inclusive = holds(Compare::EQUAL) != holds(Compare::GREATER);
    Some((
        Guard { limit, signed: compare.signed, inclusive },
        usize::from(!holds(Compare::GREATER)),
    ))
}
