//! Decides how each value gets across a barrier.
//!
//! Index arithmetic is computed again. A value that the whole group shares is kept once, and one
//! with a known stride once for each row. Only the rest is stored for each work-item.
//!
//! ```text
//! i = 2 * local_id;  n = sizes[0];  x = in[i];  barrier();  out[i] = x * n;
//! computed again     kept once      kept for each lane
//! ```

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Packet, Scope, Shapes};
use crate::ir::graph::Graph;
use crate::ir::*;

/// The most instructions that are repeated to avoid storing one value.
const RECOMPUTED: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Once,
    PerRow { stride: i64, rows_differ: bool },
    PerLane,
}

#[derive(Default)]
pub struct Carry {
    /// The first block of each region: the entry, then the one after each barrier.
    pub starts: Vec<Block>,
    /// For the start of a region, the values that it gets from earlier regions. Those that are
    /// computed again bring along the kept values that they come from.
    pub inputs: FxHashMap<Block, BTreeSet<Value>>,
    pub kept: BTreeMap<Value, Keep>,
    pub definitions: SecondaryMap<Value, Option<Block>>,
    /// Across the whole group. None without barriers.
    pub shapes: Option<Shapes>,
    /// Whether some work-items may return while others wait at a barrier. That is undefined, but
    /// GPUs forgive it and programs rely on them, so those that returned are not resumed.
    pub tracks_returns: bool,
}

impl Carry {
    pub fn plan(kernel: &Function, graph: &Graph, packet: Packet) -> Self {
        let barriers: Vec<Block> =
            graph.order.iter().copied().filter(|&b| ends_in_barrier(kernel, b)).collect();
        let after = barriers.iter().map(|&barrier| graph[barrier].successors[0]);
        let starts = [ENTRY].into_iter().chain(after).collect();
        let mut carry = Self { starts, definitions: kernel.defining_blocks(), ..Self::default() };
        if barriers.is_empty() {
            return carry;
        }
        let in_group = Shapes::of(kernel, graph, Scope::Group);
        let in_packet = Shapes::of(kernel, graph, Scope::Packet(packet));
        carry.tracks_returns =
            barriers.iter().any(|&b| !in_group.control.keeps_all_lanes(graph, b));
        let repeats = recomputation_costs(kernel, graph, &in_group);
        carry.find_live_values(kernel, graph);
        for inputs in carry.inputs.values_mut() {
            let mut pending: Vec<Value> = inputs.iter().copied().collect();
            while let Some(value) = pending.pop() {
                if repeats[value].is_some() {
                    pending.extend(
                        kernel[value].args.iter().filter(|&&arg| !kernel[arg].op.is_leaf()),
                    );
                    continue;
                }
                let shape = in_packet[value];
                let keep = match shape.known() {
                    _ if in_group[value].is_uniform() => Keep::Once,
                    Some(stride) => Keep::PerRow { stride, rows_differ: shape.rows_differ },
                    None => Keep::PerLane,
                };
                carry.kept.insert(value, keep);
                inputs.insert(value);
            }
        }
        carry.shapes = Some(in_group);
        carry
    }

    /// Walks back from each use to the definition, noting the starts of regions on the way.
    fn find_live_values(&mut self, kernel: &Function, graph: &Graph) {
        self.inputs = self.starts[1..].iter().map(|&start| (start, BTreeSet::new())).collect();
        let mut live = FxHashSet::default();
        for &user in &graph.order {
            for value in kernel.operands(user) {
                let Some(defining_block) =
                    self.definitions[value].filter(|&defining_block| defining_block != user)
                else {
                    continue;
                };
                let mut pending = vec![user];
                while let Some(block) = pending.pop() {
                    if block != defining_block && live.insert((value, block)) {
                        self.inputs.entry(block).and_modify(|inputs| _ = inputs.insert(value));
                        pending.extend(&graph[block].predecessors);
                    }
                }
            }
        }
    }

    pub fn inputs_of(&self, start: Block) -> impl Iterator<Item = Value> {
        self.inputs.get(&start).into_iter().flatten().copied()
    }

    /// A variable of `function` for each value that is kept once.
    pub fn shared_variables(
        &self,
        kernel: &Function,
        function: &mut Function,
    ) -> FxHashMap<Value, Variable> {
        let shared = self.kept.iter().filter(|kept| *kept.1 == Keep::Once);
        shared.map(|(&value, _)| (value, function.variables.push(kernel[value].ty))).collect()
    }
}

pub fn ends_in_barrier(kernel: &Function, block: Block) -> bool {
    kernel.blocks[block].body.last().is_some_and(|&last| kernel[last].op == Op::Barrier)
}

/// For each value that is worth computing again, the instructions that takes.
fn recomputation_costs(
    kernel: &Function,
    graph: &Graph,
    in_group: &Shapes,
) -> SecondaryMap<Value, Option<u32>> {
    let mut costs = SecondaryMap::new();
    for &value in graph.order.iter().flat_map(|&block| &kernel.blocks[block].body) {
        let inst = &kernel[value];
        let is_cheap = match inst.op {
            _ if inst.divides_integers() => kernel.constant(inst.args[1]).is_some(),
            op => op.is_arithmetic(),
        };
        let cost_of = |&arg: &Value| match costs[arg] {
            _ if kernel[arg].ty.is_float() => None,
            _ if kernel[arg].op.is_leaf() => Some(0),
            // A shared value is no cheaper to compute from other shared values than to keep.
            None if in_group[arg].is_uniform() && !in_group[value].is_uniform() => Some(1),
            cost => cost,
        };
        let cost = inst.args.iter().map(cost_of).sum::<Option<u32>>().map(|cost| cost + 1);
        costs[value] = cost.filter(|&cost| is_cheap && !inst.ty.is_float() && cost <= RECOMPUTED);
    }
    costs
}
