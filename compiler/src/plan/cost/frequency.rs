//! Guesses how often each block runs. The figures are about kernels, so no CPU has its own.

use crate::ir::*;
use crate::plan::View;

/// Of any loop.
const ITERATIONS: f64 = 24.0;
/// The share of runs in which one side of a branch is taken: if the branch is marked as rare, if
/// lanes may disagree on it, and otherwise.
const RARE: f64 = 0.01;
const BY_ANY_LANE: f64 = 0.85;
const BY_ALL_LANES: f64 = 0.7;
/// Work-items in a group.
const GROUP_SIZE: f64 = 64.0;

/// How often `block` runs for each run of its parent in the graph's tree.
pub fn relative_to_parent(view: &View, block: Block) -> f64 {
    let (function, graph, parent) = (view.function, view.graph, view.graph[block].parent);
    let repeats = if graph.is_header(block) { ITERATIONS } else { 1.0 };
    let is_inside =
        |to: &Block| graph[parent].in_loop.is_none_or(|header| graph.loop_contains(header, *to));
    if !is_inside(&block) {
        return repeats / ITERATIONS;
    }
    let is_arm = graph.forward_predecessors(block).all(|from| from == parent)
        && graph[parent].successors.iter().all(is_inside);
    let Some(condition) = function.blocks[parent].terminator.condition().filter(|_| is_arm) else {
        return repeats;
    };
    let share = match view.shapes.control[parent].diverges {
        _ if function.is_rare(graph, block) => RARE,
        _ if picks_one_item(function, condition, graph[parent].successors[0] == block) => {
            (f64::from(view.packet.lanes()) / GROUP_SIZE).min(1.0)
        }
        true => BY_ANY_LANE,
        false => BY_ALL_LANES,
    };
    repeats * share
}

/// Whether `condition` is `outcome` for one local id only.
fn picks_one_item(function: &Function, condition: Value, outcome: bool) -> bool {
    let inst = &function[condition];
    let equality = Op::Compare(if outcome { Compare::EQ } else { Compare::NE });
    let is_id =
        |&arg: &Value| matches!(function[arg].op, Op::Query(Query::LocalId(_) | Query::LinearId));
    inst.op == equality && inst.args.iter().any(is_id)
}
