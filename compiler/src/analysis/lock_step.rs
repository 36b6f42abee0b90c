//! Finds kernels that count on neighbouring work-items running in lock step.
//!
//! All of a group fill local memory, and with no barrier between, its *leader* reads what they wrote.
//! That is a data race, but GPUs and vectorized code hide it, so real programs have it. Scalar code
//! would run the leader before the others.

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::ir::graph::Graph;
use crate::ir::*;

/// How far a condition or an id is followed back.
const DEPTH: u32 = 6;

/// The variable or the argument that a store goes to, and its address.
type Store = (Op, Value);

/// Whether one work-item may read local memory that others have written since the last barrier.
pub fn is_assumed(kernel: &Function) -> bool {
    let store = |value: Value| match kernel[value].op {
        Op::Store(_) => local_access(kernel, value),
        _ => None,
    };
    if !kernel.instructions().any(|value| store(value).is_some()) {
        return false;
    }
    let graph = Graph::of(kernel);
    let mut is_leaders = SecondaryMap::<Block, bool>::new();
    for &block in &graph.order[1..] {
        let entered_by_leader = |from| is_leaders[from] || picks_leader(kernel, from, block);
        is_leaders[block] = graph.forward_predecessors(block).all(entered_by_leader);
    }
    let (mut unordered, mut changed) = (SecondaryMap::<Block, FxHashSet<Store>>::new(), true);
    while std::mem::take(&mut changed) {
        for &block in &graph.order {
            let earlier = graph[block].predecessors.iter().flat_map(|&from| &unordered[from]);
            let mut stores: FxHashSet<Store> = earlier.copied().collect();
            for &value in &kernel.blocks[block].body {
                match kernel[value].op {
                    Op::Barrier => stores.clear(),
                    Op::Load(_) if is_leaders[block] && reads_others(kernel, value, &stores) => {
                        return true;
                    }
                    _ if !is_leaders[block] => stores.extend(store(value)),
                    _ => {}
                }
            }
            changed |= stores.len() > unordered[block].len();
            unordered[block] = stores;
        }
    }
    false
}

fn reads_others(kernel: &Function, load: Value, stores: &FxHashSet<Store>) -> bool {
    let is_foreign =
        |own: Store| !stores.contains(&own) && stores.iter().any(|store| store.0 == own.0);
    local_access(kernel, load).is_some_and(is_foreign)
}

fn local_access(kernel: &Function, access: Value) -> Option<Store> {
    let address = kernel[access].args[0];
    let mut base = address;
    while let Op::Offset { .. } = kernel[base].op {
        base = kernel[base].args[0];
    }
    let is_local = match kernel[base].op {
        Op::Storage(storage) => kernel.storage[storage].kind == StorageKind::Local,
        op => matches!(op, Op::Query(Query::LocalArgument(_))),
    };
    is_local.then_some((kernel[base].op, address))
}

/// Whether only the first work-item of a group goes `from` one block `to` the other.
fn picks_leader(kernel: &Function, from: Block, to: Block) -> bool {
    let terminator = &kernel.blocks[from].terminator;
    let is_yes = terminator.edges[0].to == to;
    terminator.condition().is_some_and(|it| means_leader(kernel, it, is_yes, DEPTH))
}

/// Whether `condition` has this `outcome` only for a local id of zero.
fn means_leader(kernel: &Function, condition: Value, outcome: bool, depth: u32) -> bool {
    let Inst { op, args, .. } = &kernel[condition];
    let either = |one: Value, other: Value| {
        [one, other].into_iter().any(|part| means_leader(kernel, part, outcome, depth - 1))
    };
    match *op {
        _ if depth == 0 => false,
        Op::Compare(compare) if compare == if outcome { Compare::EQ } else { Compare::NE } => {
            kernel.constant(args[1]) == Some(0) && is_local_id(kernel, args[0], DEPTH)
        }
        Op::Binary { op: Binary::And, .. } if outcome => either(args[0], args[1]),
        Op::Binary { op: Binary::Or, .. } if !outcome => either(args[0], args[1]),
        Op::Select if kernel.constant(args[2]) == Some(0) && outcome => either(args[0], args[1]),
        Op::Select if kernel.constant(args[1]) == Some(1) && !outcome => either(args[0], args[2]),
        _ => false,
    }
}

/// Whether `value` is a local id, or a linear id that is made of such.
fn is_local_id(kernel: &Function, value: Value, depth: u32) -> bool {
    let Inst { op, args, .. } = &kernel[value];
    match op {
        Op::Query(query) => matches!(query, Query::LocalId(0) | Query::LinearId),
        Op::Cast(_) | Op::Binary { op: Binary::Add | Binary::Or, .. } if depth > 0 => {
            args.iter().any(|&arg| is_local_id(kernel, arg, depth - 1))
        }
        _ => false,
    }
}
