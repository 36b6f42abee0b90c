//! Emits the instructions of one block.

use cranelift_codegen::entity::PrimaryMap;
use ferrocl_abi::frame::BLOCK_MARGIN;
use smallvec::smallvec;

use super::arithmetic::llvm_type;
use super::masks::{Mask, Masks, Parts};
use super::memory::{Memory, uniform};
use super::symbols::Symbols;
use super::values::Values;
use super::{folds, lanewise, serial};
use crate::debug::DebugInfo;
use crate::ir::*;
use crate::llvm::Val;
use crate::llvm::debug::{DebugBuilder, Meta};
use crate::plan::Plan;

/// The place of the private block among the parameters of `frame::Entry`.
const PRIVATE_BLOCK: usize = 2;

/// What describes a function to a debugger.
pub struct Debugger<'a> {
    pub info: &'a DebugInfo,
    pub builder: DebugBuilder,
}

/// A function that is being emitted, apart from its control flow.
pub struct Body<'a> {
    pub values: Values<'a>,
    memory: Memory,
    symbols: &'a Symbols<'a>,
    debugger: Option<Debugger<'a>>,
    /// Empty if the code has no line tables.
    locations: PrimaryMap<Location, Meta>,
    variables: PrimaryMap<Variable, Val>,
    /// Where a debugger finds the address of each source variable.
    watched: Vec<Val>,
}

impl<'a> Body<'a> {
    /// Starts the LLVM function `target`, and defines the leaves.
    pub fn start(
        symbols: &'a Symbols,
        plan: &'a Plan,
        target: Val,
        debugger: Option<Debugger<'a>>,
        locations: PrimaryMap<Location, Meta>,
    ) -> Self {
        let (b, parameters) = (&symbols.builder, target.parameters());
        b.start(target);
        locations.get(Location::default()).into_iter().for_each(|&nowhere| b.locate(nowhere));
        let sink = match plan.packet.lanes() {
            1 => b.pointer().zero(),
            // A lanewise function uses no memory.
            _ if plan.function.result.is_float() => b.pointer().zero(),
            // LLVM could take a stack slot for undefined, but knows nothing of this margin.
            _ => b.offset(parameters[PRIVATE_BLOCK], -(BLOCK_MARGIN as i64)),
        };
        let mut body = Self {
            values: Values::new(plan, Masks::new(b, plan.packet, plan.cpu, sink)),
            memory: Memory::new(plan),
            symbols,
            debugger,
            locations,
            variables: plan
                .function
                .variables
                .values()
                .map(|&ty| b.stack_slot(llvm_type(b, ty)))
                .collect(),
            watched: Vec::new(),
        };
        body.declare_watched();
        body.define_leaves(&parameters);
        body
    }

    /// Gives what is emitted from now on this source line.
    pub fn locate(&self, location: Location) {
        if let Some(&place) = self.locations.get(location) {
            self.values.b.locate(place);
        }
    }

    fn declare_watched(&mut self) {
        let (b, Some(Debugger { info, builder })) = (self.values.b, &self.debugger) else { return };
        for &(_, declaration) in &info.variables {
            let slot = b.stack_slot(b.pointer());
            builder.declare_through(slot, declaration, b.current());
            self.watched.push(slot);
        }
    }

    fn define_leaves(&mut self, parameters: &[Val]) {
        let (b, plan) = (self.values.b, self.values.plan);
        let slot = |data: &StorageData| {
            let slot = b.stack_slot(b.int(8).array(data.bytes.max(1)));
            slot.set_alignment(data.align as u32);
            slot
        };
        let slots: PrimaryMap<Storage, Val> = plan.function.storage.values().map(slot).collect();
        for (value, inst) in &plan.function.values {
            let parts = match inst.op {
                Op::Const(bits) => smallvec![b.constant(llvm_type(b, inst.ty), bits)],
                Op::Data(data) => smallvec![self.symbols.data[data]],
                Op::Parameter(index) => smallvec![parameters[index as usize]],
                Op::Storage(storage) => smallvec![slots[storage]],
                Op::Column => smallvec![b.i32(0)],
                Op::Row => (0..plan.packet.rows).map(|row| b.i32(row)).collect(),
                _ => continue,
            };
            self.values.define(value, parts);
        }
    }

    pub fn instructions(&mut self, block: Block, mask: &Mask) {
        let plan = self.values.plan;
        for &value in &plan.function.blocks[block].body {
            let inst = &plan.function[value];
            self.locate(inst.location);
            match (inst.op, plan.packs.holding(value)) {
                (Op::Load(_) | Op::Store(_), _) if plan.shapes[inst.args[0]].known() != Some(0) => {
                    if let Some(bundle) = plan.bundles.led_by(value) {
                        self.memory.bundle(&mut self.values, block, bundle, mask);
                    }
                }
                (_, Some(pack)) if pack.leader == value => {
                    let strips = lanewise::compute_pack(&self.values, pack);
                    self.values.define_pack(pack, strips);
                }
                (_, Some(_)) => {}
                (_, None) => {
                    let parts = self.instruction(block, value, mask);
                    self.values.define(value, parts);
                }
            }
        }
    }

    /// For an instruction that is in no bundle and no pack.
    fn instruction(&self, block: Block, value: Value, mask: &Mask) -> Parts {
        let (values, b, inst) = (&self.values, self.values.b, &self.values.plan.function[value]);
        if let Some(turns) = values.plan.turns(block, value) {
            return serial::emit(values, self.symbols, value, turns, mask);
        }
        match inst.op {
            Op::Load(access) => return uniform::load(values, value, access, mask),
            Op::Call { callee, .. } => {
                return lanewise::call(values, self.symbols.vector_callees[callee], value, mask);
            }
            Op::Get(variable) => return smallvec![b.read(self.variables[variable])],
            Op::SubGroup(op) => return folds::sub_group(values, value, op, mask),
            Op::Store(access) if values.plan.shapes[inst.args[0]].is_uniform() => {
                uniform::store(values, inst.args[0], access, mask, |_| {
                    serial::any_lane(values, inst.args[1], mask)
                });
            }
            Op::Store(access) => uniform::store(values, inst.args[0], access, mask, |row| {
                values.scalar(inst.args[1], row)
            }),
            Op::Set(variable) => {
                _ = b.store(self.variables[variable], serial::any_lane(values, inst.args[0], mask))
            }
            Op::Watch(number) => {
                _ = b.store(self.watched[number as usize], values.scalar(inst.args[0], 0))
            }
            Op::Fence => b.fence(),
            _ => return lanewise::compute(values, value, mask),
        }
        Parts::new()
    }
}
