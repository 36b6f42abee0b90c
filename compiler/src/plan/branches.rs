//! Chooses how lanes enter each block that may get only some of them.
//!
//! Such a block is skipped where no lane has reached it, unless it is cheaper to run with none. Where
//! masks would slow memory accesses down, a subtree or a loop also gets a *full copy*: a second one
//! without masks, for the case that all lanes are active.

use cranelift_codegen::entity::SecondaryMap;

use super::View;
use crate::analysis::locality::CACHE_LINE;
use crate::ir::graph::Graph;
use crate::ir::*;

/// Instructions that are cheaper to run with no lane active than to branch around.
const UNGUARDED: usize = 4;
/// A full copy pays if it frees one access for every so many instructions.
const INSTRUCTIONS_PER_ACCESS: usize = 48;
/// Vector instructions that full copies may add to any function.
const SPARE: usize = 6000;

/// Lanes of scattered accesses that a function may write out. LLVM takes about 0.1 ms for each.
const MOST_SCATTERED_LANES: usize = 1536;

/// The test before a block that has a mask of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Guard {
    /// It runs if any lane is active.
    #[default]
    AnyLane,
    /// The same, but that hardly ever happens.
    Rare,
    /// It always runs.
    None,
}

/// How a block is entered.
#[derive(Clone, Copy, Debug, Default)]
pub struct BlockPlan {
    pub guard: Guard,
    /// Whether its subtree has a full copy.
    pub has_full_copy: bool,
    /// For the header of a divergent loop, whether the loop has one.
    pub loop_has_full_copy: bool,
    /// Whether it is only ever emitted under a mask.
    pub is_always_masked: bool,
    /// Whether it hardly ever runs.
    pub is_cold: bool,
    /// Whether its code should be short rather than fast: it is cold, or the function is large.
    pub is_compact: bool,
}

/// The plan of each block.
pub struct Branches(SecondaryMap<Block, BlockPlan>);

impl std::ops::Index<Block> for Branches {
    type Output = BlockPlan;

    fn index(&self, block: Block) -> &BlockPlan {
        &self.0[block]
    }
}

impl Branches {
    pub(super) fn plan(view: &View) -> Self {
        let mut planner = Planner::new(view);
        // In the order of the tree, so that outer blocks are the first to get their copies.
        view.graph.order.iter().for_each(|&block| planner.block(block));
        let (mut blocks, depth) = (planner.blocks, least_written_out_depth(view));
        for &block in &view.graph.order {
            blocks[block].is_compact =
                blocks[block].is_cold || view.graph.loops_around(block).count() < depth;
        }
        Self(blocks)
    }
}

/// The depth of loops from which scattered accesses can be written out lane by lane, within the budget.
fn least_written_out_depth(view: &View) -> usize {
    let mut lanes_by_depth = Vec::new();
    for &block in &view.graph.order {
        let depth = view.graph.loops_around(block).count();
        lanes_by_depth.resize(lanes_by_depth.len().max(depth + 1), 0);
        for bundle in view.bundles.in_block(block) {
            let address = view.function[bundle.leader].args[0];
            let is_dense = view.shapes[address]
                .known()
                .is_some_and(|stride| stride.unsigned_abs() <= CACHE_LINE);
            lanes_by_depth[depth] +=
                if is_dense { 0 } else { (view.packet.columns() * view.rows(address)) as usize };
        }
    }
    let mut total = 0;
    let exceeds = |lanes: &usize| {
        total += lanes;
        total > MOST_SCATTERED_LANES
    };
    lanes_by_depth.iter().rposition(exceeds).map_or(0, |depth| depth + 1)
}

/// Whether a block is entered only from the branch right above it.
pub fn is_arm(graph: &Graph, block: Block) -> bool {
    let parent = graph[block].parent;
    graph.forward_predecessors(block).eq([parent])
        && graph[parent].in_loop.is_none_or(|header| graph.loop_contains(header, block))
}

/// Sums over the blocks before a position.
#[derive(Clone, Copy, Default)]
struct Totals {
    instructions: usize,
    /// Those that a mask slows down. Each loop around one makes it count for more.
    accesses: usize,
    /// Instructions and edges that need an active lane.
    fragile: usize,
}

struct Planner<'a> {
    view: &'a View<'a>,
    totals: Vec<Totals>,
    /// Instructions that copies may still add.
    spare: usize,
    blocks: SecondaryMap<Block, BlockPlan>,
}

/// How many times as often as the function's entry `block` may run, as a power of two.
fn depth_weight(graph: &Graph, block: Block) -> usize {
    (2 * graph.loops_around(block).count()).min(20)
}

