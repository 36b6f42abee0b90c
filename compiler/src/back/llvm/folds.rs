//! Operations across the lanes of a packet. A sub-group is a packet of one strip.

use smallvec::smallvec;

use super::masks::{Mask, Parts};
use super::values::Values;
use crate::ir::*;
use crate::llvm::{Builder, IntPredicate, Opcode, RealPredicate, Ty, Val};

pub fn combine(b: &Builder, fold: Fold, left: Val, right: Val) -> Val {
    let is_float = left.ty().is_float();
    let binary = |opcode| b.binary(opcode, left, right);
    let intrinsic = |name| b.intrinsic(name, &[left.ty()], &[left, right]);
    // x86 has no `minnum` of half, and would call `fminf`.
    let is_half = is_float && left.ty().scalar().scalar_bits() == Some(16);
    let extreme = |wins| {
        let chosen = b.select(b.compare_floats(wins, left, right), left, right);
        b.select(b.compare_floats(RealPredicate::LLVMRealUNO, right, right), left, chosen)
    };
    match fold {
        Fold::Min if is_half => extreme(RealPredicate::LLVMRealOLT),
        Fold::Max if is_half => extreme(RealPredicate::LLVMRealOGT),
        Fold::Add => binary(if is_float { Opcode::LLVMFAdd } else { Opcode::LLVMAdd }),
        Fold::Mul => binary(if is_float { Opcode::LLVMFMul } else { Opcode::LLVMMul }),
        Fold::And => binary(Opcode::LLVMAnd),
        Fold::Or => binary(Opcode::LLVMOr),
        Fold::Xor => binary(Opcode::LLVMXor),
        Fold::Min => intrinsic(if is_float { "llvm.minnum" } else { "llvm.smin" }),
        Fold::Max => intrinsic(if is_float { "llvm.maxnum" } else { "llvm.smax" }),
        Fold::UMin => intrinsic("llvm.umin"),
        Fold::UMax => intrinsic("llvm.umax"),
    }
}

fn identity(b: &Builder, fold: Fold, ty: Ty) -> Val {
    let bits = ty.scalar().scalar_bits().unwrap_or(64);
    let sign = 1u64 << (bits - 1);
    let (one, infinity) = match bits {
        16 => (0x3c00, 0x7c00),
        32 => (1f32.to_bits().into(), f32::INFINITY.to_bits().into()),
        _ => (1f64.to_bits(), f64::INFINITY.to_bits()),
    };
    let pattern = match (fold, ty.is_float()) {
        (Fold::Add | Fold::Or | Fold::Xor | Fold::UMax, _) => 0,
        (Fold::And | Fold::UMin, _) => u64::MAX,
        (Fold::Mul, false) => 1,
        (Fold::Mul, true) => one,
        (Fold::Min, false) => sign - 1,
        (Fold::Min, true) => infinity,
        (Fold::Max, false) => sign,
        (Fold::Max, true) => sign | infinity,
    };
    b.constant(ty, pattern)
}

/// All the lanes of a value, with idle ones made harmless.
pub fn or_identity(values: &Values, value: Value, fold: Fold, mask: &Mask) -> Val {
    let strip = |strip| {
        let own = values.vector(value, strip);
        let neutral = identity(values.b, fold, own.ty());
        mask.strip(strip)
            .map_or(own, |active| values.b.select(values.masks.truths(active), own, neutral))
    };
    values.b.concatenate(&values.plan.packet.all_strips().map(strip).collect::<Parts>())
}

/// Gives each lane the fold of its aligned run of `cluster` lanes.
pub fn reduce(b: &Builder, whole: Val, fold: Fold, cluster: u32) -> Val {
    let lanes = whole.ty().lanes().unwrap_or(1);
    let step = |sums, level: u32| {
        combine(b, fold, sums, b.permute(sums, (0..lanes).map(|lane| lane ^ (1 << level))))
    };
    (0..cluster.clamp(1, lanes).ilog2()).rev().fold(whole, step)
}

pub fn scan(b: &Builder, whole: Val, fold: Fold, inclusive: bool) -> Val {
    let lanes = whole.ty().lanes().unwrap_or(1);
    let neutral = identity(b, fold, whole.ty());
    let shift = |vector, by: u32| b.shuffle(neutral, vector, lanes - by..2 * lanes - by);
    let sums = (0..lanes.ilog2())
        .fold(whole, |sums, level| combine(b, fold, shift(sums, 1 << level), sums));
    if inclusive { sums } else { shift(sums, 1) }
}

pub fn sub_group(values: &Values, value: Value, op: SubGroup, mask: &Mask) -> Parts {
    let (b, args, lanes) =
        (values.b, &values.plan.function[value].args, values.plan.packet.lanes());
    let whole = match op {
        // Lanes run in step, and stores are not moved past one.
        SubGroup::Barrier => return Parts::new(),
        SubGroup::Ballot => {
            let votes = b.compare_with(IntPredicate::LLVMIntNE, values.whole(args[0]), 0);
            let bits = b.binary(
                Opcode::LLVMAnd,
                b.reinterpret(votes, b.int(lanes)),
                values.masks.all_bits(mask),
            );
            return smallvec![b.resize(bits, 32, false)];
        }
        SubGroup::Shuffle => {
            let sources = values.whole(args[0]);
            let pick =
                |lane| b.extract(sources, b.binary_with(Opcode::LLVMAnd, lane, (lanes - 1).into()));
            if values.plan.shapes[value].is_uniform() {
                return smallvec![pick(values.scalar(args[1], 0))];
            }
            let indices = values.whole(args[1]);
            b.vector_of(
                &(0..lanes).map(|lane| pick(b.extract(indices, b.i32(lane)))).collect::<Vec<_>>(),
            )
        }
        SubGroup::Reduce { fold, cluster } => {
            reduce(b, or_identity(values, args[0], fold, mask), fold, cluster)
        }
        SubGroup::Scan { fold, inclusive } => {
            scan(b, or_identity(values, args[0], fold, mask), fold, inclusive)
        }
    };
    if values.plan.shapes[value].is_uniform() {
        smallvec![b.extract(whole, b.i32(0))]
    } else {
        values.cut(whole)
    }
}
