//! The IR's arithmetic in LLVM's terms, on scalars or on vectors of any one length.
//!
//! LLVM gives poison or undefined behaviour for some operands that the IR allows. This file is where
//! those are kept from it.

use crate::ir::*;
use crate::llvm::{Builder, IntPredicate, Opcode, RealPredicate, Ty, Val};

pub fn llvm_type(b: &Builder, ty: Type) -> Ty {
    match ty {
        Type::Void => b.void(),
        Type::Int(bits) => b.int(bits),
        Type::Float(bits) => b.float(bits),
        Type::Ptr => b.pointer(),
    }
}

/// Applies the operation of `inst`, an instruction of `function`, to `args`.
pub fn operate(b: &Builder, function: &Function, inst: &Inst, args: &[Val]) -> Val {
    match inst.op {
        Op::Binary { op, .. } if inst.divides_integers() => {
            let is_safe = function.number(inst.args[1]).is_some_and(|n| n != 0 && n != -1);
            divide(b, op, args[0], args[1], is_safe && args[1].is_constant())
        }
        Op::Binary { op, .. } if op.shifts() && !function.is_shift_amount(inst.args[1]) => {
            // LLVM would give poison, which no mask can take back.
            let amount = b.binary_with(Opcode::LLVMURem, args[1], inst.ty.bits().into());
            b.binary(opcode(op), args[0], amount)
        }
        Op::Binary { op, .. } => b.binary(opcode(op), args[0], args[1]),
        Op::Compare(test) => compare(b, test, args[0], args[1]),
        Op::Select => b.select(args[0], args[1], args[2]),
        Op::Cast(kind) => cast(b, kind, args[0], args[0].ty().with_element(llvm_type(b, inst.ty))),
        Op::Math(op) => math(b, op, args),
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
        op => unreachable!("`{op}` is not arithmetic"),
    }
}

/// Idle lanes may hold any operands, and must not trap.
fn divide(b: &Builder, op: Binary, dividend: Val, divisor: Val, is_safe: bool) -> Val {
    let ty = dividend.ty();
    if is_safe {
        return b.binary(opcode(op), dividend, divisor);
    }
    let bits = ty.scalar().scalar_bits().unwrap_or(64);
    if ty.lanes().is_some() && bits <= 32 {
        return divide_as_floats(b, op, dividend, divisor, bits);
    }
    if ty.lanes().is_none() || bits > 64 {
        return divide_by_lane(b, op, dividend, divisor, bits);
    }
    // Wide operands are mostly ids and sizes.
    let high =
        b.binary_with(Opcode::LLVMLShr, b.freeze(b.binary(Opcode::LLVMOr, dividend, divisor)), 31);
    let are_small = b.compare_with(
        IntPredicate::LLVMIntEQ,
        b.intrinsic("llvm.vector.reduce.or", &[ty], &[high]),
        0,
    );
    let narrow = || {
        let op =
            if matches!(op, Binary::SDiv | Binary::UDiv) { Binary::SDiv } else { Binary::SRem };
        let [dividend, divisor] = [dividend, divisor].map(|wide| b.resize(wide, 32, false));
        vec![b.resize(divide_as_floats(b, op, dividend, divisor, 32), bits, false)]
    };
    b.either(are_small, narrow, || vec![divide_by_lane(b, op, dividend, divisor, bits)])[0]
}

fn divide_by_lane(b: &Builder, op: Binary, dividend: Val, divisor: Val, bits: u32) -> Val {
    let ty = dividend.ty();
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
    b.binary(opcode(op), dividend, b.select(traps, b.constant(ty, 1), divisor))
}

/// SIMD has no integer division. A quotient in a format with enough bits never rounds up to
/// the next integer, so truncating it is exact.
fn divide_as_floats(b: &Builder, op: Binary, dividend: Val, divisor: Val, bits: u32) -> Val {
    let ty = dividend.ty();
    let float = ty.with_element(b.float(if bits <= 16 { 32 } else { 64 }));
    let (from, to) = match op.is_signed() {
        true => (Cast::FromSigned, Cast::ToSigned),
        false => (Cast::FromUnsigned, Cast::ToUnsigned),
    };
    let ratio =
        b.binary(Opcode::LLVMFDiv, cast(b, from, dividend, float), cast(b, from, divisor, float));
    let quotient = cast(b, to, ratio, ty);
    match op {
        Binary::SDiv | Binary::UDiv => quotient,
        _ => b.binary(Opcode::LLVMSub, dividend, b.binary(Opcode::LLVMMul, quotient, divisor)),
    }
}

