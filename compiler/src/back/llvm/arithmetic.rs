//! Operations that work lane by lane.

use super::emitter::{Emitter, Held};
use super::masks::Mask;
use crate::ir::*;
use crate::llvm::{IntPredicate, Opcode, RealPredicate, Ty, Val};

impl Emitter<'_> {
    pub fn arithmetic(&self, value: Value, mask: &Mask) -> Held {
        let (inst, shape) = (&self.function[value], self.shapes[value]);
        let part = |part: u32| {
            let all = |form: fn(&Self, Value, u32) -> Val| -> Held {
                inst.args.iter().map(|&arg| form(self, arg, part)).collect()
            };
            if shape.known().is_some() {
                let result = self.operate(inst, &all(Self::scalar));
                // The first lane of a row may be idle, and overflow.
                let is_real = shape.is_uniform() || mask.is_full();
                if is_real && matches!(inst.op, Op::Binary { no_overflow: true, .. }) {
                    result.set_no_signed_wrap();
                }
                return result;
            }
            match inst.op {
                Op::Binary { op: Binary::And | Binary::Or | Binary::Xor, .. } => {
                    self.operate(inst, &all(Self::held_vector))
                }
                Op::Select => {
                    let [yes, no] = [1, 2].map(|index| self.held_vector(inst.args[index], part));
                    self.select(inst, part, yes, no)
                }
                _ => self.hold(self.operate(inst, &all(Self::vector))),
            }
        };
        self.parts(shape).map(part).collect()
    }

    fn select(&self, inst: &Inst, strip: u32, yes: Val, no: Val) -> Val {
        let (b, condition) = (self.b, inst.args[0]);
        // How LLVM writes `&&` and `||`.
        match (inst.ty, self.function.constant(inst.args[1]), self.function.constant(inst.args[2]))
        {
            (BOOL, _, Some(0)) => {
                b.binary(Opcode::LLVMAnd, self.held_vector(condition, strip), yes)
            }
            (BOOL, Some(1), _) => b.binary(Opcode::LLVMOr, self.held_vector(condition, strip), no),
            _ => b.select(self.vector(condition, strip), yes, no),
        }
    }

    /// On scalars, or on vectors of any one length.
    pub fn operate(&self, inst: &Inst, args: &[Val]) -> Val {
        let b = self.b;
        match inst.op {
            Op::Binary { op, .. } if inst.divides_integers() => {
                let is_safe = self.function.number(inst.args[1]).is_some_and(|n| n != 0 && n != -1);
                self.divide(op, args[0], args[1], is_safe && args[1].is_constant())
            }
            Op::Binary { op, .. }
                if op.shifts() && !self.function.is_shift_amount(inst.args[1]) =>
            {
                // LLVM would give poison, which no mask can take back.
                let amount = b.binary_with(Opcode::LLVMURem, args[1], inst.ty.bits().into());
                b.binary(opcode(op, false), args[0], amount)
            }
            Op::Binary { op, .. } => b.binary(opcode(op, inst.ty.is_float()), args[0], args[1]),
            Op::Compare(compare) => self.compare(compare, args[0], args[1]),
            Op::Select => b.select(args[0], args[1], args[2]),
            Op::Cast(cast) => {
                self.cast(cast, args[0], args[0].ty().with_element(self.unit.ty(inst.ty)))
            }
            Op::Math(math) => self.math(math, args),
            Op::Offset { scale, .. } => {
                let index = b.resize(args[1], 64, true);
                match u64::try_from(scale) {
                    Ok(size @ 1..=0x1000_0000) => b.element(b.int(8).array(size), args[0], index),
                    _ => b.element(
                        b.int(8),
                        args[0],
                        b.binary_with(Opcode::LLVMMul, index, scale as u64),
                    ),
                }
            }
            op => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// Idle lanes may hold any operands, and must not trap.
    fn divide(&self, op: Binary, dividend: Val, divisor: Val, is_safe: bool) -> Val {
        let (b, ty) = (self.b, dividend.ty());
        if is_safe {
            return b.binary(opcode(op, false), dividend, divisor);
        }
        let bits = ty.scalar().scalar_bits().unwrap_or(64);
        if ty.lanes().is_some() && bits <= 32 {
            return self.divide_as_floats(op, dividend, divisor, bits);
        }
        if ty.lanes().is_none() || bits > 64 {
            return self.divide_by_lane(op, dividend, divisor, bits);
        }
        // Wide operands are mostly ids and sizes.
        let high = b.binary_with(
            Opcode::LLVMLShr,
            b.freeze(b.binary(Opcode::LLVMOr, dividend, divisor)),
            31,
        );
        let are_small = b.compare_with(
            IntPredicate::LLVMIntEQ,
            b.intrinsic("llvm.vector.reduce.or", &[ty], &[high]),
            0,
        );
        let narrow = |(): &mut ()| {
            let op =
                if matches!(op, Binary::SDiv | Binary::UDiv) { Binary::SDiv } else { Binary::SRem };
            let [dividend, divisor] = [dividend, divisor].map(|wide| b.resize(wide, 32, false));
            vec![b.resize(self.divide_as_floats(op, dividend, divisor, 32), bits, false)]
        };
        b.either(&mut (), are_small, narrow, |()| {
            vec![self.divide_by_lane(op, dividend, divisor, bits)]
        })[0]
    }

    fn divide_by_lane(&self, op: Binary, dividend: Val, divisor: Val, bits: u32) -> Val {
        let (b, ty) = (self.b, dividend.ty());
        let divisor = b.freeze(divisor);
        let mut traps = b.compare_with(IntPredicate::LLVMIntEQ, divisor, 0);
        if op.is_signed() {
            let lowest = b.binary_with(Opcode::LLVMShl, b.constant(ty, 1), (bits - 1).into());
            let overflows = b.binary(
                Opcode::LLVMAnd,
                b.compare(IntPredicate::LLVMIntEQ, b.freeze(dividend), lowest),
                b.compare(IntPredicate::LLVMIntEQ, divisor, ty.ones()),
            );
            traps = b.binary(Opcode::LLVMOr, traps, overflows);
        }
        b.binary(opcode(op, false), dividend, b.select(traps, b.constant(ty, 1), divisor))
    }

    /// SIMD has no integer division. A quotient in a format with enough bits never rounds up to
    /// the next integer, so truncating it is exact.
    fn divide_as_floats(&self, op: Binary, dividend: Val, divisor: Val, bits: u32) -> Val {
        let (b, ty) = (self.b, dividend.ty());
        let float = ty.with_element(b.float(if bits <= 16 { 32 } else { 64 }));
        let (from, to) = match op.is_signed() {
            true => (Cast::FromSigned, Cast::ToSigned),
            false => (Cast::FromUnsigned, Cast::ToUnsigned),
        };
        let ratio = b.binary(
            Opcode::LLVMFDiv,
            self.cast(from, dividend, float),
            self.cast(from, divisor, float),
        );
        let quotient = self.cast(to, ratio, ty);
        match op {
            Binary::SDiv | Binary::UDiv => quotient,
            _ => b.binary(Opcode::LLVMSub, dividend, b.binary(Opcode::LLVMMul, quotient, divisor)),
        }
    }

    pub fn compare(&self, compare: Compare, left: Val, right: Val) -> Val {
        if left.ty().is_float() {
            use RealPredicate::*;
            #[rustfmt::skip]
            let by_outcomes = [
                LLVMRealPredicateFalse, LLVMRealOEQ, LLVMRealOGT, LLVMRealOGE,
                LLVMRealOLT, LLVMRealOLE, LLVMRealONE, LLVMRealORD,
                LLVMRealUNO, LLVMRealUEQ, LLVMRealUGT, LLVMRealUGE,
                LLVMRealULT, LLVMRealULE, LLVMRealUNE, LLVMRealPredicateTrue,
            ];
            return self.b.compare_floats(by_outcomes[usize::from(compare.outcomes)], left, right);
        }
        use IntPredicate::*;
        let by_outcomes = match compare.signed {
            true => [LLVMIntEQ, LLVMIntSGT, LLVMIntSGE, LLVMIntSLT, LLVMIntSLE, LLVMIntNE],
            false => [LLVMIntEQ, LLVMIntUGT, LLVMIntUGE, LLVMIntULT, LLVMIntULE, LLVMIntNE],
        };
        self.b.compare(by_outcomes[usize::from(compare.outcomes) - 1], left, right)
    }

    fn cast(&self, cast: Cast, value: Val, ty: Ty) -> Val {
        let bits = |ty: Ty| ty.scalar().scalar_bits();
        let opcode = match cast {
            Cast::Bits => return self.b.reinterpret(value, ty),
            Cast::Trunc => Opcode::LLVMTrunc,
            Cast::ZExt => Opcode::LLVMZExt,
            Cast::SExt | Cast::Widen => Opcode::LLVMSExt,
            Cast::Float if bits(ty) < bits(value.ty()) => Opcode::LLVMFPTrunc,
            Cast::Float => Opcode::LLVMFPExt,
            Cast::FromSigned => Opcode::LLVMSIToFP,
            Cast::FromUnsigned => Opcode::LLVMUIToFP,
            // Out of range they give poison, which must not get into a mask.
            Cast::ToSigned => return self.b.freeze(self.b.cast(Opcode::LLVMFPToSI, value, ty)),
            Cast::ToUnsigned => return self.b.freeze(self.b.cast(Opcode::LLVMFPToUI, value, ty)),
        };
        self.b.cast(opcode, value, ty)
    }

    pub fn math(&self, math: Math, args: &[Val]) -> Val {
        let name = match math {
            Math::Neg => return self.b.negate_float(args[0]),
            Math::FAbs => "llvm.fabs",
            Math::CopySign => "llvm.copysign",
            Math::Sqrt => "llvm.sqrt",
            Math::Fma => "llvm.fma",
            Math::Floor => "llvm.floor",
            Math::Ceil => "llvm.ceil",
            Math::Trunc => "llvm.trunc",
            Math::Nearest => "llvm.roundeven",
            Math::Abs => "llvm.abs",
            Math::SMin => "llvm.smin",
            Math::SMax => "llvm.smax",
            Math::UMin => "llvm.umin",
            Math::UMax => "llvm.umax",
            Math::PopCount => "llvm.ctpop",
            Math::LeadingZeros => "llvm.ctlz",
            Math::TrailingZeros => "llvm.cttz",
            Math::ByteSwap => "llvm.bswap",
            Math::BitReverse => "llvm.bitreverse",
            Math::FunnelLeft => "llvm.fshl",
            Math::FunnelRight => "llvm.fshr",
            Math::SAddSat => "llvm.sadd.sat",
            Math::UAddSat => "llvm.uadd.sat",
            Math::SSubSat => "llvm.ssub.sat",
            Math::USubSat => "llvm.usub.sat",
        };
        let mut args = Held::from(args);
        if matches!(math, Math::Abs | Math::LeadingZeros | Math::TrailingZeros) {
            // No operand gives poison.
            args.push(self.b.int(1).zero());
        }
        self.b.intrinsic(name, &[args[0].ty()], &args)
    }
}

pub fn opcode(op: Binary, is_float: bool) -> Opcode {
    match (op, is_float) {
        (Binary::Add, true) => Opcode::LLVMFAdd,
        (Binary::Sub, true) => Opcode::LLVMFSub,
        (Binary::Mul, true) => Opcode::LLVMFMul,
        (Binary::SDiv, true) => Opcode::LLVMFDiv,
        (Binary::Add, _) => Opcode::LLVMAdd,
        (Binary::Sub, _) => Opcode::LLVMSub,
        (Binary::Mul, _) => Opcode::LLVMMul,
        (Binary::SDiv, _) => Opcode::LLVMSDiv,
        (Binary::UDiv, _) => Opcode::LLVMUDiv,
        (Binary::SRem, _) => Opcode::LLVMSRem,
        (Binary::URem, _) => Opcode::LLVMURem,
        (Binary::Shl, _) => Opcode::LLVMShl,
        (Binary::LShr, _) => Opcode::LLVMLShr,
        (Binary::AShr, _) => Opcode::LLVMAShr,
        (Binary::And, _) => Opcode::LLVMAnd,
        (Binary::Or, _) => Opcode::LLVMOr,
        (Binary::Xor, _) => Opcode::LLVMXor,
    }
}
