//! Copies one region of the kernel into the work-group function.

use rustc_hash::FxHashMap;

use super::carry::Keep;
use super::frame::{Launch, narrow};
use super::layout::stored_type;
use super::packets::Packets;
use super::region::{BlockCopy, Region};
use super::{Blueprint, DONE};
use crate::ir::*;

const OWNED: Access = Access::plain(Space::Owned);

/// What a region leaves for the next one.
#[derive(Clone, Copy)]
pub struct Exits<'a> {
    pub next: Variable,
    pub shared: &'a FxHashMap<Value, Variable>,
}

/// Copies the region `index`. Returns the variables that stand for the kernel's values, and are to become SSA values.
pub fn region(
    builder: &mut Builder,
    blueprint: &Blueprint,
    launch: &mut Launch,
    index: usize,
    exits: Exits,
) -> Vec<Variable> {
    let (region, start) = (&blueprint.regions[index], blueprint.carry.starts[index]);
    // Read ahead of the loops: the first packet sets these for the next region.
    let shared = blueprint
        .carry
        .inputs_of(start)
        .filter_map(|value| Some((value, *exits.shared.get(&value)?)));
    let at_start = shared.map(|(value, variable)| (value, builder.get(variable))).collect();
    let packets = Packets::open(builder, blueprint, launch);
    if blueprint.carry.tracks_returns {
        admit_waiting_lanes(builder, blueprint, &packets, index);
    }
    let mut translator = Translator {
        builder: Builder::new(builder.function, builder.block),
        head: builder.block,
        blueprint,
        region,
        launch,
        packets,
        exits,
        at_start,
        current: FxHashMap::default(),
        variables: FxHashMap::default(),
    };
    translator.run(start);
    let Translator { packets, variables, .. } = translator;
    packets.close(builder);
    variables.into_values().collect()
}

fn waiting_address(builder: &mut Builder, blueprint: &Blueprint, packets: &Packets) -> Value {
    let lanes = builder.offset_by(packets.record, blueprint.layout.waiting);
    builder.offset(lanes, packets.lane, 4)
}

fn admit_waiting_lanes(
    builder: &mut Builder,
    blueprint: &Blueprint,
    packets: &Packets,
    region: usize,
) {
    let address = waiting_address(builder, blueprint, packets);
    if region != 0 {
        let awaited = builder.load(OWNED, address, I32);
        let waits = builder.compare_with(Compare::EQ, awaited, region as u64);
        builder.require(waits, packets.done);
    }
    let nothing = builder.constant(I32, DONE);
    builder.store(OWNED, address, nothing);
}

struct Translator<'a, 'b> {
    builder: Builder<'a>,
    /// Runs first for each packet.
    head: Block,
    blueprint: &'a Blueprint<'a>,
    region: &'a Region,
    launch: &'a mut Launch<'b>,
    packets: Packets,
    exits: Exits<'a>,
    /// The kernel's leaves, and its values as earlier regions left them.
    at_start: FxHashMap<Value, Value>,
    /// The values that have one definition in the region.
    current: FxHashMap<Value, Value>,
    /// The others.
    variables: FxHashMap<Value, Variable>,
}

impl Translator<'_, '_> {
    fn run(&mut self, start: Block) {
        let (kernel, carry) = (self.blueprint.kernel, &self.blueprint.carry);
        for value in carry.inputs_of(start) {
            let restored = self.restore(value);
            if carry.definitions[value]
                .is_some_and(|defining_block| self.region.counts.contains_key(&defining_block))
            {
                self.variables.insert(value, self.builder.variable(restored));
            } else {
                self.current.insert(value, restored);
            }
        }
        let blocks: Vec<Block> =
            self.region.copies.iter().map(|_| self.builder.new_block()).collect();
        self.builder.jump(blocks[0]);
        for (copy, &block) in self.region.copies.iter().zip(&blocks) {
            self.builder.block = block;
            let source = &kernel.blocks[copy.block];
            for &param in &source.params {
                let new = self.builder.function.add_param(block, kernel[param].ty);
                self.define(copy, param, new);
            }
            for &value in source.body.iter().filter(|&&value| kernel[value].op != Op::Barrier) {
                let inst = &kernel[value];
                let args: Vec<Value> = inst.args.iter().map(|&arg| self.read(arg)).collect();
                self.builder.location = inst.location;
                let new = self.builder.push(inst.op, &args, inst.ty);
                self.define(copy, value, new);
            }
            self.builder.location = source.terminator.location;
            self.leave(copy, &blocks);
        }
    }

    fn define(&mut self, copy: &BlockCopy, value: Value, new: Value) {
        let ty = self.builder.type_of(new);
        if self.region.counts[&copy.block] == 1 && !self.variables.contains_key(&value) {
            self.current.insert(value, new);
        } else if ty != Type::Void {
            let variables = &mut self.builder.function.variables;
            let variable = *self.variables.entry(value).or_insert_with(|| variables.push(ty));
            self.builder.set(variable, new);
        }
    }

    fn read(&mut self, value: Value) -> Value {
        if let Some(&variable) = self.variables.get(&value) {
            return self.builder.get(variable);
        }
        if let Some(&known) = self.current.get(&value) {
            return known;
        }
        let here = std::mem::replace(&mut self.builder.block, self.head);
        let leaf = self.restore(value);
        self.builder.block = here;
        leaf
    }

