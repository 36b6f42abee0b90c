//! Finds the counters of loops.

use crate::ir::graph::Graph;
use crate::ir::*;

/// What a loop adds to its parameter number `index` in each iteration, if that is a counter.
pub fn counter_step(
    function: &Function,
    graph: &Graph,
    header: Block,
    index: usize,
) -> Option<Value> {
    let counter = function.blocks[header].params[index];
    let step = |next: Value| match (function[next].op, &function[next].args[..]) {
        (Op::Binary { op: Binary::Add, .. } | Op::Offset { .. }, &[old, step])
            if old == counter =>
        {
            Some(step)
        }
        (Op::Binary { op: Binary::Add, .. }, &[step, old]) if old == counter => Some(step),
        _ => None,
    };
    function.incoming(graph, header, index).find_map(step)
}
