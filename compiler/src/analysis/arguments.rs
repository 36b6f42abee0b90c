//! Finds the arguments whose values are worth knowing.

use ferrocl_abi::signature::{ArgumentKind, KernelSignature};
use rustc_hash::FxHashSet;

use crate::ir::graph::Graph;
use crate::ir::*;

/// The integer arguments that bound a loop, divide, or are the step between neighbouring
/// work-items. As constants they can unroll the loop, turn the division into a multiplication, or
/// a gather into a load.
pub fn worth_fixing(kernel: &Function, graph: &Graph, signature: &KernelSignature) -> Vec<u32> {
    let exits = graph.order.iter().flat_map(|&block| &graph[block].exits);
    let mut pending: Vec<Value> =
        exits.filter_map(|exit| kernel.blocks[exit.0].terminator.condition()).collect();
    let divisions =
        kernel.instructions().map(|value| &kernel[value]).filter(|inst| inst.divides_integers());
    pending.extend(divisions.map(|inst| inst.args[1]));
    pending.extend(kernel.instructions().filter_map(|value| step_between_items(kernel, value)));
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

/// The argument by which `value` multiplies an id of the first axis, like `incx` in BLAS.
fn step_between_items(kernel: &Function, value: Value) -> Option<Value> {
    let Op::Binary { op: Binary::Mul, .. } = kernel[value].op else { return None };
    let uncast = |mut value: Value| {
        while let Op::Cast(_) = kernel[value].op {
            value = kernel[value].args[0];
        }
        value
    };
    let [left, right] = [0, 1].map(|index| uncast(kernel[value].args[index]));
    let is_step = |&(id, step): &(Value, Value)| {
        matches!(kernel[id].op, Op::Query(Query::GlobalId(0) | Query::LocalId(0)))
            && matches!(kernel[step].op, Op::Query(Query::Argument(_)))
    };
    [(left, right), (right, left)].into_iter().find(is_step).map(|(_, step)| step)
}
