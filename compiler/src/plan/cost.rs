//! Estimates the cycles that a packet takes, on an out-of-order core with 256-bit registers or so.
//! The figures only need to rank packets for one kernel.

use cranelift_codegen::entity::SecondaryMap;
use ferrocl_abi::target::Variant;
use rustc_hash::FxHashMap;

use super::View;
use super::packs::{Packs, Source};
use crate::analysis::bundles::{Bundle, bundles};
use crate::analysis::locality::{CACHE_LINE, streams_by_itself};
use crate::analysis::{Packet, Scope, Shapes, Stride};
use crate::ir::graph::Graph;
use crate::ir::*;

const ITERATIONS: f64 = 24.0;
const SCALAR_OP: f64 = 0.25;
const VECTOR_OP: f64 = 0.33;
const SHUFFLE: f64 = 0.5;
/// For each result, if no value had a register.
const SPILL: f64 = 0.3;
/// In a tight loop, spills lie on the path from one iteration to the next.
const LOOP_SPILL: f64 = 1.0;
const TIGHT_LOOP: usize = 100;
/// A load and a store in each iteration, and the copies that LLVM makes around them.
const CARRIED_SPILL: f64 = 2.0;
const MASK_REGISTERS: f64 = 7.0;
/// A store, and a load for each access under that mask.
const MASK_SPILL: f64 = 2.0;
const MISPREDICTION: f64 = 4.0;
/// Instructions over which the core overlaps one pass through a block with the next.
const WINDOW: f64 = 50.0;
const FEW_STREAMS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub cycles: f64,
    /// Machine instructions, roughly.
    pub size: f64,
}

/// `data` are the shapes for a packet of ordinary width: they tell which branches follow data.
pub fn estimate(
    function: &Function,
    graph: &Graph,
    packet: Packet,
    variant: Variant,
    data: &Shapes,
) -> Estimate {
    let shapes = &Shapes::of(function, graph, Scope::Packet(packet));
    let view = View { function, graph, shapes, packet, variant };
    let model = Model { view, packs: Packs::of(view) };
    let mut weights = SecondaryMap::<Block, f64>::new();
    let mut masked = SecondaryMap::<Block, bool>::new();
    let mut costs = SecondaryMap::<Block, f64>::new();
    let mut size = 0.0;
    for &block in &graph.order {
        let (parent, control) = (graph[block].parent, model.shapes.control[block]);
        masked[block] = control.loop_diverges
            || graph.loops_around(block).any(|header| model.shapes.control[header].loop_diverges);
        weights[block] =
            if block == ENTRY { 1.0 } else { weights[parent] * model.frequency(block) };
        let (mut cycles, instructions) = model.block(block, masked[block]);
        if let Some(condition) = function.blocks[block].exit.condition() {
            let stays =
                graph[block].successors.iter().all(|&to| graph[to].in_loop == graph[block].in_loop);
            let on_data = follows_data(function, data, condition);
            cycles += match control.diverges {
                // A loop that ids bound runs mostly without masks.
                true if !stays && !on_data => model.divergent_branch(),
                true => model.divergent_branch() + model.mask_spills(),
                false if stays && on_data => MISPREDICTION,
                false => 0.5,
            };
        }
        costs[block] = weights[block] * cycles;
        size += instructions;
    }
    for &header in graph.order.iter().rev().filter(|&&block| graph.is_header(block)) {
        let blocks = graph.loop_blocks(header);
        let mut cycles: f64 = blocks.iter().map(|&block| std::mem::take(&mut costs[block])).sum();
        cycles = cycles.max(weights[header] * model.carried_latency(header));
        if packet.lanes() == 1 && streams_by_itself(function, graph, header) {
            cycles /= f64::from(variant.vector_bits() / 64);
        }
        let on_data = |exit: &(Block, Block)| {
            function.blocks[exit.0]
                .exit
                .condition()
                .is_some_and(|test| follows_data(function, data, test))
        };
        if graph[header].exits.iter().any(on_data) {
            // The packet waits for its slowest lane.
            cycles *= 1.0 + 0.12 * f64::from(packet.lanes().ilog2());
        }
        costs[header] = cycles;
    }
    Estimate { cycles: 1.5 + costs.values().sum::<f64>(), size }
}

