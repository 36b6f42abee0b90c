//! The shape of an instruction's result, from those of its operands.
//!
//! Where the result has a known stride, the same operation on the operands' first lanes gives the
//! result's first lane. The vectorizer relies on that.

use crate::analysis::Stride::{Known, Likely, Varying};
use crate::analysis::{Scope, Shape, Shapes, Stride};
use crate::ir::*;

/// Only integers and pointers have strides.
pub fn fit(shape: Shape, ty: Type) -> Shape {
    let steps = ty.is_native() && !ty.is_float();
    match shape.stride {
        Known(0) => shape,
        Known(stride) if steps => Shape { stride: Known(ty.wrap(stride)), ..shape },
        Likely(stride) if steps => Shape { stride: Likely(ty.wrap(stride)), zeros: 0, ..shape },
        _ => Shape { stride: Varying, zeros: 0, ..shape },
    }
}

pub fn result(function: &Function, value: Value, shapes: &Shapes, scope: Scope) -> Shape {
    let inst = &function[value];
    let arg = |index: usize| shapes[inst.args[index]];
    let rows_differ = inst.args.iter().any(|&arg| shapes[arg].rows_differ);
    let same_in_row = inst.args.iter().all(|&arg| shapes[arg].stride == Known(0));
    let (columns, rows) = match scope {
        Scope::Packet(packet) => (packet.columns(), packet.rows),
        Scope::Group => (u32::MAX, 1),
    };
    let of_each_lane = Shape { stride: Varying, rows_differ: rows > 1, zeros: 0 };
    let rule = Rule { function, inst, shapes, columns };
    let (stride, zeros) = match inst.op {
        Op::SubGroup(_) if matches!(scope, Scope::Group) => return of_each_lane,
        Op::SubGroup(SubGroup::Ballot | SubGroup::Barrier) => return Shape::UNIFORM,
        Op::SubGroup(SubGroup::Reduce { cluster, .. }) if cluster >= columns => {
            return Shape::UNIFORM;
        }
        Op::SubGroup(SubGroup::Shuffle) if arg(1).is_uniform() => return Shape::UNIFORM,
        Op::SubGroup(_) | Op::Atomic(..) | Op::HostCall | Op::Call { pure: false, .. } => {
            return of_each_lane;
        }
        // Unless one call serves all lanes, each active lane makes its own, and idle ones get nothing.
        Op::Call { .. } if rows_differ || !same_in_row => return of_each_lane,
        Op::Load(access) if access.volatile && matches!(scope, Scope::Group) => {
            return of_each_lane;
        }
        Op::Binary { op, .. } if !op.is_float() => {
            (if same_in_row { Known(0) } else { rule.binary(op) }, rule.zeros(op))
        }
        Op::Cast(Cast::Trunc | Cast::Widen | Cast::Bits) => (arg(0).stride, arg(0).zeros),
        Op::Cast(Cast::ZExt | Cast::SExt) => (rule.extension(), arg(0).zeros),
        Op::Select if arg(0).stride == Known(0) => {
            let either = arg(1).either(arg(2));
            (either.stride, either.zeros)
        }
        _ if same_in_row => (Known(0), 0),
        Op::Offset { .. } if rule.index_may_wrap() => (Varying, 0),
        Op::Offset { scale, .. } => (sum(arg(0), arg(1), scale), 0),
        Op::Select => (arg(1).mixed(arg(2)), 0),
        Op::Math(Math::SMin | Math::SMax | Math::UMin | Math::UMax) => (arg(0).mixed(arg(1)), 0),
        Op::Math(Math::USubSat) => (arg(0).mixed(arg(1)), 0),
        Op::Math(Math::Abs) => (likely(arg(0).guess()), 0),
        _ => (Varying, 0),
    };
    fit(Shape { stride, rows_differ, zeros }, inst.ty)
}

fn likely(guess: Option<i64>) -> Stride {
    guess.map_or(Varying, Likely)
}

/// The stride of `base + index * scale`.
fn sum(base: Shape, index: Shape, scale: i64) -> Stride {
    let add = |(base, index): (i64, i64)| base.wrapping_add(index.wrapping_mul(scale));
    let known = base.known().zip(index.known());
    known.map_or_else(|| likely(base.guess().zip(index.guess()).map(add)), |both| Known(add(both)))
}

struct Rule<'a> {
    function: &'a Function,
    inst: &'a Inst,
    shapes: &'a Shapes,
    columns: u32,
}

