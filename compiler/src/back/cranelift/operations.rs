//! Arithmetic in Cranelift's IR, with the same results as LLVM gives.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use cranelift_frontend::FunctionBuilder;

use super::machine_type;
use crate::ir::*;

type Operand = clif::Value;

pub fn arithmetic(
    b: &mut FunctionBuilder,
    function: &Function,
    inst: &Inst,
    args: &[Operand],
) -> Option<Operand> {
    let (ty, source) = (machine_type(inst.ty)?, function[inst.args[0]].ty);
    Some(match inst.op {
        Op::Select => b.ins().select(args[0], args[1], args[2]),
        Op::Binary { op, .. }
            if op.divides_integers()
                && function.number(inst.args[1]).is_none_or(|n| n == 0 || n == -1) =>
        {
            divide(b, op, args[0], args[1])
        }
        Op::Binary { op, .. } => binary(b, op, args[0], args[1]),
        Op::Compare(compare) if source.is_float() => compare_floats(b, compare.outcomes, args),
        Op::Compare(compare) => {
            use IntCC::*;
            let by_outcomes = match compare.signed {
                true => [
                    SignedGreaterThan,
                    SignedGreaterThanOrEqual,
                    SignedLessThan,
                    SignedLessThanOrEqual,
                ],
                false => [
                    UnsignedGreaterThan,
                    UnsignedGreaterThanOrEqual,
                    UnsignedLessThan,
                    UnsignedLessThanOrEqual,
                ],
            };
            let condition = match compare.outcomes {
                1 => Equal,
                6 => NotEqual,
                outcomes => by_outcomes[usize::from(outcomes) - 2],
            };
            b.ins().icmp(condition, args[0], args[1])
        }
        Op::Cast(cast) => convert(b, cast, args[0], source, inst.ty)?,
        Op::Math(op) => math(b, op, args, ty),
        Op::Offset { scale, .. } => {
            let index = resize(b, args[1], types::I64, true);
            let bytes = match scale {
                1 => index,
                // A shift becomes part of the address.
                2 | 4 | 8 => b.ins().ishl_imm_u(index, i64::from(scale.ilog2())),
                _ => b.ins().imul_imm_s(index, scale),
            };
            b.ins().iadd(args[0], bytes)
        }
        _ => return None,
    })
}

/// Cranelift's divisions trap where the IR's give an arbitrary value.
fn divide(b: &mut FunctionBuilder, op: Binary, dividend: Operand, divisor: Operand) -> Operand {
    let ty = b.func.dfg.value_type(divisor);
    let mut traps = b.ins().icmp_imm_s(IntCC::Equal, divisor, 0);
    if op == Binary::SDiv {
        let is_lowest = b.ins().icmp_imm_s(IntCC::Equal, dividend, i64::MIN >> (64 - ty.bits()));
        let is_minus_one = b.ins().icmp_imm_s(IntCC::Equal, divisor, -1);
        let overflows = b.ins().band(is_lowest, is_minus_one);
        traps = b.ins().bor(traps, overflows);
    }
    let one = b.ins().iconst(ty, 1);
    let safe = b.ins().select(traps, one, divisor);
    binary(b, op, dividend, safe)
}

fn binary(b: &mut FunctionBuilder, op: Binary, left: Operand, right: Operand) -> Operand {
    let ins = b.ins();
    match op {
        Binary::Add => ins.iadd(left, right),
        Binary::Sub => ins.isub(left, right),
        Binary::Mul => ins.imul(left, right),
        Binary::SDiv => ins.sdiv(left, right),
        Binary::UDiv => ins.udiv(left, right),
        Binary::SRem => ins.srem(left, right),
        Binary::URem => ins.urem(left, right),
        Binary::Shl => ins.ishl(left, right),
        Binary::LShr => ins.ushr(left, right),
        Binary::AShr => ins.sshr(left, right),
        Binary::And => ins.band(left, right),
        Binary::Or => ins.bor(left, right),
        Binary::Xor => ins.bxor(left, right),
        Binary::FAdd => ins.fadd(left, right),
        Binary::FSub => ins.fsub(left, right),
        Binary::FMul => ins.fmul(left, right),
        Binary::FDiv => ins.fdiv(left, right),
    }
}

fn compare_floats(b: &mut FunctionBuilder, outcomes: u8, args: &[Operand]) -> Operand {
    use FloatCC::*;
    if outcomes & Compare::UNORDERED != 0 {
        let opposite = compare_floats(b, outcomes ^ 15, args);
        return b.ins().bxor_imm_s(opposite, 1);
    }
    let condition = match outcomes {
        0 => return b.ins().iconst(types::I8, 0),
        1 => Equal,
        2 => GreaterThan,
        3 => GreaterThanOrEqual,
        4 => LessThan,
        5 => LessThanOrEqual,
        // Not every back end has a condition for this.
        6 => {
            let [below, above] =
                [Compare::LESS, Compare::GREATER].map(|one| compare_floats(b, one, args));
            return b.ins().bor(below, above);
        }
        _ => Ordered,
    };
    b.ins().fcmp(condition, args[0], args[1])
}

