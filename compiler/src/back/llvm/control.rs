//! Control flow under masks.
//!
//! Blocks are emitted in the order of the graph's tree, each subtree inside the test of whether
//! any lane reached its root. An edge leaves its lanes and its arguments in stack slots, which
//! LLVM later turns into phis. Where no other lanes can be waiting, it is a plain jump, so uniform
//! control flow stays as it was.

use cranelift_codegen::entity::SecondaryMap;

use super::body::Body;
use super::masks::{Mask, Masks, Parts};
use super::ranges::holds_everywhere;
use crate::ir::graph::Graph;
use crate::ir::*;
use crate::llvm::{Builder, Label, Opcode, Val};
use crate::plan::Plan;
use crate::plan::branches::{Guard, is_arm};
use crate::plan::packs::arguments;

/// Emits all the blocks of a function.
pub fn emit(body: Body) {
    let (b, plan, masks) = (body.values.b, body.values.plan, body.values.masks);
    let (targets, parameters) = (SecondaryMap::new(), SecondaryMap::new());
    Flow { b, plan, graph: plan.graph, masks, body, targets, parameters }
        .node(ENTRY, &Mask::default());
    b.unreachable();
}

/// What the edges into a block need of it.
#[derive(Clone, Default)]
struct Target {
    /// Stack slots: the lanes that have arrived, or else whether all have.
    arrived: Parts,
    /// Stack slots: for a header, the lanes that are still in the loop.
    looping: Parts,
    entry: Option<Label>,
    /// The full copy.
    full_entry: Option<Label>,
    /// For a header, where the back edge goes.
    repeat: Option<Label>,
    full_repeat: Option<Label>,
}

struct Flow<'a> {
    b: &'a Builder<'a>,
    plan: &'a Plan<'a>,
    graph: &'a Graph,
    masks: Masks<'a>,
    body: Body<'a>,
    targets: SecondaryMap<Block, Target>,
    /// The stack slots of each block parameter.
    parameters: SecondaryMap<Value, Parts>,
}

