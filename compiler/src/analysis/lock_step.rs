//! Finds kernels that count on neighbouring work-items running in lock step.
//!
//! They pass values through local memory with no barrier between. That is a data race, but GPUs and
//! vectorized code hide it, so real programs have it. Scalar code would run a reader before its writers.
//! Two idioms can be told from a work-item's use of its own part of local memory:
//!
//! - all of a group write, and its first work-item, the *leader*, reads what they wrote;
//! - the accesses are `volatile`, as in the last steps of a reduction for a GPU's warp.

use std::cell::LazyCell;

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::polling;
use crate::ir::graph::Graph;
use crate::ir::*;

/// How far a condition or an id is followed back.
const DEPTH: u32 = 6;

/// A GPU's widest warp.
const WARP: u32 = 64;
/// A leader reads only a few values, and CPU drivers give it this many.
const LEADERS_NEIGHBOURS: u32 = 16;

/// The variable or the argument that a store goes to, and its address.
type Store = (Op, Value);

/// How many work-items the program wants in lock step, if any.
pub fn assumed_lanes(program: &Program) -> Option<u32> {
    let is_volatile = |function: &Function| {
        let access = |value: Value| function[value].op.access().is_some_and(|it| it.volatile);
        reads_unordered(function, |_, value| access(value), |_, value| access(value))
    };
    let lanes = match program.functions().any(is_volatile) {
        true => WARP,
        false => has_hasty_leader(&program.kernel).then_some(LEADERS_NEIGHBOURS)?,
    };
    // A lane that spins would starve the others.
    (!polling::may_wait(program)).then_some(lanes)
}

fn has_hasty_leader(kernel: &Function) -> bool {
    let leaders = LazyCell::new(|| leaders_blocks(kernel));
    reads_unordered(kernel, |block, _| !leaders[block], |block, _| leaders[block])
}

fn leaders_blocks(kernel: &Function) -> SecondaryMap<Block, bool> {
    let graph = Graph::of(kernel);
    let mut is_leaders = SecondaryMap::<Block, bool>::new();
    for &block in &graph.order[1..] {
        let entered_by_leader = |from| is_leaders[from] || picks_leader(kernel, from, block);
        is_leaders[block] = graph.forward_predecessors(block).all(entered_by_leader);
    }
    is_leaders
}

/// Whether a load of local memory that `is_reader` may follow, with no barrier between, a store to
/// another place in that memory that `is_writer`.
fn reads_unordered(
    function: &Function,
    is_writer: impl Fn(Block, Value) -> bool,
    is_reader: impl Fn(Block, Value) -> bool,
) -> bool {
    let store = |block: Block, value: Value| match function[value].op {
        Op::Store(_) => local_access(function, value).filter(|_| is_writer(block, value)),
        _ => None,
    };
    if !function
        .blocks
        .iter()
        .any(|(block, it)| it.body.iter().any(|&it| store(block, it).is_some()))
    {
        return false;
    }
    let graph = Graph::of(function);
    let (mut unordered, mut changed) = (SecondaryMap::<Block, FxHashSet<Store>>::new(), true);
    while std::mem::take(&mut changed) {
        for &block in &graph.order {
            let earlier = graph[block].predecessors.iter().flat_map(|&from| &unordered[from]);
            let mut stores: FxHashSet<Store> = earlier.copied().collect();
            for &value in &function.blocks[block].body {
                match function[value].op {
                    Op::Barrier => stores.clear(),
                    Op::Load(_)
                        if is_reader(block, value) && reads_others(function, value, &stores) =>
                    {
                        return true;
                    }
                    _ => stores.extend(store(block, value)),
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
        // Quick code keeps calls. Optimized code then shows where the pointer leads.
        op => matches!(op, Op::Query(Query::LocalArgument(_)) | Op::Parameter(_)),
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
