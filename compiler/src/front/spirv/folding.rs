//! Works out `OpSpecConstantOp` at build time, as array lengths, modes and initializers need.
//!
//! What is not worked out here, such as arithmetic on addresses, is computed by each function.

use half::f16;
use rspirv::spirv::{Decoration, Op};

use super::Result;
use super::constants::{self, sign_extended};
use super::parse::Instruction;
use super::translator::{Known, Translator, Value};
use super::types::{Scalar, Type};

/// A null or undefined composite with more members than this is not taken apart.
const MOST_MEMBERS: u64 = 1 << 16;

/// Returns true for what `OpSpecConstantOp` may do.
pub fn is_operation(op: Op) -> bool {
    const NAMES: &str = "SConvert UConvert FConvert SNegate Not IAdd ISub IMul UDiv SDiv UMod SRem \
        SMod ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor \
        BitwiseAnd VectorShuffle CompositeExtract CompositeInsert LogicalOr LogicalAnd LogicalNot \
        LogicalEqual LogicalNotEqual Select IEqual INotEqual ULessThan SLessThan UGreaterThan \
        SGreaterThan ULessThanEqual SLessThanEqual UGreaterThanEqual SGreaterThanEqual ConvertFToS \
        ConvertSToF ConvertFToU ConvertUToF ConvertPtrToU ConvertUToPtr GenericCastToPtr \
        PtrCastToGeneric Bitcast FNegate FAdd FSub FMul FDiv FRem FMod AccessChain \
        InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain";
    let name = format!("{op:?}");
    NAMES.split(' ').any(|known| known == name)
}

/// The members of a constant composite. Those of an undefined one are zero.
fn members(value: &Value) -> Option<Vec<Value>> {
    let count = value.ty.member_count();
    match (&value.known, &*value.text) {
        (Known::Members(members), _) => Some(members.to_vec()),
        (_, "zeroinitializer" | "undef") if (1..=MOST_MEMBERS).contains(&count) => {
            (0..count).map(|index| Some(constants::zero(&value.ty.member(index).ok()?))).collect()
        }
        _ => None,
    }
}

/// The bits of a constant scalar, or of each element of a constant vector.
fn element_bits(value: &Value) -> Option<Vec<u64>> {
    let bits = |scalar: &Value| scalar.bits().or((&*scalar.text == "undef").then_some(0));
    match value.ty {
        Type::Scalar(_) => Some(vec![bits(value)?]),
        Type::Vector(..) => members(value)?.iter().map(bits).collect(),
        _ => None,
    }
}

impl Translator<'_> {
    /// The value of `it`, if it is an operation on known constants outside any function.
    pub fn fold(&mut self, it: &Instruction) -> Result<Option<Value>> {
        if self.body.is_some() {
            return Ok(None);
        }
        let (ty, first) = (self.result_type(it)?, self.operand(it, 0)?);
        let bits = match it.op() {
            Op::CompositeExtract => {
                let member = |value, index: u32| members(&value)?.into_iter().nth(index as usize);
                return Ok(it.words_from(1)?.into_iter().try_fold(first, member));
            }
            Op::CompositeInsert => {
                let whole = self.operand(it, 1)?;
                return self.fold_insert(&whole, &it.words_from(2)?, first);
            }
            Op::Select if first.bits().is_some() => {
                return self.operand(it, if first.bits() == Some(0) { 2 } else { 1 }).map(Some);
            }
            Op::VectorShuffle => {
                let second = self.operand(it, 1)?;
                shuffle(&first, &second, &it.words_from(2)?)
            }
            Op::Bitcast => recut(&first, &ty),
            _ => {
                let is_plain = [Decoration::FPRoundingMode, Decoration::SaturatedConversion]
                    .iter()
                    .all(|&kind| it.result().is_ok_and(|id| !self.is_decorated(id, kind)));
                by_element(it.op(), &self.operands_from(it, 0)?, &ty).filter(|_| is_plain)
            }
        };
        let Some(bits) = bits.filter(|bits| bits.len() == ty.lanes() as usize) else {
            return Ok(None);
        };
        let kind = ty.scalar()?;
        let mut elements: Vec<_> = bits.into_iter().map(|it| constants::scalar(kind, it)).collect();
        if ty.lanes() == 1 {
            Ok(elements.pop())
        } else {
            self.constant_composite(ty, elements).map(Some)
        }
    }

    fn fold_insert(&mut self, whole: &Value, path: &[u32], new: Value) -> Result<Option<Value>> {
        let Some((&index, rest)) = path.split_first() else { return Ok(Some(new)) };
        let mut members = members(whole).unwrap_or_default();
        let Some(member) = members.get_mut(index as usize) else { return Ok(None) };
        let Some(changed) = self.fold_insert(member, rest, new)? else { return Ok(None) };
        *member = changed;
        self.constant_composite(whole.ty.clone(), members).map(Some)
    }
}