/// A comparison of ids gives long runs of one outcome.
fn follows_data(function: &Function, data: &Shapes, condition: Value) -> bool {
    let inst = &function[condition];
    let varies = |arg: &Value| data[*arg].stride == Stride::Varying;
    match inst.op {
        Op::Compare(_) => inst.args.iter().any(varies),
        _ => inst.args.iter().any(|&arg| {
            matches!(function[arg].op, Op::Compare(_)) && function[arg].args.iter().any(varies)
        }),
    }
}

struct Model<'a> {
    view: View<'a>,
    packs: Packs,
}

impl<'a> std::ops::Deref for Model<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl Model<'_> {
    /// How often a block runs for each run of its parent.
    fn frequency(&self, block: Block) -> f64 {
        let (graph, parent) = (self.graph, self.graph[block].parent);
        let repeats = if graph.is_header(block) { ITERATIONS } else { 1.0 };
        let is_inside = |to: &Block| {
            graph[parent].in_loop.is_none_or(|header| graph.loop_contains(header, *to))
        };
        if !is_inside(&block) {
            return repeats / ITERATIONS;
        }
        let mut sources =
            graph[block].predecessors.iter().filter(|&&from| !graph.is_back_edge(from, block));
        let is_arm =
            sources.all(|&from| from == parent) && graph[parent].successors.iter().all(is_inside);
        let Some(condition) = self.function.blocks[parent].exit.condition().filter(|_| is_arm)
        else {
            return repeats;
        };
        let share = match self.shapes.control[parent].diverges {
            _ if self.function.is_rare(graph, block) => 0.01,
            _ if self.picks_one_item(condition, graph[parent].successors[0] == block) => {
                (f64::from(self.packet.lanes()) / 64.0).min(1.0)
            }
            true => 0.85,
            false => 0.7,
        };
        repeats * share
    }

    fn strips(&self) -> f64 {
        (self.packet.strips * self.packet.rows).into()
    }

    fn divergent_branch(&self) -> f64 {
        0.5 + 2.0 * VECTOR_OP * self.strips()
    }

    /// Each strip has a mask from before a branch, and gets one for each side.
    fn mask_spills(&self) -> f64 {
        let spilled = (3.0 * self.strips() - MASK_REGISTERS).max(0.0);
        if self.variant.has_mask_registers() { MASK_SPILL * spilled } else { 0.0 }
    }

    /// Whether `condition` is `outcome` for one local id only.
    fn picks_one_item(&self, condition: Value, outcome: bool) -> bool {
        let inst = &self.function[condition];
        let equality = Op::Compare(if outcome { Compare::EQ } else { Compare::NE });
        let is_id = |&arg: &Value| {
            matches!(self.function[arg].op, Op::Query(Query::LocalId(_) | Query::LinearId))
        };
        inst.op == equality && inst.args.iter().any(is_id)
    }

    fn rows(&self, value: Value) -> f64 {
        self.view.rows(value).into()
    }

    /// The registers for a row of `value` if it had the type `ty`. A pack's members share theirs.
    fn registers_for(&self, value: Value, ty: Type) -> f64 {
        self.registers_of_each(ty, self.packs.holding(value).map_or(1, |pack| pack.members.len()))
    }

    /// One value's share of the registers for a row of `count`, side by side.
    fn registers_of_each(&self, ty: Type, count: usize) -> f64 {
        f64::from(self.view.registers(ty, count) * self.packet.strips) / count as f64
    }

