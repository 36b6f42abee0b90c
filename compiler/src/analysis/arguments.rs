//! Finds the arguments whose values are worth knowing.

use ferrocl_abi::signature::{ArgumentKind, KernelSignature};
use rustc_hash::FxHashSet;

use crate::ir::graph::Graph;
use crate::ir::*;

/// The integer arguments that bound a loop or divide, so that as constants they can unroll the
/// loop or turn the division into a multiplication.
pub fn worth_fixing(kernel: &Function, graph: &Graph, signature: &KernelSignature) -> Vec<u32> {
    let exits = graph.order.iter().flat_map(|&block| &graph[block].exits);
    let mut pending: Vec<Value> =
        exits.filter_map(|exit| kernel.blocks[exit.0].terminator.condition()).collect();
    let divisions =
        kernel.instructions().map(|value| &kernel[value]).filter(|inst| inst.divides_integers());
    pending.extend(divisions.map(|inst| inst.args[1]));
    let (definitions, mut seen, mut offsets) =
        (kernel.defining_blocks(), FxHashSet::default(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        match (kernel[value].op, definitions[value]) {
            _ if kernel[value].ty.is_float() || !seen.insert(value) => {}
            (Op::Query(Query::Argument(offset)), _) => _ = offsets.insert(offset),
            (Op::Phi, Some(block)) => {
                let index = kernel.blocks[block].params.iter().position(|&param| param == value);
                pending.extend(kernel.incoming(graph, block, index.unwrap_or(0)));
            }
            (op, _) if op.is_arithmetic() => pending.extend(&kernel[value].args),
            _ => {}
        }
    }
    let arguments = (0..).zip(&signature.arguments);
    let scalars = arguments
        .filter(|(_, argument)| argument.kind == ArgumentKind::Value && argument.size <= 8);
    scalars
        .filter(|(_, argument)| offsets.contains(&argument.offset))
        .map(|(index, _)| index)
        .collect()
}
