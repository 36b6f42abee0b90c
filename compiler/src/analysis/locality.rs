//! What a kernel's accesses say about the order in which to run its work-items.

use super::induction::counter_step;
use super::{Packet, Scope, Shapes};
use crate::ir::graph::Graph;
use crate::ir::*;

/// Bytes from one lane to the next, past which each lane has a cache line of its own.
pub const CACHE_LINE: u64 = 64;
/// Instructions in a loop that is worth vectorizing by itself.
const LONGEST_STREAM: usize = 24;

fn shared_accesses<'a>(
    kernel: &'a Function,
    graph: &'a Graph,
) -> impl Iterator<Item = (Block, Value)> + 'a {
    let of_block =
        move |&block: &Block| kernel.blocks[block].body.iter().map(move |&value| (block, value));
    let is_shared = |op: Op| op.access().is_some_and(|access| access.space == Space::Shared);
    graph.order.iter().flat_map(of_block).filter(move |&(_, value)| is_shared(kernel[value].op))
}

/// Whether later rows use the cache lines that earlier rows brought in, so that the range is best
/// cut into narrow, tall tiles. That holds for a transposed access, and for a column of a matrix
/// that a loop walks down. `packet` has several rows.
pub fn reuses_across_rows(kernel: &Function, graph: &Graph, packet: Packet) -> bool {
    let [along, down] =
        [packet, packet.transposed()].map(|lanes| Shapes::of(kernel, graph, Scope::Packet(lanes)));
    let is_dense = |shapes: &Shapes, address: Value| {
        shapes[address].guess().is_some_and(|stride| stride.unsigned_abs() < CACHE_LINE)
    };
    shared_accesses(kernel, graph).any(|(block, access)| {
        let address = kernel[access].args[0];
        let is_walked = graph[block].in_loop.is_some() && along[address].known() != Some(0);
        (is_walked && !along[address].rows_differ)
            || (!is_dense(&along, address) && is_dense(&down, address))
    })
}

/// Whether a loop walks over adjacent elements with nothing but integers carried along, so that
/// LLVM can vectorize the loop itself without changing a result.
pub fn streams_by_itself(kernel: &Function, graph: &Graph, header: Block) -> bool {
    let (blocks, data) = (graph.loop_blocks(header), &kernel.blocks[header]);
    let is_inside = |value: &Value| data.params.contains(value) || data.body.contains(value);
    let counts_by_one = |param: Value| {
        let index = data.params.iter().position(|&known| known == param);
        let step = index.and_then(|index| counter_step(kernel, graph, header, index));
        kernel[param].ty != Type::Ptr && step.is_some_and(|step| kernel.constant(step) == Some(1))
    };
    // The step of an integer or a pointer from one iteration to the next.
    fn step(
        kernel: &Function,
        value: Value,
        of_leaf: &impl Fn(Value) -> Option<Option<i64>>,
    ) -> Option<i64> {
        if let Some(known) = of_leaf(value) {
            return known;
        }
        let of = |index: usize| step(kernel, kernel[value].args[index], of_leaf);
        match kernel[value].op {
            Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc) => of(0),
            Op::Binary { op: Binary::Add, .. } => of(0)?.checked_add(of(1)?),
            Op::Offset { scale, .. } => of(0)?.checked_add(of(1)?.checked_mul(scale)?),
            _ => None,
        }
    }
    let of_leaf = |value: Value| match kernel[value].op {
        _ if !is_inside(&value) => Some(Some(0)),
        Op::Phi => Some(counts_by_one(value).then_some(1)),
        _ => None,
    };
    let is_plain = |&value: &Value| match kernel[value].op {
        Op::Load(_) | Op::Store(_) => {
            step(kernel, kernel[value].args[0], &of_leaf)
                == Some(kernel.accessed_type(value).bytes().into())
        }
        op => op.is_arithmetic(),
    };
    // A sum, or the like: one instruction takes the old value and gives the new.
    let is_fold = |(index, &param): (usize, &Value)| {
        let folds = |next: Value| {
            is_inside(&next)
                && kernel[next].args.contains(&param)
                && kernel[next].op != Binary::Mul.into()
        };
        !kernel[param].ty.is_float() && kernel.incoming(graph, header, index).any(folds)
    };
    blocks.len() == 2
        && data.body.len() <= LONGEST_STREAM
        && data.body.iter().any(|&value| kernel[value].op.access().is_some())
        && data.body.iter().all(is_plain)
        && data.params.iter().enumerate().all(is_fold)
}