    /// The vector registers that hold a value.
    fn registers(&self, value: Value) -> f64 {
        match self.shapes[value].known() {
            Some(_) => 0.0,
            None => self.rows(value) * self.registers_for(value, self.function[value].ty),
        }
    }

    /// Cycles and instructions.
    fn block(&self, block: Block, masked: bool) -> (f64, f64) {
        let function = self.function;
        let data = &function.blocks[block];
        let bundles = bundles(function, block, self.shapes);
        let mut last_uses = FxHashMap::default();
        for &value in &data.body {
            last_uses.extend(function[value].args.iter().map(|&arg| (arg, value)));
        }
        data.exit.operands().for_each(|value| _ = last_uses.insert(value, value));
        let mut depths: FxHashMap<Value, f64> = FxHashMap::default();
        let defined: rustc_hash::FxHashSet<Value> = data.body.iter().copied().collect();
        let inputs = last_uses.keys().filter(|value| !defined.contains(value));
        let mut live: f64 = inputs.map(|&value| self.registers(value)).sum();
        // A divergent loop holds its mask, and the results of the lanes that have left.
        if let Some(header) =
            self.graph[block].in_loop.filter(|&h| self.shapes.control[h].loop_diverges)
        {
            let results =
                self.graph[header].exits.iter().flat_map(|exit| &function.blocks[exit.1].params);
            live += results.map(|&result| self.registers(result)).sum::<f64>();
            live += self.strips();
        }
        let is_whole_loop = self.graph.is_header(block);
        let is_tight = || self.graph.loop_blocks(block).len() <= 2 && data.body.len() <= TIGHT_LOOP;
        let spill = if is_whole_loop && is_tight() { LOOP_SPILL } else { SPILL };
        let available = f64::from(self.available_registers());
        let (mut cycles, mut instructions, mut size, mut deepest) = (0.0, 0.0, 0.0, 0.0f64);
        for &value in &data.body {
            let inst = &function[value];
            cycles += match bundles.get(&value) {
                Some(bundle) => {
                    self.bundle(bundle, masked) * self.stream_penalty(block, bundle, bundles.len())
                }
                None => self.instruction(value),
            };
            let registers = self.registers(value);
            let pack = self.packs.holding(value);
            let own = if pack.is_some() { registers } else { registers.max(1.0) };
            if let Some(pack) = pack.filter(|pack| pack.leader == value) {
                cycles +=
                    SHUFFLE * f64::from(pack.shuffles * self.packet.strips) * self.rows(value);
            }
            instructions += own;
            size += bundles.get(&value).map_or(own, |bundle| self.bundle_size(bundle));
            cycles += registers * spill * (1.0 - available / live.max(available));
            for arg in &inst.args {
                // What comes from outside a loop is needed again in its next iteration.
                let dies = defined.contains(arg) || data.params.contains(arg) || !is_whole_loop;
                if dies && last_uses.get(arg) == Some(&value) {
                    last_uses.remove(arg);
                    live -= self.registers(*arg);
                }
            }
            live += registers;
            let ready =
                inst.args.iter().filter_map(|arg| depths.get(arg)).fold(0.0, |a, &b| b.max(a));
            depths.insert(value, ready + self.latency(inst));
            deepest = deepest.max(ready + self.latency(inst));
        }
        if is_whole_loop {
            let carried: f64 = data.params.iter().map(|&param| self.registers(param)).sum();
            cycles += CARRIED_SPILL * (carried + 2.0 - available).max(0.0);
        }
        let waiting = deepest * instructions / (instructions + WINDOW);
        // Work and waiting overlap only in part.
        (cycles.max(waiting) + 0.5 * cycles.min(waiting), size)
    }