    fn leave(&mut self, copy: &BlockCopy, blocks: &[Block]) {
        if let Some(guard) = copy.guard {
            let limit = self.read(guard.limit);
            self.packets.skip_idle(&mut self.builder, guard, limit);
        }
        if let Some(next) = copy.barrier {
            for (value, keep) in self.region.outputs(&self.blueprint.carry, next) {
                self.save(value, keep);
            }
            let number = self.builder.constant(I32, next as u64);
            self.builder.set(self.exits.next, number);
            if self.blueprint.carry.tracks_returns {
                let address = waiting_address(&mut self.builder, self.blueprint, &self.packets);
                self.builder.store(OWNED, address, number);
            }
        }
        if copy.successors.is_empty() {
            return self.builder.jump(self.packets.done);
        }
        let mut terminator = self.blueprint.kernel.blocks[copy.block].terminator.clone();
        terminator.operands_mut().for_each(|operand| *operand = self.read(*operand));
        terminator
            .edges
            .iter_mut()
            .zip(&copy.successors)
            .for_each(|(edge, &to)| edge.to = blocks[to]);
        self.builder.function.blocks[self.builder.block].terminator = terminator;
    }

    fn slot(&mut self, value: Value, keep: Keep) -> Value {
        let start =
            self.builder.offset_by(self.packets.record, self.blueprint.layout.slots[&value]);
        let index = match keep {
            Keep::PerRow { rows_differ: false, .. } => return start,
            Keep::PerRow { .. } => self.builder.push(Op::Row, &[], I32),
            _ => self.packets.lane,
        };
        self.builder.offset(
            start,
            index,
            stored_type(self.blueprint.kernel[value].ty).bytes().into(),
        )
    }

    /// Adds the lane's column times `stride`.
    fn step(&mut self, value: Value, stride: i64) -> Value {
        if stride == 0 {
            return value;
        }
        let builder = &mut self.builder;
        let (column, ty) = (builder.push(Op::Column, &[], I32), builder.type_of(value));
        if ty == Type::Ptr {
            let column = builder.cast(Cast::Widen, column, I64);
            return builder.offset(value, column, stride);
        }
        let column = builder.resize(Cast::Widen, column, ty);
        let distance = builder.binary_with(Binary::Mul, column, stride as u64);
        builder.binary(Binary::Add, value, distance)
    }

    fn save(&mut self, value: Value, keep: Keep) {
        let mut saved = self.read(value);
        match keep {
            Keep::Once => return self.builder.set(self.exits.shared[&value], saved),
            Keep::PerRow { stride, .. } => saved = self.step(saved, stride.wrapping_neg()),
            Keep::PerLane => {}
        }
        let saved = self.builder.cast(Cast::SExt, saved, stored_type(self.builder.type_of(saved)));
        let address = self.slot(value, keep);
        self.builder.store(OWNED, address, saved);
    }

    /// A value as it is at the region's start.
    fn restore(&mut self, value: Value) -> Value {
        if let Some(&known) = self.at_start.get(&value) {
            return known;
        }
        let inst = &self.blueprint.kernel[value];
        let restored = match (inst.op, self.blueprint.carry.kept.get(&value)) {
            (Op::Query(query), _) => self.answer(query, inst.ty),
            (Op::Storage(storage), _) => self.address(storage),
            (_, Some(&keep)) => {
                let address = self.slot(value, keep);
                let stored = self.builder.load(OWNED, address, stored_type(inst.ty));
                let loaded = match inst.ty {
                    BOOL => self.builder.compare_with(Compare::LT, stored, 0),
                    ty => self.builder.cast(Cast::Trunc, stored, ty),
                };
                if let Keep::PerRow { stride, .. } = keep {
                    self.step(loaded, stride)
                } else {
                    loaded
                }
            }
            (op, None) => {
                assert!(op.is_leaf() || op.is_arithmetic(), "{value} is used before it is defined");
                let args: Vec<Value> = inst.args.iter().map(|&arg| self.restore(arg)).collect();
                self.builder.push(op, &args, inst.ty)
            }
        };
        self.at_start.insert(value, restored);
        restored
    }

    fn answer(&mut self, query: Query, ty: Type) -> Value {
        let builder = &mut self.builder;
        match query {
            Query::LocalId(axis) => self.packets.local_ids[axis],
            Query::LinearId => self.packets.linear_id,
            Query::GlobalId(axis) => {
                let base = narrow(builder, self.launch.axes[axis].base, ty);
                let local = builder.cast(Cast::Widen, self.packets.local_ids[axis], ty);
                builder.push(
                    Op::Binary { op: Binary::Add, no_overflow: ty == I32 },
                    &[base, local],
                    ty,
                )
            }
            _ => self.launch.answer(builder, query, ty),
        }
    }

    fn address(&mut self, storage: Storage) -> Value {
        let (builder, place) = (&mut self.builder, self.blueprint.layout.storage[storage]);
        let Some(lane_bytes) = self.blueprint.kernel.storage[storage].lane_bytes() else {
            let block = self.launch.answer(builder, Query::LocalBlock, Type::Ptr);
            return builder.offset_by(block, place);
        };
        let lanes = builder.offset_by(self.packets.record, place);
        let lane = builder.cast(Cast::Widen, self.packets.lane, I64);
        builder.offset(lanes, lane, lane_bytes as i64)
    }
}