impl Flow<'_> {
    /// Emits a subtree. Afterwards the builder is where control goes that has nothing more to do
    /// in it.
    fn node(&mut self, block: Block, mask: &Mask) {
        let graph = self.graph;
        let children = &graph[block].children[..];
        if !graph.is_header(block) {
            return self.block(block, children, mask);
        }
        let (inside, after) =
            children.split_at(children.partition_point(|&c| graph.loop_contains(block, c)));
        self.await_lanes(after, mask);
        if self.plan.shapes.control[block].loop_diverges {
            self.divergent_loop(block, inside, mask);
        } else {
            let repeat = self.b.new_label();
            self.targets[block].repeat = Some(repeat);
            self.fall_into(repeat);
            self.block(block, inside, mask);
        }
        self.sequence(after, mask);
    }

    fn divergent_loop(&mut self, header: Block, inside: &[Block], mask: &Mask) {
        let b = self.b;
        self.announce(self.plan.shapes.control[header].loop_meets);
        let (repeat, after) = (b.new_label(), b.new_label());
        let has_copy = !mask.is_partial && self.plan.branches[header].loop_has_full_copy;
        self.targets[header].looping =
            self.plan.packet.all_strips().map(|_| b.stack_slot(self.masks.ty)).collect();
        self.targets[header].repeat = Some(repeat);
        self.write_mask(&self.targets[header].looping, mask);
        if has_copy {
            let full_repeat = b.new_label();
            self.targets[header].full_repeat = Some(full_repeat);
            b.branch(self.masks.all(&mask.strips), full_repeat, repeat);
            b.enter(full_repeat);
            self.block(header, inside, &Mask::default());
            self.targets[header].full_repeat = None;
            self.jump(after);
        }
        self.fall_into(repeat);
        let strips = self.targets[header].looping.iter().map(|&slot| b.read(slot)).collect();
        self.block(header, inside, &Mask { strips, is_partial: mask.is_partial || has_copy });
        self.fall_into(after);
    }

    fn block(&mut self, block: Block, children: &[Block], mask: &Mask) {
        for &param in &self.plan.function.blocks[block].params {
            let held = self.parameter_slots(param).iter().map(|&slot| self.b.read(slot)).collect();
            match self.plan.packs.holding(param) {
                Some(pack) if pack.leader == param => self.body.values.define_pack(pack, held),
                Some(_) => {}
                None => self.body.values.define(param, held),
            }
        }
        self.body.instructions(block, mask);
        self.await_lanes(children, mask);
        self.terminator(block, mask);
        self.sequence(children, mask);
    }

    /// Makes `blocks` ready for the edges that lead to them.
    fn await_lanes(&mut self, blocks: &[Block], mask: &Mask) {
        let b = self.b;
        for &block in blocks {
            let mut arrived = Parts::new();
            let mut full_entry = None;
            if self.plan.shapes.control[block].has_own_mask {
                arrived.extend(self.plan.packet.all_strips().map(|_| b.stack_slot(self.masks.ty)));
                let has_copy = !mask.is_partial && self.plan.branches[block].has_full_copy;
                full_entry = has_copy.then(|| b.new_label());
            } else if !self
                .graph
                .forward_predecessors(block)
                .all(|from| self.is_direct(from, block))
            {
                arrived.push(b.stack_slot(b.int(1)));
            }
            let mut cleared = arrived.clone();
            for &param in
                self.plan.function.blocks[block].params.iter().filter(|_| !arrived.is_empty())
            {
                cleared.extend(self.parameter_slots(param));
            }
            cleared.into_iter().for_each(|slot| _ = b.store(slot, slot.allocated_type().zero()));
            let target = &mut self.targets[block];
            (target.arrived, target.entry, target.full_entry) =
                (arrived, Some(b.new_label()), full_entry);
        }
    }

    /// Whether all the lanes that can still come to `to` take an edge from `from` together.
    fn is_direct(&self, from: Block, to: Block) -> bool {
        let (graph, control) = (self.graph, &self.plan.shapes.control);
        let top = graph[to].parent;
        let mut below_top = std::iter::successors(Some(from), |&block| Some(graph[block].parent))
            .take_while(|&block| block != top);
        let mut left =
            graph.loops_around(from).take_while(|&header| !graph.loop_contains(header, to));
        self.plan.packet.lanes() == 1
            || !(control[from].diverges
                || control[to].has_own_mask
                || left.any(|header| control[header].loop_diverges)
                || below_top.any(|block| control[block].has_own_mask))
    }

    /// Runs each of `blocks` that any lane has reached. `mask` is their parent's.
    fn sequence(&mut self, blocks: &[Block], mask: &Mask) {
        let b = self.b;
        for &block in blocks {
            let Target { arrived, entry, full_entry, .. } = self.targets[block].clone();
            let (entry, next) = (entry.unwrap_or_else(|| b.new_label()), b.new_label());
            let arrived: Parts = arrived.iter().map(|&slot| b.read(slot)).collect();
            if !self.plan.shapes.control[block].has_own_mask {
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
                    false => _ = b.branch(self.masks.all(&arrived), full_entry, partial),
                }
                b.enter(full_entry);
                self.node(block, &Mask::default());
                b.jump(next);
                b.enter(partial);
            }
            match self.plan.branches[block].guard {
                Guard::None => b.jump(entry),
                Guard::Rare => {
                    b.branch(b.not(self.masks.any(&arrived)), next, entry).expect_first_edge()
                }
                Guard::AnyLane => _ = b.branch(self.masks.any(&arrived), entry, next),
            }
            b.enter(entry);
            self.node(
                block,
                &Mask { strips: arrived, is_partial: mask.is_partial || full_entry.is_some() },
            );
            self.fall_into(next);
        }
    }

    /// Whether the branch above jumps straight to the block's full copy.
    fn has_shortcut(&self, block: Block) -> bool {
        is_arm(self.graph, block)
            && self.plan.shapes.control[self.graph[block].parent].diverges
            && self.plan.function.blocks[block].params.is_empty()
    }

    fn terminator(&mut self, block: Block, mask: &Mask) {
        let (b, terminator) = (self.b, &self.plan.function.blocks[block].terminator);
        self.body.locate(terminator.location);
        match (&terminator.edges[..], terminator.value) {
            ([], value) => {
                if self.plan.has_streaming_stores() {
                    // Nothing else makes stores that bypass the caches visible to other threads.
                    b.intrinsic("llvm.x86.sse.sfence", &[], &[]);
                }
                b.ret(value.map(|value| match self.plan.packet.lanes() {
                    1 => self.body.values.scalar(value, 0),
                    _ => self.body.values.vector(value, 0),
                }));
                b.enter(b.new_label());
            }
            ([_, _], Some(condition)) if self.plan.shapes.control[block].diverges => {
                self.divergent_branch(block, condition, mask);
            }
            ([_, _], Some(condition)) => {
                let [yes, no, after] = [(); 3].map(|()| b.new_label());
                let condition = self.body.values.scalar(condition, 0);
                match self.plan.function.blocks[block].terminator.rare {
                    Some(0) => b.branch(b.not(condition), no, yes).expect_first_edge(),
                    Some(_) => b.branch(condition, yes, no).expect_first_edge(),
                    None => _ = b.branch(condition, yes, no),
                }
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
        let (b, terminator) = (self.b, &self.plan.function.blocks[block].terminator);
        self.announce(self.plan.shapes.control[block].branch_meets);
        let masks = [true, false].map(|wanted| self.restrict(mask, condition, wanted));
        for (index, edge) in terminator.edges.iter().enumerate() {
            let full_entry = self.targets[edge.to].full_entry;
            if let Some(full_entry) = full_entry.filter(|_| self.has_shortcut(edge.to)) {
                let by_ends = mask
                    .is_full()
                    .then(|| holds_everywhere(&self.body.values, condition, index == 0))
                    .flatten();
                let mixed = b.new_label();
                let branch = b.branch(
                    by_ends.unwrap_or_else(|| self.masks.all(&masks[index].strips)),
                    full_entry,
                    mixed,
                );
                by_ends.inspect(|_| branch.expect_first_edge());
                b.enter(mixed);
            }
        }
        masks.iter().enumerate().for_each(|(index, taken)| self.edge(block, index, taken));
    }

    /// The active lanes in which `condition` is `wanted`.
    fn restrict(&self, mask: &Mask, condition: Value, wanted: bool) -> Mask {
        let strip = |strip| {
            let holds = self.body.values.held_vector(condition, strip);
            let chosen = if wanted { holds } else { self.b.not(holds) };
            mask.strip(strip)
                .map_or(chosen, |active| self.b.binary(Opcode::LLVMAnd, active, chosen))
        };
        Mask {
            strips: self.plan.packet.all_strips().map(strip).collect(),
            is_partial: mask.is_partial,
        }
    }

    /// Marks the block where all lanes will meet as reached. Its edges would do so too, but LLVM
    /// cannot know that one of them is always taken.
    fn announce(&self, meeting: Option<Block>) {
        let whole = meeting.filter(|&block| !self.plan.shapes.control[block].has_own_mask);
        if let Some(&flag) = whole.and_then(|block| self.targets[block].arrived.first()) {
            self.b.store(flag, self.b.int(1).ones());
        }
    }

    fn edge(&mut self, from: Block, index: usize, mask: &Mask) {
        let (b, to) = (self.b, self.graph[from].successors[index]);
        self.pass_arguments(from, index, mask);
        let target = &self.targets[to];
        let label = if self.graph.is_back_edge(from, to) {
            self.write_mask(&target.looping, mask);
            target.full_repeat.filter(|_| mask.is_full()).or(target.repeat)
        } else {
            target.entry.filter(|_| self.is_direct(from, to))
        };
        if let Some(label) = label {
            return self.jump(label);
        }
        if !self.plan.shapes.control[to].has_own_mask {
            return self.announce(Some(to));
        }
        for (strip, &slot) in (0..).zip(&target.arrived) {
            b.store(
                slot,
                b.binary(Opcode::LLVMOr, b.read(slot), self.masks.strip_or_ones(mask, strip)),
            );
        }
    }

    fn pass_arguments(&mut self, from: Block, index: usize, mask: &Mask) {
        let (b, graph) = (self.b, self.graph);
        let edge = &self.plan.function.blocks[from].terminator.edges[index];
        // The first edge to run has no other lanes' values to preserve.
        let is_first = self
            .graph
            .forward_predecessors(edge.to)
            .all(|other| graph[other].position >= graph[from].position)
            && !graph[from].successors[..index].contains(&edge.to)
            && graph[from].in_loop.is_none_or(|header| graph.loop_contains(header, edge.to));
        let blends = self.plan.shapes.control[edge.to].is_join
            && !is_first
            && !graph.is_back_edge(from, edge.to);
        for (&arg, &param) in edge.args.iter().zip(&self.plan.function.blocks[edge.to].params) {
            let pack = self.plan.packs.holding(param);
            for (part, slot) in (0..).zip(self.parameter_slots(param)) {
                let mut new = match (pack, self.plan.shapes[param].known()) {
                    (Some(pack), _) => self
                        .body
                        .values
                        .in_memory_order(&arguments(self.plan.function, edge, &pack.members), part),
                    (None, Some(_)) => self.body.values.scalar(arg, part),
                    (None, None) => self.body.values.held_vector(arg, part),
                };
                if let Some(active) = mask.strip(part).filter(|_| blends) {
                    let count = pack.map_or(1, |pack| pack.members.len() as u32);
                    new = b.select(self.masks.spread(active, count), new, b.read(slot));
                }
                b.store(slot, new);
            }
        }
    }

    /// Those of a pack belong to its leader.
    fn parameter_slots(&mut self, param: Value) -> Parts {
        if self.parameters[param].is_empty() {
            let mut ty = self.body.values.part_type(param);
            match self.plan.packs.holding(param) {
                Some(pack) if pack.leader != param => return Parts::new(),
                Some(pack) => {
                    ty = ty.scalar().vector(self.plan.packet.width * pack.members.len() as u32)
                }
                None => {}
            }
            let slots = self.body.values.part_indices(param).map(|_| self.b.stack_slot(ty));
            self.parameters[param] = slots.collect();
        }
        self.parameters[param].clone()
    }

    fn write_mask(&self, slots: &[Val], mask: &Mask) {
        (0..).zip(slots).for_each(|(strip, &slot)| {
            _ = self.b.store(slot, self.masks.strip_or_ones(mask, strip))
        });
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
