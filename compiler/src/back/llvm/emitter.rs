//! The state of vectorizing one function, and the forms in which it holds values.

use cranelift_codegen::entity::SecondaryMap;
use ferrocl_abi::frame::BLOCK_MARGIN;
use ferrocl_abi::protocol::RemarkKind;
use smallvec::{SmallVec, smallvec};

use super::Unit;
use super::control::Flow;
use super::masks::Mask;
use crate::analysis::bundles::bundles;
use crate::analysis::{Packet, Scope, Shape, Shapes};
use crate::ir::graph::Graph;
use crate::ir::*;
use crate::llvm::{self, Opcode, Ty, Val};
use crate::plan::packs::Packs;
use crate::plan::{View, schedule};

/// One scalar for each row, or one vector for each strip. Rows that are alike have one entry.
pub type Held = SmallVec<[Val; 4]>;

pub struct Emitter<'a> {
    pub unit: &'a Unit<'a>,
    pub b: &'a llvm::Builder<'a>,
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub shapes: &'a Shapes,
    pub packet: Packet,
    /// As last emitted: a block may be emitted both with and without a mask.
    pub values: SecondaryMap<Value, Held>,
    pub packs: &'a Packs,
    /// The strips of each pack, under its leader.
    pub packed: SecondaryMap<Value, Held>,
    pub flow: Flow,
    /// Where idle lanes load from and store to.
    pub sink: Val,
    pub remarks: Vec<(Location, RemarkKind)>,
    /// Whether the current block is in a loop that starts at an id, and takes large steps.
    pub strides_over_range: bool,
    pub uses_own_memory: bool,
    variables: Vec<Val>,
    /// Where a debugger finds the address of each source variable.
    watched: Vec<Val>,
}

/// The size of `Emitter::sink`.
pub const SINK_BYTES: u32 = 1024;

/// The margin before the private block. Unlike a stack slot, LLVM cannot take it for undefined.
fn sink(b: &llvm::Builder, function: Val, packet: Packet) -> Val {
    const PRIVATE_BLOCK: usize = 2;
    match packet.lanes() {
        // No lane is ever idle.
        1 => b.pointer().zero(),
        _ => b.offset(function.parameters()[PRIVATE_BLOCK], -(BLOCK_MARGIN as i64)),
    }
}

impl<'a> Emitter<'a> {
    pub fn run(
        unit: &Unit,
        function: &mut Function,
        target: Val,
        packet: Packet,
    ) -> Vec<(Location, RemarkKind)> {
        let graph = &crate::transform::ssa::canonicalize_loops(function);
        assert!(graph.reducible, "{} has a loop with two entries", function.name);
        let shapes = &Shapes::of(function, graph, Scope::Packet(packet));
        let view = View { function, graph, shapes, packet, variant: unit.cpu.variant };
        let packs = &Packs::of(view);
        for (block, body) in schedule::reorder(view, packs) {
            function.blocks[block].body = body;
        }
        let b = &unit.builder;
        b.start(target);
        let mut emitter = Emitter {
            unit,
            b,
            function,
            graph,
            shapes,
            packet,
            values: SecondaryMap::new(),
            packs,
            packed: SecondaryMap::new(),
            flow: Flow::new(function, graph, shapes, packet),
            sink: sink(b, target, packet),
            remarks: Vec::new(),
            strides_over_range: false,
            uses_own_memory: super::memory::prefetch::uses_own_memory(function),
            variables: function.variables.values().map(|&ty| b.stack_slot(unit.ty(ty))).collect(),
            watched: Vec::new(),
        };
        emitter.locate(Location::default());
        emitter.declare_watched();
        emitter.define_leaves(target);
        emitter.node(ENTRY, &Mask::default());
        b.unreachable();
        emitter.remarks
    }

    fn declare_watched(&mut self) {
        let Some((debug, builder)) = &self.unit.debug else { return };
        for &(_, declaration) in &debug.variables {
            let slot = self.b.stack_slot(self.b.pointer());
            builder.declare_through(slot, declaration, self.b.current());
            self.watched.push(slot);
        }
    }

    pub fn locate(&self, location: Location) {
        if let Some((debug, _)) = self.unit.debug {
            self.b.locate(debug.locations[location].unwrap_or(debug.source.nowhere));
        }
    }

    fn define_leaves(&mut self, target: Val) {
        let (b, parameters) = (self.b, target.parameters());
        let slot = |data: &StorageData| {
            let slot = b.stack_slot(b.int(8).array(data.bytes.max(1)));
            slot.set_alignment(data.align as u32);
            slot
        };
        let slots: Vec<Val> = self.function.storage.values().map(slot).collect();
        for (value, inst) in self.function.values.iter() {
            self.values[value] = match inst.op {
                Op::Const(bits) => smallvec![b.constant(self.unit.ty(inst.ty), bits)],
                Op::Data(data) => self.unit.data[data].into_iter().collect(),
                Op::Parameter(index) => smallvec![parameters[index as usize]],
                Op::Storage(storage) => smallvec![slots[storage.as_u32() as usize]],
                Op::Column => smallvec![b.i32(0)],
                Op::Row => (0..self.packet.rows).map(|row| b.i32(row)).collect(),
                _ => continue,
            };
        }
    }

