//! What has to happen one work-item at a time: calls and atomics.

use ferrocl_abi::protocol::RemarkKind;
use smallvec::smallvec;

use super::emitter::{Emitter, Held};
use super::masks::Mask;
use crate::ir::*;
use crate::llvm::{IntPredicate, Opcode, RmwOp, Val};

/// A value's lanes in memory, where a loop can index them.
#[derive(Clone, Copy)]
struct Spilled {
    slot: Val,
    ty: Type,
}

/// The elements of other vectors are not at the places where an array has them.
fn addressable(ty: Type) -> Type {
    match ty {
        Type::Int(bits) => Type::Int(bits.next_power_of_two().max(8)),
        _ => ty,
    }
}

impl Emitter<'_> {
    fn convert(&self, value: Val, from: Type, to: Type) -> Val {
        if from == to { value } else { self.b.resize(value, to.bits(), false) }
    }

    fn spill_slot(&self, ty: Type) -> Spilled {
        Spilled {
            slot: self
                .b
                .stack_slot(self.unit.ty(addressable(ty)).array(self.packet.lanes().into())),
            ty,
        }
    }

    fn spill(&self, value: Value) -> Spilled {
        let spilled = self.spill_slot(self.function[value].ty);
        self.b.store(
            spilled.slot,
            self.convert(self.whole(value), spilled.ty, addressable(spilled.ty)),
        );
        spilled
    }

    fn spilled_address(&self, spilled: Spilled, lane: Val) -> Val {
        self.b.element(self.unit.ty(addressable(spilled.ty)), spilled.slot, lane)
    }

    fn reload(&self, spilled: Spilled, lane: Val) -> Val {
        let stored = addressable(spilled.ty);
        self.convert(
            self.b.load(self.unit.ty(stored), self.spilled_address(spilled, lane)),
            stored,
            spilled.ty,
        )
    }

    fn lowest_bit(&self, bits: Val) -> Val {
        self.b.resize(self.math(Math::TrailingZeros, &[bits]), 64, false)
    }

    /// The value in one of the active lanes.
    pub fn any_lane(&self, value: Value, mask: &Mask) -> Val {
        if self.shapes[value].is_uniform() {
            return self.scalar(value, 0);
        }
        self.reload(self.spill(value), self.lowest_bit(self.all_bits(mask)))
    }

    /// A loop that gives `body` the number of each set bit.
    pub fn for_each_bit(&self, bits: Val, body: impl FnOnce(Val)) {
        let b = self.b;
        let (before, repeat, after) = (b.current(), b.new_label(), b.new_label());
        b.branch(b.compare_with(IntPredicate::LLVMIntNE, bits, 0), repeat, after);
        b.enter(repeat);
        let left = b.phi(&[(bits, before)]);
        body(self.lowest_bit(left));
        let rest = b.binary(Opcode::LLVMAnd, left, b.binary_with(Opcode::LLVMSub, left, 1));
        left.add_incoming(rest, b.current());
        let again = b.branch(b.compare_with(IntPredicate::LLVMIntNE, rest, 0), repeat, after);
        again.set_loop_property("llvm.loop.unroll.disable");
        b.enter(after);
    }

    /// Runs `scalar` on the operands of `value` in each active lane, in order.
    pub fn each_lane(&mut self, value: Value, mask: &Mask, scalar: impl Fn(&[Val]) -> Val) -> Held {
        let (b, inst) = (self.b, &self.function[value]);
        let is_uniform = |&arg: &Value| self.shapes[arg].is_uniform();
        if self.packet.lanes() == 1 || (!inst.op.has_effect() && inst.args.iter().all(is_uniform)) {
            return smallvec![scalar(
                &inst.args.iter().map(|&arg| self.scalar(arg, 0)).collect::<Held>()
            )];
        }
        let spills: Vec<_> =
            inst.args.iter().map(|arg| (!is_uniform(arg)).then(|| self.spill(*arg))).collect();
        self.remark(inst.location, RemarkKind::Serialized);
        let results = (inst.ty != Type::Void).then(|| self.spill_slot(inst.ty));
        let stored = addressable(inst.ty);
        let all_lanes = |ty| self.unit.ty(ty).vector(self.packet.lanes());
        results.inspect(|results| _ = b.store(results.slot, all_lanes(stored).zero()));
        self.for_each_bit(self.all_bits(mask), |lane| {
            let operand = |(&arg, spill): (&Value, &Option<Spilled>)| {
                spill.map_or_else(|| self.scalar(arg, 0), |spilled| self.reload(spilled, lane))
            };
            let result = scalar(&inst.args.iter().zip(&spills).map(operand).collect::<Held>());
            if let Some(results) = results {
                b.store(self.spilled_address(results, lane), self.convert(result, inst.ty, stored));
            }
        });
        let whole = |results: Spilled| {
            self.convert(b.load(all_lanes(stored), results.slot), stored, inst.ty)
        };
        results.map(|results| self.cut(whole(results))).unwrap_or_default()
    }

    pub fn call(&mut self, value: Value, mask: &Mask) -> Held {
        let (b, unit, inst) = (self.b, self.unit, &self.function[value]);
        let result = unit.ty(inst.ty);
        self.each_lane(value, mask, |args| {
            let not_volatile = b.int(1).zero();
            match inst.op {
                Op::Call { callee, .. } => {
                    b.call(result, unit.callees[callee].unwrap_or(b.pointer().zero()), args)
                }
                Op::HostCall => b.call(result, args[0], &args[1..]),
                Op::Copy => {
                    let types = [args[0].ty(), args[1].ty(), args[2].ty()];
                    b.intrinsic("llvm.memmove", &types, &[args[0], args[1], args[2], not_volatile])
                }
                _ => {
                    let types = [args[0].ty(), args[2].ty()];
                    b.intrinsic("llvm.memset", &types, &[args[0], args[1], args[2], not_volatile])
                }
            }
        })
    }

    pub fn atomic(&mut self, value: Value, atomic: Atomic, access: Access, mask: &Mask) -> Held {
        let (b, inst, ty) = (self.b, &self.function[value], self.function.accessed_type(value));

        let scalar = Scalar { unit: self.unit, atomic, ty, is_owned: access.space == Space::Owned };
        let fold = match atomic {
            Atomic::Update(fold) => Some(fold),
            Atomic::Subtract => Some(Fold::Add),
            _ => None,
        };
        if self.packet.lanes() == 1 {
            return self.each_lane(value, mask, |args| scalar.emit(args));
        }
        // Lanes that update one integer do so together, as if in their order.
        if let Some(fold) =
            fold.filter(|_| self.shapes[inst.args[0]].is_uniform() && !ty.is_float())
        {
            let operands = self.or_identity(inst.args[1], fold, mask);
            let total = b.extract(self.reduce(operands, fold, self.packet.lanes()), b.i32(0));
            let old =
                b.splat(scalar.emit(&[self.scalar(inst.args[0], 0), total]), self.packet.lanes());
            return self.cut(scalar.updated(old, &[self.scan(operands, fold, false)]));
        }
        if !scalar.is_owned {
            return self.each_lane(value, mask, |args| scalar.emit(args));
        }
        self.remark(inst.location, RemarkKind::Serialized);
        let strip = |strip: u32| {
            let addresses = self.read_from_stack(self.addresses(inst.args[0], 0, strip));
            let addresses = self.lane_addresses(addresses, mask.strip(strip));
            let operands: Held =
                inst.args[1..].iter().map(|&arg| self.vector(arg, strip)).collect();
            let lane = |(lane, address)| {
                let operands = operands.iter().map(|&operand| b.extract(operand, b.i32(lane)));
                scalar.emit(&[address].into_iter().chain(operands).collect::<Held>())
            };
            b.vector_of(&(0..).zip(addresses).map(lane).collect::<Vec<_>>())
        };
        self.strips().map(strip).collect()
    }
}