impl Rule<'_> {
    fn arg(&self, index: usize) -> Shape {
        self.shapes[self.inst.args[index]]
    }

    /// If the lanes of a row differ only in their low bits, how many bits those are.
    fn changing_bits(&self, shape: Shape) -> Option<u32> {
        let last = u64::try_from(shape.known()?).ok()?.checked_mul((self.columns - 1).into())?;
        Some(64 - last.leading_zeros()).filter(|&bits| bits <= shape.zeros && bits < 32)
    }

    /// Whether `fixed` is the same throughout a row, and zero in the bits where `moving` is not.
    fn spares_lanes(&self, moving: Shape, fixed: Shape) -> bool {
        fixed.stride == Known(0)
            && self.changing_bits(moving).is_some_and(|bits| bits <= fixed.zeros)
    }

    /// Whether a 32-bit index may wrap between the first lane of a row and one that accesses memory.
    /// The latter's index is below 2^30 in size, so it takes steps of as much again.
    fn index_may_wrap(&self) -> bool {
        let reach = |stride: i64| stride.unsigned_abs().saturating_mul(self.columns.into());
        self.function[self.inst.args[1]].ty == I32
            && self.arg(1).guess().is_some_and(|stride| reach(stride) >= 1 << 30)
    }

    fn extension(&self) -> Stride {
        let source = self.arg(0);
        let width = self.function[self.inst.args[0]].ty.bits();
        match self.changing_bits(source) {
            Some(bits) if bits < width => source.stride,
            _ => likely(source.guess()),
        }
    }

    fn binary(&self, op: Binary) -> Stride {
        let (left, right) = (self.arg(0), self.arg(1));
        let number = self.function.number(self.inst.args[1]);
        let shift = number.filter(|&n| (0..self.inst.ty.bits().min(63).into()).contains(&n));
        let changing = self.changing_bits(left).filter(|&bits| bits < self.inst.ty.bits());
        match (op, number) {
            (Binary::Add, _) => sum(left, right, 1),
            (Binary::Sub, _) => sum(left, right, -1),
            (Binary::Mul, Some(factor)) => sum(Shape::UNIFORM, left, factor),
            (Binary::Shl, _) if let Some(shift) = shift => sum(Shape::UNIFORM, left, 1 << shift),
            (Binary::Xor, Some(-1)) => sum(Shape::UNIFORM, left, -1),
            (Binary::LShr | Binary::AShr, _) if let Some(shift) = shift => {
                match (changing, left.guess()) {
                    (Some(bits), _) if shift >= bits.into() => Known(0),
                    (_, Some(stride)) if stride % (1 << shift) == 0 => Likely(stride >> shift),
                    (_, Some(stride)) if stride.unsigned_abs() <= 1 << shift >> 3 => Likely(0),
                    _ => Varying,
                }
            }
            (Binary::And, Some(mask)) => self.masked(left, mask, changing),
            (Binary::Or | Binary::Xor, _) if self.spares_lanes(left, right) => left.stride,
            (Binary::Or | Binary::Xor, _) if self.spares_lanes(right, left) => right.stride,
            (Binary::Xor, Some(flipped)) if flipped & 7 != 0 => Varying,
            (Binary::And | Binary::Or | Binary::Xor, _) => left.mixed(right),
            (_, Some(divisor)) if op.divides_integers() && divisor < 8 => Varying,
            _ if right.guess() != Some(0) => Varying,
            (Binary::SRem | Binary::URem, _) => likely(left.guess()),
            (Binary::Mul | Binary::Shl, _) => likely(left.guess().filter(|&stride| stride == 0)),
            _ => likely(left.guess().filter(|stride| (0..=1).contains(stride)).map(|_| 0)),
        }
    }

    fn masked(&self, value: Shape, mask: i64, changing: Option<u32>) -> Stride {
        let Some(stride) = value.guess().filter(|stride| stride.unsigned_abs() < 1 << 32) else {
            return Varying;
        };
        let outcome = |bits: u32| {
            let below = if value.known().is_some() { value.zeros } else { 0 };
            let always_zero = stride.trailing_zeros().min(below).min(bits);
            let changed = (1i64 << bits) - (1 << always_zero);
            [(changed, stride), (0, 0)]
                .into_iter()
                .find(|kept| mask & changed == kept.0)
                .map(|k| k.1)
        };
        let in_a_strip = 64 - (stride.unsigned_abs() * 7).leading_zeros();
        changing.and_then(outcome).map_or_else(|| likely(outcome(in_a_strip)), Known)
    }

    fn zeros(&self, op: Binary) -> u32 {
        let (left, right) = (self.arg(0).zeros, self.arg(1).zeros);
        let amount = self.function.constant(self.inst.args[1]).unwrap_or(0);
        let shift = (amount % u64::from(self.inst.ty.bits())) as u32;
        match op {
            Binary::Add | Binary::Sub | Binary::Or | Binary::Xor => left.min(right),
            Binary::Mul => (left + right).min(64),
            Binary::Shl => (left + shift).min(64),
            Binary::And => left.max(right),
            _ => 0,
        }
    }
}
