//! Control flow under masks.
//!
//! Blocks are emitted in the order of the graph's tree, each subtree inside the test of whether
//! any lane reached its root. An edge leaves its lanes and its arguments in stack slots, which
//! LLVM later turns into phis. Where no other lanes can be waiting, it is a plain jump, so uniform
//! control flow stays as it was.
//!
//! Where masks would slow memory accesses down, a subtree or a loop is emitted a second time for
//! the case that all lanes are active.

use cranelift_codegen::entity::SecondaryMap;
use ferrocl_abi::protocol::RemarkKind;

use super::emitter::{Emitter, Held};
use super::masks::Mask;
use crate::analysis::{Packet, Shapes};
use crate::ir::graph::Graph;
use crate::ir::*;
use crate::llvm::{Label, Opcode, Val};
use crate::plan::packs::arguments;

/// Instructions that are cheaper to run with no lane active than to branch around.
const UNGUARDED: usize = 4;
/// A mask-free copy pays if it frees one access for every so many instructions.
const INSTRUCTIONS_PER_ACCESS: usize = 48;
/// Vector instructions that mask-free copies may add to any function.
const SPARE: usize = 6000;

/// Sums over the blocks before a position.
#[derive(Clone, Copy, Default)]
struct Totals {
    instructions: usize,
    /// Those that a mask slows down. Each loop around one makes it count for more.
    accesses: usize,
    /// Instructions and edges that need an active lane.
    fragile: usize,
}

#[derive(Clone, Default)]
struct Target {
    /// Stack slots: the lanes that have arrived, or else whether all have.
    arrived: Held,
    /// Stack slots: for a header, the lanes that are still in the loop.
    looping: Held,
    entry: Option<Label>,
    /// The mask-free copy.
    full_entry: Option<Label>,
    /// For a header, where the back edge goes.
    repeat: Option<Label>,
    full_repeat: Option<Label>,
}

pub struct Flow {
    totals: Vec<Totals>,
    targets: SecondaryMap<Block, Target>,
    /// The stack slots of each block parameter.
    parameters: SecondaryMap<Value, Held>,
    /// Instructions that copies may still add.
    spare: usize,
}

impl Flow {
    pub fn new(function: &Function, graph: &Graph, shapes: &Shapes, packet: Packet) -> Self {
        let mut sum = Totals::default();
        let mut totals = vec![sum];
        for &block in &graph.order {
            let weight = 1 << (2 * graph.loops_around(block).count()).min(20);
            for &value in &function.blocks[block].body {
                let inst = &function[value];
                let is_masked = inst.op.access().is_some() && !shapes[inst.args[0]].is_uniform();
                sum.instructions += 1;
                sum.accesses += if is_masked { weight } else { 0 };
                let is_proven = matches!(inst.op, Op::Binary { no_overflow: true, .. })
                    && shapes[value].is_uniform();
                sum.fragile += usize::from(is_proven || !inst.op.is_arithmetic());
            }
            sum.fragile +=
                graph[block].successors.iter().filter(|&&to| graph.is_header(to)).count();
            totals.push(sum);
        }
        let spare = SPARE / (packet.strips * packet.rows) as usize + sum.instructions / 2;
        Self { totals, targets: SecondaryMap::new(), parameters: SecondaryMap::new(), spare }
    }

    fn sum(&self, graph: &Graph, blocks: &[Block]) -> Totals {
        let start = graph[blocks[0]].position;
        let (before, after) = (self.totals[start], self.totals[start + blocks.len()]);
        Totals {
            instructions: after.instructions - before.instructions,
            accesses: after.accesses - before.accesses,
            fragile: after.fragile - before.fragile,
        }
    }

    /// Decides on a mask-free copy of a run of blocks.
    fn grant_copy(&mut self, graph: &Graph, blocks: &[Block]) -> bool {
        let Totals { instructions, accesses, .. } = self.sum(graph, blocks);
        let accesses = accesses >> (2 * graph.loops_around(blocks[0]).count()).min(20);
        let pays = accesses > 0 && accesses * INSTRUCTIONS_PER_ACCESS >= instructions;
        let granted = pays && instructions <= self.spare;
        self.spare -= if granted { instructions } else { 0 };
        granted
    }
}