pub fn compare(b: &Builder, compare: Compare, left: Val, right: Val) -> Val {
    if left.ty().is_float() {
        use RealPredicate::*;
        #[rustfmt::skip]
            let by_outcomes = [
                LLVMRealPredicateFalse, LLVMRealOEQ, LLVMRealOGT, LLVMRealOGE,
                LLVMRealOLT, LLVMRealOLE, LLVMRealONE, LLVMRealORD,
                LLVMRealUNO, LLVMRealUEQ, LLVMRealUGT, LLVMRealUGE,
                LLVMRealULT, LLVMRealULE, LLVMRealUNE, LLVMRealPredicateTrue,
            ];
        return b.compare_floats(by_outcomes[usize::from(compare.outcomes)], left, right);
    }
    use IntPredicate::*;
    let by_outcomes = match compare.signed {
        true => [LLVMIntEQ, LLVMIntSGT, LLVMIntSGE, LLVMIntSLT, LLVMIntSLE, LLVMIntNE],
        false => [LLVMIntEQ, LLVMIntUGT, LLVMIntUGE, LLVMIntULT, LLVMIntULE, LLVMIntNE],
    };
    b.compare(by_outcomes[usize::from(compare.outcomes) - 1], left, right)
}

fn cast(b: &Builder, cast: Cast, value: Val, ty: Ty) -> Val {
    let bits = |ty: Ty| ty.scalar().scalar_bits();
    let opcode = match cast {
        Cast::Bits => return b.reinterpret(value, ty),
        Cast::Trunc => Opcode::LLVMTrunc,
        Cast::ZExt => Opcode::LLVMZExt,
        Cast::SExt | Cast::Widen => Opcode::LLVMSExt,
        Cast::Float if bits(ty) < bits(value.ty()) => Opcode::LLVMFPTrunc,
        Cast::Float => Opcode::LLVMFPExt,
        Cast::FromSigned => Opcode::LLVMSIToFP,
        Cast::FromUnsigned => Opcode::LLVMUIToFP,
        // Out of range they give poison, which must not get into a mask.
        Cast::ToSigned => return b.freeze(b.cast(Opcode::LLVMFPToSI, value, ty)),
        Cast::ToUnsigned => return b.freeze(b.cast(Opcode::LLVMFPToUI, value, ty)),
    };
    b.cast(opcode, value, ty)
}

pub fn math(b: &Builder, math: Math, args: &[Val]) -> Val {
    let name = match math {
        Math::FNeg => return b.negate_float(args[0]),
        Math::EstimateRecip => return estimate(b, "rcp14", args[0]),
        Math::EstimateRsqrt => return estimate(b, "rsqrt14", args[0]),
        Math::FAbs => "llvm.fabs",
        Math::CopySign => "llvm.copysign",
        Math::Sqrt => "llvm.sqrt",
        Math::Fma => "llvm.fma",
        Math::Floor => "llvm.floor",
        Math::Ceil => "llvm.ceil",
        Math::FTrunc => "llvm.trunc",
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
    let mut args = args.to_vec();
    if matches!(math, Math::Abs | Math::LeadingZeros | Math::TrailingZeros) {
        // No operand gives poison.
        args.push(b.int(1).zero());
    }
    b.intrinsic(name, &[args[0].ty()], &args)
}

/// AVX-512's `instruction` on any number of floats. Each of its sizes gives the same bits.
fn estimate(b: &Builder, instruction: &str, operand: Val) -> Val {
    let Some(lanes) = operand.ty().lanes() else {
        return b.extract(estimate(b, instruction, b.splat(operand, 4)), b.i32(0));
    };
    let padded = lanes.next_power_of_two().max(4);
    let size = padded.min(16);
    let name = format!("llvm.x86.avx512.{instruction}.ps.{}", 32 * size);
    let of_register = |first: u32| {
        let register = b.permute(operand, (first..first + size).map(|lane| lane.min(lanes - 1)));
        b.intrinsic(&name, &[], &[register, register.ty().zero(), b.int(size.max(8)).ones()])
    };
    let registers: Vec<Val> = (0..padded).step_by(size as usize).map(of_register).collect();
    b.permute(b.concatenate(&registers), 0..lanes)
}

fn opcode(op: Binary) -> Opcode {
    match op {
        Binary::Add => Opcode::LLVMAdd,
        Binary::Sub => Opcode::LLVMSub,
        Binary::Mul => Opcode::LLVMMul,
        Binary::SDiv => Opcode::LLVMSDiv,
        Binary::UDiv => Opcode::LLVMUDiv,
        Binary::SRem => Opcode::LLVMSRem,
        Binary::URem => Opcode::LLVMURem,
        Binary::Shl => Opcode::LLVMShl,
        Binary::LShr => Opcode::LLVMLShr,
        Binary::AShr => Opcode::LLVMAShr,
        Binary::And => Opcode::LLVMAnd,
        Binary::Or => Opcode::LLVMOr,
        Binary::Xor => Opcode::LLVMXor,
        Binary::FAdd => Opcode::LLVMFAdd,
        Binary::FSub => Opcode::LLVMFSub,
        Binary::FMul => Opcode::LLVMFMul,
        Binary::FDiv => Opcode::LLVMFDiv,
    }
}