fn resize(b: &mut FunctionBuilder, value: Operand, ty: clif::Type, signed: bool) -> Operand {
    match b.func.dfg.value_type(value).bits().cmp(&ty.bits()) {
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => b.ins().ireduce(ty, value),
        std::cmp::Ordering::Less if signed => b.ins().sextend(ty, value),
        std::cmp::Ordering::Less => b.ins().uextend(ty, value),
    }
}

fn convert(
    b: &mut FunctionBuilder,
    cast: Cast,
    mut value: Operand,
    from: Type,
    to: Type,
) -> Option<Operand> {
    let (source, ty) = (machine_type(from)?, machine_type(to)?);
    let signed = matches!(cast, Cast::SExt | Cast::Widen | Cast::FromSigned);
    if from == BOOL && signed {
        value = b.ins().ineg(value);
    }
    // Conversions exist for 32 and 64 bits only.
    let at_least_word = |ty: clif::Type| if ty.bits() < 32 { types::I32 } else { ty };
    let result = match cast {
        Cast::Trunc | Cast::ZExt | Cast::SExt | Cast::Widen => resize(b, value, ty, signed),
        Cast::Bits if source == ty => value,
        Cast::Bits => b.ins().bitcast(ty, MemFlagsData::new(), value),
        Cast::Float if ty == types::F64 => b.ins().fpromote(ty, value),
        Cast::Float => b.ins().fdemote(ty, value),
        Cast::FromSigned | Cast::FromUnsigned => {
            let word = resize(b, value, at_least_word(source), signed);
            if signed { b.ins().fcvt_from_sint(ty, word) } else { b.ins().fcvt_from_uint(ty, word) }
        }
        Cast::ToSigned | Cast::ToUnsigned => {
            let word = match cast {
                Cast::ToSigned => b.ins().fcvt_to_sint_sat(at_least_word(ty), value),
                _ => b.ins().fcvt_to_uint_sat(at_least_word(ty), value),
            };
            resize(b, word, ty, false)
        }
    };
    Some(if to == BOOL { b.ins().band_imm_s(result, 1) } else { result })
}

fn math(b: &mut FunctionBuilder, op: Math, args: &[Operand], ty: clif::Type) -> Operand {
    let (ins, x) = (b.ins(), args[0]);
    match op {
        Math::FNeg => ins.fneg(x),
        Math::FAbs => ins.fabs(x),
        Math::CopySign => ins.fcopysign(x, args[1]),
        Math::Sqrt => ins.sqrt(x),
        Math::EstimateRecip | Math::EstimateRsqrt => unreachable!("an estimate is a call"),
        Math::Fma => ins.fma(x, args[1], args[2]),
        Math::Floor => ins.floor(x),
        Math::Ceil => ins.ceil(x),
        Math::FTrunc => ins.trunc(x),
        Math::Nearest => ins.nearest(x),
        Math::Abs => ins.iabs(x),
        Math::SMin => ins.smin(x, args[1]),
        Math::SMax => ins.smax(x, args[1]),
        Math::UMin => ins.umin(x, args[1]),
        Math::UMax => ins.umax(x, args[1]),
        Math::PopCount => ins.popcnt(x),
        Math::LeadingZeros => ins.clz(x),
        Math::TrailingZeros => ins.ctz(x),
        Math::ByteSwap => ins.bswap(x),
        Math::BitReverse => ins.bitrev(x),
        Math::FunnelLeft if x == args[1] => ins.rotl(x, args[2]),
        Math::FunnelRight if x == args[1] => ins.rotr(x, args[2]),
        Math::FunnelLeft | Math::FunnelRight => funnel(b, op == Math::FunnelLeft, args),
        Math::USubSat => {
            let larger = ins.umax(x, args[1]);
            b.ins().isub(larger, args[1])
        }
        Math::UAddSat => {
            let room = ins.bnot(args[1]);
            let smaller = b.ins().umin(x, room);
            b.ins().iadd(smaller, args[1])
        }
        Math::SAddSat | Math::SSubSat => {
            let (wrapped, overflows) = if op == Math::SAddSat {
                ins.sadd_overflow(x, args[1])
            } else {
                ins.ssub_overflow(x, args[1])
            };
            let sign = b.ins().sshr_imm_s(x, i64::from(ty.bits()) - 1);
            let limit = b.ins().bxor_imm_s(sign, i64::MAX >> (64 - ty.bits()));
            b.ins().select(overflows, limit, wrapped)
        }
    }
}

/// Shifts take their amount modulo the width, so the other half moves by one and then by the rest.
fn funnel(b: &mut FunctionBuilder, left: bool, args: &[Operand]) -> Operand {
    let (own, other, towards, away) = match left {
        true => (args[0], args[1], Binary::Shl, Binary::LShr),
        false => (args[1], args[0], Binary::LShr, Binary::Shl),
    };
    let (one, rest) = (b.ins().iconst(types::I32, 1), b.ins().bnot(args[2]));
    let kept = binary(b, towards, own, args[2]);
    let first = binary(b, away, other, one);
    let brought = binary(b, away, first, rest);
    b.ins().bor(kept, brought)
}