impl Emitter<'_> {
    /// Emits a subtree. Afterwards the builder is where control goes that has nothing more to do
    /// in it.
    pub fn node(&mut self, block: Block, mask: &Mask) {
        let graph = self.graph;
        let children = &graph[block].children[..];
        if !graph.is_header(block) {
            return self.block(block, children, mask);
        }
        let (inside, after) =
            children.split_at(children.partition_point(|&c| graph.loop_contains(block, c)));
        self.await_lanes(after, mask);
        if self.shapes.control[block].loop_diverges {
            self.divergent_loop(block, inside, mask);
        } else {
            let repeat = self.b.new_label();
            self.flow.targets[block].repeat = Some(repeat);
            self.fall_into(repeat);
            self.block(block, inside, mask);
        }
        self.sequence(after, mask);
    }

    fn divergent_loop(&mut self, header: Block, inside: &[Block], mask: &Mask) {
        let (b, graph) = (self.b, self.graph);
        let test = graph[header].exits.first().map_or(header, |exit| exit.0);
        self.remark(self.function.blocks[test].exit.location, RemarkKind::DivergentLoop);
        self.announce(self.shapes.control[header].loop_meets);
        let (repeat, after) = (b.new_label(), b.new_label());
        let has_copy = !mask.is_partial && self.flow.grant_copy(graph, graph.loop_blocks(header));
        self.flow.targets[header].looping =
            self.strips().map(|_| b.stack_slot(self.mask_type())).collect();
        self.flow.targets[header].repeat = Some(repeat);
        self.write_mask(&self.flow.targets[header].looping, mask);
        if has_copy {
            let full_repeat = b.new_label();
            self.flow.targets[header].full_repeat = Some(full_repeat);
            b.branch(self.all(&mask.strips), full_repeat, repeat);
            b.enter(full_repeat);
            self.block(header, inside, &Mask::default());
            self.flow.targets[header].full_repeat = None;
            self.jump(after);
        }
        self.fall_into(repeat);
        let strips = self.flow.targets[header].looping.iter().map(|&slot| b.read(slot)).collect();
        self.block(header, inside, &Mask { strips, is_partial: mask.is_partial || has_copy });
        self.fall_into(after);
    }

    fn block(&mut self, block: Block, children: &[Block], mask: &Mask) {
        for &param in &self.function.blocks[block].params {
            let held = self.parameter_slots(param).iter().map(|&slot| self.b.read(slot)).collect();
            match self.packs.holding(param) {
                Some(pack) if pack.leader == param => self.define_pack(pack, held),
                Some(_) => {}
                None => self.values[param] = held,
            }
        }
        self.instructions(block, mask);
        self.await_lanes(children, mask);
        self.exit(block, mask);
        self.sequence(children, mask);
    }

    /// Makes `blocks` ready for the edges that lead to them.
    fn await_lanes(&mut self, blocks: &[Block], mask: &Mask) {
        let b = self.b;
        for &block in blocks {
            let mut arrived = Held::new();
            let mut full_entry = None;
            if self.shapes.control[block].has_own_mask {
                arrived.extend(self.strips().map(|_| b.stack_slot(self.mask_type())));
                let subtree = self.graph.subtree(block);
                let has_copy = self.leads_to_full_repeat(block, mask)
                    || (!mask.is_partial
                        && !self.function.is_rare(self.graph, block)
                        && self.flow.grant_copy(self.graph, subtree));
                full_entry = has_copy.then(|| b.new_label());
            } else if !self.forward_edges(block).all(|from| self.is_direct(from, block)) {
                arrived.push(b.stack_slot(b.int(1)));
            }
            let mut cleared = arrived.clone();
            for &param in self.function.blocks[block].params.iter().filter(|_| !arrived.is_empty())
            {
                cleared.extend(self.parameter_slots(param));
            }
            cleared.into_iter().for_each(|slot| _ = b.store(slot, slot.allocated_type().zero()));
            let target = &mut self.flow.targets[block];
            (target.arrived, target.entry, target.full_entry) =
                (arrived, Some(b.new_label()), full_entry);
        }
    }

    /// Whether the subtree holds the latch of a loop whose mask-free copy is being emitted.
    fn leads_to_full_repeat(&self, block: Block, mask: &Mask) -> bool {
        let graph = self.graph;
        let around =
            if graph.is_header(block) { graph[block].outer_loop } else { graph[block].in_loop };
        around.is_some_and(|header| {
            let holds_latch =
                graph.loop_blocks(header).last().is_some_and(|&l| graph.is_ancestor(block, l));
            mask.is_full() && holds_latch && self.flow.targets[header].full_repeat.is_some()
        })
    }

    fn forward_edges(&self, to: Block) -> impl Iterator<Item = Block> {
        self.graph[to]
            .predecessors
            .iter()
            .copied()
            .filter(move |&from| !self.graph.is_back_edge(from, to))
    }

    /// Whether all the lanes that can still come to `to` take an edge from `from` together.
    fn is_direct(&self, from: Block, to: Block) -> bool {
        let (graph, control) = (self.graph, &self.shapes.control);
        let top = graph[to].parent;
        let mut below_top = std::iter::successors(Some(from), |&block| Some(graph[block].parent))
            .take_while(|&block| block != top);
        let mut left =
            graph.loops_around(from).take_while(|&header| !graph.loop_contains(header, to));
        self.packet.lanes() == 1
            || !(control[from].diverges
                || control[to].has_own_mask
                || left.any(|header| control[header].loop_diverges)
                || below_top.any(|block| control[block].has_own_mask))
    }

    /// Whether a block is entered only from the branch right above it.
    fn is_arm(&self, block: Block) -> bool {
        let (graph, parent) = (self.graph, self.graph[block].parent);
        self.forward_edges(block).eq([parent])
            && graph[parent].in_loop.is_none_or(|header| graph.loop_contains(header, block))
    }

    /// Runs each of `blocks` that any lane has reached. `mask` is their parent's.
    fn sequence(&mut self, blocks: &[Block], mask: &Mask) {
        let b = self.b;
        for &block in blocks {
            let Target { arrived, entry, full_entry, .. } = self.flow.targets[block].clone();
            let (entry, next) = (entry.unwrap_or_else(|| b.new_label()), b.new_label());
            let arrived: Held = arrived.iter().map(|&slot| b.read(slot)).collect();
            if !self.shapes.control[block].has_own_mask {
                b.branch(arrived.first().copied().unwrap_or(b.int(1).zero()), entry, next);
                b.enter(entry);
                self.node(block, mask);
                self.fall_into(next);
                continue;
            }
            if let Some(full_entry) = full_entry {
                let partial = b.new_label();
                match self.has_shortcut(block) {
                    true => b.jump(partial),
                    false => _ = b.branch(self.all(&arrived), full_entry, partial),
                }
                b.enter(full_entry);
                self.node(block, &Mask::default());
                b.jump(next);
                b.enter(partial);
            }
            let cost = self.flow.sum(self.graph, self.graph.subtree(block));
            match self.is_arm(block) && cost.fragile == 0 && cost.instructions <= UNGUARDED {
                true => b.jump(entry),
                false if self.function.is_rare(self.graph, block) => {
                    b.branch(b.not(self.any(&arrived)), next, entry).expect_first_edge();
                }
                false => _ = b.branch(self.any(&arrived), entry, next),
            }
            b.enter(entry);
            self.node(
                block,
                &Mask { strips: arrived, is_partial: mask.is_partial || full_entry.is_some() },
            );
            self.fall_into(next);
        }
    }

    /// Whether the branch above jumps straight to the block's mask-free copy.
    fn has_shortcut(&self, block: Block) -> bool {
        self.is_arm(block)
            && self.shapes.control[self.graph[block].parent].diverges
            && self.function.blocks[block].params.is_empty()
    }

    fn exit(&mut self, block: Block, mask: &Mask) {
        let (b, exit) = (self.b, &self.function.blocks[block].exit);
        self.locate(exit.location);
        match (&exit.edges[..], exit.value) {
            ([], value) => {
                let streams = |inst: &Inst| inst.op.access().is_some_and(|access| access.streaming);
                if self.streams() && self.function.values.values().any(streams) {
                    // Nothing else makes stores that bypass the caches visible to other threads.
                    b.intrinsic("llvm.x86.sse.sfence", &[], &[]);
                }
                b.ret(value.map(|value| self.scalar(value, 0)));
                b.enter(b.new_label());
            }
            ([_, _], Some(condition)) if self.shapes.control[block].diverges => {
                self.divergent_branch(block, condition, mask);
            }
            ([_, _], Some(condition)) => {
                let [yes, no, after] = [(); 3].map(|()| b.new_label());
                b.branch(self.scalar(condition, 0), yes, no);
                for (index, label) in [yes, no].into_iter().enumerate() {
                    b.enter(label);
                    self.edge(block, index, mask);
                    b.jump(after);
                }
                b.enter(after);
            }
            _ => self.edge(block, 0, mask),
        }
    }

    fn divergent_branch(&mut self, block: Block, condition: Value, mask: &Mask) {
        let (b, graph, exit) = (self.b, self.graph, &self.function.blocks[block].exit);
        let in_loop = graph[block].in_loop;
        if exit
            .edges
            .iter()
            .all(|edge| in_loop.is_none_or(|header| graph.loop_contains(header, edge.to)))
        {
            self.remark(exit.location, RemarkKind::DivergentBranch);
        }
        self.announce(self.shapes.control[block].branch_meets);
        let masks = [true, false].map(|wanted| self.restrict(mask, condition, wanted));
        for (index, edge) in exit.edges.iter().enumerate() {
            let full_entry = self.flow.targets[edge.to].full_entry;
            if let Some(full_entry) = full_entry.filter(|_| self.has_shortcut(edge.to)) {
                let by_ends =
                    mask.is_full().then(|| self.holds_everywhere(condition, index == 0)).flatten();
                let mixed = b.new_label();
                let branch = b.branch(
                    by_ends.unwrap_or_else(|| self.all(&masks[index].strips)),
                    full_entry,
                    mixed,
                );
                by_ends.inspect(|_| branch.expect_first_edge());
                b.enter(mixed);
            }
        }
        masks.iter().enumerate().for_each(|(index, taken)| self.edge(block, index, taken));
    }

    /// Marks the block where all lanes will meet as reached. Its edges would do so too, but LLVM
    /// cannot know that one of them is always taken.
    fn announce(&self, meeting: Option<Block>) {
        let whole = meeting.filter(|&block| !self.shapes.control[block].has_own_mask);
        if let Some(&flag) = whole.and_then(|block| self.flow.targets[block].arrived.first()) {
            self.b.store(flag, self.b.int(1).ones());
        }
    }

    fn edge(&mut self, from: Block, index: usize, mask: &Mask) {
        let (b, to) = (self.b, self.graph[from].successors[index]);
        self.pass_arguments(from, index, mask);
        let target = &self.flow.targets[to];
        let label = if self.graph.is_back_edge(from, to) {
            self.write_mask(&target.looping, mask);
            target.full_repeat.filter(|_| mask.is_full()).or(target.repeat)
        } else {
            target.entry.filter(|_| self.is_direct(from, to))
        };
        if let Some(label) = label {
            return self.jump(label);
        }
        if !self.shapes.control[to].has_own_mask {
            return self.announce(Some(to));
        }
        for (strip, &slot) in (0..).zip(&target.arrived) {
            b.store(slot, b.binary(Opcode::LLVMOr, b.read(slot), self.strip_or_ones(mask, strip)));
        }
    }

    fn pass_arguments(&mut self, from: Block, index: usize, mask: &Mask) {
        let (b, graph) = (self.b, self.graph);
        let edge = &self.function.blocks[from].exit.edges[index];
        // The first edge to run has no other lanes' values to preserve.
        let is_first =
            self.forward_edges(edge.to).all(|other| graph[other].position >= graph[from].position)
                && !graph[from].successors[..index].contains(&edge.to)
                && graph[from].in_loop.is_none_or(|header| graph.loop_contains(header, edge.to));
        let blends =
            self.shapes.control[edge.to].is_join && !is_first && !graph.is_back_edge(from, edge.to);
        for (&arg, &param) in edge.args.iter().zip(&self.function.blocks[edge.to].params) {
            let pack = self.packs.holding(param);
            for (part, slot) in (0..).zip(self.parameter_slots(param)) {
                let mut new = match (pack, self.shapes[param].known()) {
                    (Some(pack), _) => {
                        self.in_memory_order(&arguments(self.function, edge, &pack.members), part)
                    }
                    (None, Some(_)) => self.scalar(arg, part),
                    (None, None) => self.held_vector(arg, part),
                };
                if let Some(active) = mask.strip(part).filter(|_| blends) {
                    let count = pack.map_or(1, |pack| pack.members.len() as u32);
                    new = b.select(self.spread(active, count), new, b.read(slot));
                }
                b.store(slot, new);
            }
        }
    }

    /// Those of a pack belong to its leader.
    fn parameter_slots(&mut self, param: Value) -> Held {
        if self.flow.parameters[param].is_empty() {
            let mut ty = self.part_type(param);
            match self.packs.holding(param) {
                Some(pack) if pack.leader != param => return Held::new(),
                Some(pack) => {
                    ty = ty.scalar().vector(self.packet.width * pack.members.len() as u32)
                }
                None => {}
            }
            let slots = self.parts(self.shapes[param]).map(|_| self.b.stack_slot(ty));
            self.flow.parameters[param] = slots.collect();
        }
        self.flow.parameters[param].clone()
    }

    fn write_mask(&self, slots: &[Val], mask: &Mask) {
        (0..)
            .zip(slots)
            .for_each(|(strip, &slot)| _ = self.b.store(slot, self.strip_or_ones(mask, strip)));
    }

    /// Leaves the builder in a block that nothing reaches.
    fn jump(&self, label: Label) {
        self.b.jump(label);
        self.b.enter(self.b.new_label());
    }

    fn fall_into(&self, label: Label) {
        self.b.jump(label);
        self.b.enter(label);
    }
}