    fn instruction(&self, value: Value) -> f64 {
        let inst = &self.function[value];
        let lanes = f64::from(self.packet.lanes());
        let is_scalar = self.shapes[value].known().is_some();
        let widest = inst.args.iter().map(|&arg| self.function[arg].ty).chain([inst.ty]);
        let widest = widest.filter(|&ty| ty != BOOL).max_by_key(|ty| ty.bits()).unwrap_or(BOOL);
        let is_constant =
            inst.args.get(1).is_some_and(|&arg| self.function.constant(arg).is_some());
        let copies =
            self.rows(value) * if is_scalar { 1.0 } else { self.registers_for(value, widest) };
        let wide_gap = widest == I64 && self.variant != Variant::Avx512;
        match inst.op {
            // What each work-item pays in any case says nothing about the packet.
            Op::Atomic(..) => 1.5 * lanes,
            Op::Call { .. } | Op::HostCall | Op::Copy | Op::Fill => 10.0 * lanes,
            Op::Load(_) | Op::Store(_) if self.shapes[inst.args[0]].known() != Some(0) => 0.0,
            Op::Load(_) | Op::Store(_) => 0.5 * self.rows(inst.args[0]),
            Op::Barrier => 2.0,
            // Mostly folded into an address.
            Op::Offset { .. } | Op::Cast(Cast::Bits | Cast::Widen) => 0.0,
            Op::Binary { op: Binary::SDiv, .. } | Op::Math(Math::Sqrt) if widest.is_float() => {
                4.0 * copies
            }
            Op::Binary { op, .. } if op.divides() && !is_constant => match widest {
                I64 if !is_scalar => 40.0 * copies,
                _ => {
                    if is_scalar {
                        7.0 * copies
                    } else {
                        13.0 * copies
                    }
                }
            },
            _ if is_scalar => copies * if widest.is_float() { VECTOR_OP } else { SCALAR_OP },
            Op::Binary { op, .. } if op.divides() => copies * if wide_gap { 10.0 } else { 3.0 },
            Op::Binary { op: Binary::Mul, .. } if wide_gap => 2.5 * copies,
            Op::Cast(Cast::FromSigned | Cast::FromUnsigned | Cast::ToSigned | Cast::ToUnsigned)
                if self.variant != Variant::Avx512
                    && (inst.ty == I64 || self.function[inst.args[0]].ty == I64) =>
            {
                8.0 * copies
            }
            Op::Math(Math::FunnelLeft | Math::FunnelRight) => 3.0 * VECTOR_OP * copies,
            Op::Math(Math::PopCount | Math::LeadingZeros | Math::TrailingZeros) => 3.0 * copies,
            _ => VECTOR_OP * copies,
        }
    }

    /// A prefetcher follows few streams, and many only if each takes a line at its turn.
    fn stream_penalty(&self, block: Block, bundle: &Bundle, bundles_in_block: usize) -> f64 {
        let inst = &self.function[bundle.leader];

        match self.shapes[inst.args[0]].guess().map(i64::unsigned_abs) {
            _ if inst.op.access().is_some_and(|access| access.space != Space::Shared) => 1.0,
            Some(stride @ ..=512) if bundles_in_block > FEW_STREAMS && self.is_packed(bundle) => {
                let lines = stride * u64::from(self.packet.columns()) / CACHE_LINE;
                1.0 + 0.7 * f64::from(lines.max(1).ilog2())
            }
            Some(..=512) => 1.0,
            // In a loop, lanes that are far apart each walk through memory.
            _ if self.graph[block].in_loop.is_some() => {
                1.0 + f64::from(self.packet.lanes().saturating_sub(8)) / 48.0
            }
            _ => 1.0,
        }
    }

    fn bundle_size(&self, bundle: &Bundle) -> f64 {
        let address = self.function[bundle.leader].args[0];
        let copies = if self.shapes[address].known().is_some() {
            self.packet.strips
        } else {
            self.packet.columns()
        };
        3.0 * self.rows(address) * f64::from(copies)
    }

    fn is_packed(&self, bundle: &Bundle) -> bool {
        if matches!(self.function[bundle.leader].op, Op::Load(_)) {
            return self.packs.holding(bundle.leader).is_some();
        }
        let source = self.packs.source(&bundle.stored_values(self.function), self.shapes);
        matches!(source, Source::Whole(_))
    }