    pub fn instructions(&mut self, block: Block, mask: &Mask) {
        let function = self.function;
        let bundles = bundles(function, block, self.shapes);
        self.strides_over_range =
            self.graph[block].in_loop.is_some_and(|header| self.takes_large_steps(header));
        for &value in &function.blocks[block].body {
            let inst = &function[value];
            self.locate(inst.location);
            self.values[value] = match inst.op {
                Op::Load(_) | Op::Store(_) if self.shapes[inst.args[0]].known() != Some(0) => {
                    bundles.get(&value).inspect(|bundle| self.bundle(bundle, mask));
                    continue;
                }
                Op::Load(access) => self.uniform_load(value, access, mask),
                Op::Store(access) => self.uniform_store(value, access, mask),
                Op::Atomic(atomic, access) => self.atomic(value, atomic, access, mask),
                Op::Call { .. } | Op::HostCall | Op::Copy | Op::Fill => self.call(value, mask),
                Op::SubGroup(op) => self.sub_group(value, op, mask),
                Op::Get(variable) => {
                    smallvec![self.b.read(self.variables[variable.as_u32() as usize])]
                }
                Op::Set(variable) => {
                    let chosen = self.any_lane(inst.args[0], mask);
                    smallvec![self.b.store(self.variables[variable.as_u32() as usize], chosen)]
                }
                Op::Watch(number) => smallvec![
                    self.b.store(self.watched[number as usize], self.scalar(inst.args[0], 0))
                ],
                Op::Fence => {
                    self.b.fence();
                    continue;
                }
                _ => match self.packs.holding(value) {
                    Some(pack) if pack.leader == value => {
                        self.packed_arithmetic(pack);
                        continue;
                    }
                    Some(_) => continue,
                    None => self.arithmetic(value, mask),
                },
            };
        }
    }

    fn takes_large_steps(&self, header: Block) -> bool {
        let function = self.function;
        let is_large = |step: Value| function.number(step).is_none_or(|number| number > 1024);
        (0..).zip(&function.blocks[header].params).any(|(index, &param)| {
            self.shapes[param].known().is_some_and(|stride| stride != 0)
                && tidy::counter_step(function, self.graph, header, index).is_some_and(is_large)
        })
    }

    pub fn remark(&mut self, location: Location, kind: RemarkKind) {
        self.remarks.push((location, kind));
    }

    /// Strips are numbered row by row.
    pub fn strips(&self) -> std::ops::Range<u32> {
        0..self.packet.strips * self.packet.rows
    }

    pub fn row_of(&self, strip: u32) -> u32 {
        strip / self.packet.strips
    }

    /// The indices of a value of this shape as it is held: rows, or strips.
    pub fn parts(&self, shape: Shape) -> std::ops::Range<u32> {
        let rows = if shape.rows_differ { self.packet.rows } else { 1 };
        0..if shape.known().is_some() { rows } else { rows * self.packet.strips }
    }

    /// The type of one part of a value.
    pub fn part_type(&self, value: Value) -> Ty {
        match (self.function[value].ty, self.shapes[value].known()) {
            (ty, Some(_)) => self.unit.ty(ty),
            (BOOL, None) => self.mask_type(),
            (ty, None) => self.unit.ty(ty).vector(self.packet.width),
        }
    }

    /// The first lane of a row of a value with a known stride.
    pub fn scalar(&self, value: Value, row: u32) -> Val {
        let held = &self.values[value];
        held[row as usize % held.len()]
    }

    /// One lane of a value with a known stride.
    pub fn scalar_at(&self, value: Value, row: u32, column: u32) -> Val {
        let first = self.scalar(value, row);
        let distance = self.shapes[value].known().unwrap_or(0).wrapping_mul(column.into());
        match distance {
            0 => first,
            _ if first.ty().is_pointer() => self.b.offset(first, distance),
            _ => self.b.binary_with(Opcode::LLVMAdd, first, distance as u64),
        }
    }

    /// A strip of any value as it would be held if it varied: truth values are masks.
    pub fn held_vector(&self, value: Value, strip: u32) -> Val {
        let (b, width) = (self.b, self.packet.width);
        let Some(stride) = self.shapes[value].known() else { return self.scalar(value, strip) };
        let mut first = self.scalar(value, self.row_of(strip));
        if self.function[value].ty == BOOL {
            first = b.cast(Opcode::LLVMSExt, first, self.mask_type().scalar());
        }
        if stride == 0 {
            return b.splat(first, width);
        }
        let start = strip % self.packet.strips * width;
        let steps = (start..start + width).map(|column| stride.wrapping_mul(column.into()) as u64);
        match first.ty().is_pointer() {
            true => b.element(b.int(8), first, b.constant_vector(b.int(64), steps)),
            false => b.binary(
                Opcode::LLVMAdd,
                b.splat(first, width),
                b.constant_vector(first.ty(), steps),
            ),
        }
    }

    /// A strip of any value, in its own type.
    pub fn vector(&self, value: Value, strip: u32) -> Val {
        let held = self.held_vector(value, strip);
        if self.function[value].ty == BOOL { self.truths(held) } else { held }
    }

    /// All the lanes of a value.
    pub fn whole(&self, value: Value) -> Val {
        self.b.concatenate(&self.strips().map(|strip| self.vector(value, strip)).collect::<Held>())
    }

    /// The strips of a vector of all lanes, as they are held.
    pub fn cut(&self, whole: Val) -> Held {
        let width = self.packet.width;
        let strip =
            |strip: u32| self.hold(self.b.permute(whole, strip * width..(strip + 1) * width));
        self.strips().map(strip).collect()
    }

    /// A vector as it is held.
    pub fn hold(&self, vector: Val) -> Val {
        let is_truth = vector.ty().scalar().scalar_bits() == Some(1);
        if is_truth { self.b.cast(Opcode::LLVMSExt, vector, self.mask_type()) } else { vector }
    }
}