fn is_slowed_by_mask(view: &View, inst: &Inst) -> bool {
    let Some(address) = inst.op.access().map(|_| view.shapes[inst.args[0]]) else { return false };
    // A gather instruction takes a mask in any case.
    let is_gather = matches!(inst.op, Op::Load(_))
        && inst.ty.bytes() >= 4
        && address.guess().is_none()
        && view.cpu.has_gathers()
        && view.cpu.fast_gathers;
    !address.is_uniform() && !is_gather
}

impl<'a> Planner<'a> {
    fn new(view: &'a View) -> Self {
        let View { function, graph, shapes, packet, .. } = view;
        let mut sum = Totals::default();
        let mut totals = vec![sum];
        for &block in &graph.order {
            let weight = 1 << depth_weight(graph, block);
            for &value in &function.blocks[block].body {
                let inst = &function[value];
                let is_masked = is_slowed_by_mask(view, inst);
                // That an operation does not overflow holds only where a work-item runs it.
                let is_proven = matches!(inst.op, Op::Binary { no_overflow: true, .. })
                    && shapes[value].is_uniform();
                sum.instructions += 1;
                sum.accesses += if is_masked { weight } else { 0 };
                sum.fragile += usize::from(is_proven || !inst.op.is_arithmetic());
            }
            sum.fragile +=
                graph[block].successors.iter().filter(|&&to| graph.is_header(to)).count();
            totals.push(sum);
        }
        let spare = SPARE / (packet.strips * packet.rows) as usize + sum.instructions / 2;
        Self { view, totals, spare, blocks: SecondaryMap::new() }
    }

    /// Plans the children of `block`, whose own entry is planned by now.
    fn block(&mut self, block: Block) {
        let (graph, control) = (self.view.graph, self.view.shapes.control[block]);
        let is_inside =
            |child: &&Block| !graph.is_header(block) || graph.loop_contains(block, **child);
        let (inside, after): (Vec<Block>, Vec<Block>) =
            graph[block].children.iter().partition(is_inside);
        let BlockPlan { is_always_masked, is_cold, .. } = self.blocks[block];
        after.into_iter().for_each(|child| self.child(child, is_always_masked, is_cold));
        if control.loop_diverges {
            let has_copy = !is_cold && self.grant_copy(graph.loop_blocks(block));
            self.blocks[block].loop_has_full_copy = has_copy;
            self.blocks[block].is_always_masked = !has_copy;
        }
        let is_masked = self.blocks[block].is_always_masked;
        inside.into_iter().for_each(|child| self.child(child, is_masked, is_cold));
    }

    fn child(&mut self, block: Block, parent_is_masked: bool, parent_is_cold: bool) {
        let View { function, graph, shapes, .. } = self.view;
        let is_rare = function.is_rare(graph, block);
        let is_cold = parent_is_cold || is_rare;
        let mut plan =
            BlockPlan { is_always_masked: parent_is_masked, is_cold, ..BlockPlan::default() };
        if shapes.control[block].has_own_mask {
            let Totals { instructions, fragile, .. } = self.sum(graph.subtree(block));
            plan.guard = match is_arm(graph, block) && fragile == 0 && instructions <= UNGUARDED {
                true => Guard::None,
                false if is_rare => Guard::Rare,
                false => Guard::AnyLane,
            };
            plan.has_full_copy = (!parent_is_masked && self.leads_to_full_repeat(block))
                || (!is_cold && self.grant_copy(graph.subtree(block)));
            plan.is_always_masked = !plan.has_full_copy;
        }
        self.blocks[block] = plan;
    }

    /// Whether the subtree holds the latch of a loop that has a full copy, and so must repeat in it.
    fn leads_to_full_repeat(&self, block: Block) -> bool {
        let graph = self.view.graph;
        let around =
            if graph.is_header(block) { graph[block].outer_loop } else { graph[block].in_loop };
        around.is_some_and(|header| {
            let latch = graph.loop_blocks(header).last();
            self.blocks[header].loop_has_full_copy
                && latch.is_some_and(|&latch| graph.is_ancestor(block, latch))
        })
    }

    fn sum(&self, blocks: &[Block]) -> Totals {
        let start = self.view.graph[blocks[0]].position;
        let (before, after) = (self.totals[start], self.totals[start + blocks.len()]);
        Totals {
            instructions: after.instructions - before.instructions,
            accesses: after.accesses - before.accesses,
            fragile: after.fragile - before.fragile,
        }
    }

    /// Returns true if a run of blocks gets a full copy, and takes that from the budget.
    fn grant_copy(&mut self, blocks: &[Block]) -> bool {
        let Totals { instructions, accesses, .. } = self.sum(blocks);
        let accesses = accesses >> depth_weight(self.view.graph, blocks[0]);
        let pays = accesses > 0 && accesses * INSTRUCTIONS_PER_ACCESS >= instructions;
        let granted = pays && instructions <= self.spare;
        self.spare -= if granted { instructions } else { 0 };
        granted
    }
}