    fn bundle(&self, bundle: &Bundle, masked: bool) -> f64 {
        let inst = &self.function[bundle.leader];
        let (address, ty) = (inst.args[0], self.function.accessed_type(bundle.leader));
        let is_store = matches!(inst.op, Op::Store(_));
        let (size, span) = (i64::from(ty.bytes()), f64::from(bundle.span()));
        let is_packed = self.is_packed(bundle);
        let count = if is_packed { bundle.members.len() } else { 1 };
        let registers = self.registers_of_each(ty, count);
        let shuffled = if is_packed { 0.0 } else { registers };
        // The thread's own memory is in the first-level cache.
        let is_near = inst.op.access().is_some_and(|access| access.space == Space::Owned);
        let transfer = if is_store || !is_near { 1.0 } else { 0.5 } * registers;
        // A scattered store claims a cache line for each lane.
        let per_lane = f64::from(self.packet.columns())
            * if masked { 1.7 } else { 1.1 }
            * if is_store && !is_near { 2.0 } else { 1.0 };
        let scattered = per_lane * (span * size as f64 / 32.0).ceil() + (span - 1.0) * shuffled;
        let strided = |stride: i64| match stride / size {
            -1..=1 => transfer,
            elements @ 2..=16 if !masked || self.variant.has_mask_registers() => scattered
                .min(elements as f64 * (transfer + SHUFFLE * shuffled * span.log2().max(1.0))),
            _ => 0.8 * scattered,
        };
        self.rows(address)
            * match self.shapes[address].stride {
                Stride::Known(stride) => strided(stride),
                Stride::Likely(stride) => 1.5 * registers + 0.8 * strided(stride) + 0.2 * scattered,
                Stride::Varying => scattered,
            }
    }

    /// The longest chain from one iteration to the next.
    fn carried_latency(&self, header: Block) -> f64 {
        let blocks = &self.function.blocks;
        // A counter runs ahead of the work that it addresses.
        let is_counter =
            |index: usize| tidy::counter_step(self.function, self.graph, header, index).is_some();
        let carried =
            blocks[header].params.iter().enumerate().filter(|&(index, _)| !is_counter(index));
        let mut depths: FxHashMap<Value, f64> = carried.map(|(_, &param)| (param, 0.0)).collect();
        let mut longest = 0.0f64;
        for &block in self.graph.loop_blocks(header) {
            for &value in &blocks[block].body {
                let inst = &self.function[value];
                let ready =
                    inst.args.iter().filter_map(|arg| depths.get(arg).copied()).reduce(f64::max);
                depths.extend(ready.map(|ready| (value, ready + self.latency(inst))));
            }
            for edge in &blocks[block].exit.edges {
                for (arg, &param) in edge.args.iter().zip(&blocks[edge.to].params) {
                    let Some(&depth) = depths.get(arg) else { continue };
                    match edge.to == header {
                        true => longest = longest.max(depth),
                        false => _ = depths.insert(param, depth),
                    }
                }
            }
        }
        longest
    }

    fn latency(&self, inst: &Inst) -> f64 {
        match inst.op {
            Op::Binary { op: Binary::SDiv, .. } | Op::Math(Math::Sqrt) => 13.0,
            Op::Binary { op: Binary::Mul, .. } => 3.0,
            Op::Load(_) if self.shapes[inst.args[0]].known().is_none() => 20.0,
            Op::Math(Math::Fma) | Op::Load(_) => 4.0,
            Op::Binary { .. } if inst.ty.is_float() => 3.0,
            Op::Math(Math::FunnelLeft | Math::FunnelRight) => 2.0,
            Op::Cast(Cast::Bits | Cast::Widen) | Op::Offset { .. } => 0.0,
            _ => 1.0,
        }
    }
}