fn shuffle(first: &Value, second: &Value, picks: &[u32]) -> Option<Vec<u64>> {
    let choices = [element_bits(first)?, element_bits(second)?].concat();
    Some(picks.iter().map(|&pick| choices.get(pick as usize).copied().unwrap_or(0)).collect())
}

/// The bytes of `value` as elements of `ty`.
fn recut(value: &Value, ty: &Type) -> Option<Vec<u64>> {
    let size = |ty: &Type| Some(ty.scalar().ok()?.bits() as usize / 8).filter(|&size| size > 0);
    let (from, to) = (size(&value.ty)?, size(ty)?);
    let bytes =
        element_bits(value)?.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(from));
    let join = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Some(bytes.collect::<Vec<_>>().chunks_exact(to).map(join).collect())
}

fn by_element(op: Op, operands: &[Value], ty: &Type) -> Option<Vec<u64>> {
    let (from, to) = (operands.first()?.ty.scalar().ok()?, ty.scalar().ok()?);
    let operands = operands.iter().map(element_bits).collect::<Option<Vec<_>>>()?;
    let element = |lane: usize| {
        let at = |index: usize| operands.get(index).map_or(Some(0), |it| it.get(lane).copied());
        match (op, from) {
            (Op::Select, _) => at(if at(0)? == 0 { 2 } else { 1 }),
            (_, Scalar::Float(_)) => on_floats(op, from, to, at(0)?, at(1)?),
            _ => on_integers(op, from, to, at(0)?, at(1)?),
        }
    };
    (0..ty.lanes() as usize).map(element).collect()
}

fn widened(kind: Scalar, bits: u64) -> f64 {
    match kind.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn rounded(kind: Scalar, number: f64) -> u64 {
    match kind.bits() {
        16 => {
            // `half` may go by way of a float. Rounding to odd there keeps that from rounding twice.
            let near = number as f32;
            let is_exact = f64::from(near) == number || number.is_nan();
            let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > number.abs());
            f16::from_f32(f32::from_bits(toward_zero | u32::from(!is_exact))).to_bits().into()
        }
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// A double has enough bits that rounding its result again gives the right half or float.
fn on_floats(op: Op, from: Scalar, to: Scalar, a: u64, b: u64) -> Option<u64> {
    let (x, y, highest) = (widened(from, a), widened(from, b), u64::MAX >> (64 - to.bits()));
    let number = match op {
        // Conversions saturate, as they do in a kernel.
        Op::ConvertFToU => return Some((x as u64).min(highest)),
        Op::ConvertFToS => {
            let highest = (highest >> 1).cast_signed();
            return Some((x as i64).clamp(!highest, highest).cast_unsigned());
        }
        Op::FConvert => x,
        Op::FNegate => -x,
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::FRem => x % y,
        Op::FMod => match x % y {
            rest if rest != 0.0 && (rest < 0.0) != (y < 0.0) => rest + y,
            rest => rest.copysign(y),
        },
        _ => return None,
    };
    Some(rounded(to, number))
}

fn on_integers(op: Op, from: Scalar, to: Scalar, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (sign_extended(a, from), sign_extended(b, from));
    let shift = b % u64::from(from.bits());
    Some(match op {
        // A long that went by way of a double would be rounded twice.
        Op::ConvertSToF if to.bits() == 32 => (x as f32).to_bits().into(),
        Op::ConvertUToF if to.bits() == 32 => (a as f32).to_bits().into(),
        Op::ConvertSToF => rounded(to, x as f64),
        Op::ConvertUToF => rounded(to, a as f64),
        Op::UConvert => a,
        Op::SConvert => x.cast_unsigned(),
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => x.checked_div(y)?.cast_unsigned(),
        Op::SRem => x.checked_rem(y)?.cast_unsigned(),
        Op::SMod => match x.checked_rem(y)? {
            rest if rest != 0 && (rest < 0) != (y < 0) => (rest + y).cast_unsigned(),
            rest => rest.cast_unsigned(),
        },
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (x >> shift).cast_unsigned(),
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}