/// One work-item's atomic.
struct Scalar<'a> {
    unit: &'a super::Unit<'a>,
    atomic: Atomic,
    ty: Type,
    /// One thread runs a whole group, so its memory needs no lock.
    is_owned: bool,
}

impl Scalar<'_> {
    fn emit(&self, args: &[Val]) -> Val {
        let (b, address) = (&self.unit.builder, args[0]);
        if self.is_owned {
            let old = b.load(self.unit.ty(self.ty), address);
            b.store(address, self.updated(old, &args[1..]));
            return old;
        }
        use RmwOp::*;
        let op = match (self.atomic, self.ty.is_float()) {
            (Atomic::Load, _) => {
                return b.make_atomic(b.load(self.unit.ty(self.ty), address), self.ty.bytes());
            }
            (Atomic::Store, _) => return b.make_atomic(b.store(address, args[1]), self.ty.bytes()),
            (Atomic::CompareExchange, _) => return b.compare_exchange(address, args[1], args[2]),
            (Atomic::Exchange, _) => LLVMAtomicRMWBinOpXchg,
            (Atomic::Subtract, false) => LLVMAtomicRMWBinOpSub,
            (Atomic::Subtract, true) => LLVMAtomicRMWBinOpFSub,
            (Atomic::Update(fold), is_float) => match (fold, is_float) {
                (Fold::Add, false) => LLVMAtomicRMWBinOpAdd,
                (Fold::Add, true) => LLVMAtomicRMWBinOpFAdd,
                (Fold::Min, false) => LLVMAtomicRMWBinOpMin,
                (Fold::Min, true) => LLVMAtomicRMWBinOpFMin,
                (Fold::Max, false) => LLVMAtomicRMWBinOpMax,
                (Fold::Max, true) => LLVMAtomicRMWBinOpFMax,
                (Fold::UMin, _) => LLVMAtomicRMWBinOpUMin,
                (Fold::UMax, _) => LLVMAtomicRMWBinOpUMax,
                (Fold::And, _) => LLVMAtomicRMWBinOpAnd,
                (Fold::Or, _) => LLVMAtomicRMWBinOpOr,
                (Fold::Xor, _) => LLVMAtomicRMWBinOpXor,
                (Fold::Mul, _) => unreachable!("no atomic multiplies"),
            },
        };
        b.atomic_update(op, address, args[1])
    }

    /// What memory holds afterwards.
    fn updated(&self, old: Val, operands: &[Val]) -> Val {
        let b = &self.unit.builder;
        match self.atomic {
            Atomic::Load => old,
            Atomic::Store | Atomic::Exchange => operands[0],
            Atomic::CompareExchange => {
                b.select(b.compare(IntPredicate::LLVMIntEQ, old, operands[0]), operands[1], old)
            }
            Atomic::Subtract => b.binary(
                super::arithmetic::opcode(Binary::Sub, self.ty.is_float()),
                old,
                operands[0],
            ),
            Atomic::Update(fold) => super::folds::combine(b, fold, old, operands[0]),
        }
    }
}
