//! Constants, specialization constants, and the folding that array lengths and the like need.

use rspirv::spirv::{Decoration, Op};

use super::Result;
use super::parse::Instruction;
use super::translator::{Known, Translator, Value, list};
use super::types::{INT, Scalar, Type};

/// What `OpSpecConstantOp` may do.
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

pub fn scalar(kind: Scalar, bits: u64) -> Value {
    let bits = bits & (u64::MAX >> (64 - kind.bits()));
    let signed = sign_extended(bits, kind);
    let text = match kind {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Int(_) => signed.to_string(),
        Scalar::Float(width) => format!("bitcast (i{width} {signed} to {kind})"),
    };
    Value { ty: Type::Scalar(kind), text: text.into(), known: Known::Bits(bits) }
}

pub fn int(value: u64) -> Value {
    scalar(Scalar::Int(32), value)
}

/// `bits` in each element of a scalar or a vector.
pub fn filled(ty: &Type, bits: u64) -> Result<Value> {
    let element = scalar(ty.scalar()?, bits);
    Ok(if ty.lanes() == 1 { element } else { Value::new(ty.clone(), format!("splat ({element})")) })
}

pub fn zero(ty: &Type) -> Value {
    match *ty {
        Type::Scalar(kind) => scalar(kind, 0),
        _ => Value::new(ty.clone(), "zeroinitializer"),
    }
}

fn sign_extended(bits: u64, kind: Scalar) -> i64 {
    let unused = 64 - kind.bits();
    (bits << unused).cast_signed() >> unused
}

impl Translator<'_> {
    pub fn constant(&mut self, it: &Instruction) -> Result<Value> {
        let ty = self.result_type(it)?;
        let bits = match it.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse => 0,
            Op::Constant | Op::SpecConstant => it.literal(0)?,
            Op::ConstantNull => return Ok(zero(&ty)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = self.operands_from(it, 0)?;
                return self.constant_composite(it, ty, members);
            }
            Op::ConstantSampler => {
                let (addressing, normalized, filter) = (it.word(0)?, it.word(1)?, it.word(2)?);
                let bits = addressing << 1 | u32::from(normalized != 0) | (filter + 1) << 4;
                let text = format!("inttoptr ({INT} {bits} to {})", Type::Sampler);
                return Ok(Value::new(Type::Sampler, text));
            }
            _ => return Err("this constant is not supported".into()),
        };
        let kind = ty.scalar()?;
        let chosen = self.decoration_word(it.result()?, Decoration::SpecId);
        let bits = match chosen.and_then(|id| self.specialized.get(&id)) {
            Some(bytes) if kind == Scalar::Bool => bytes.iter().any(|&byte| byte != 0).into(),
            Some(bytes) => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            None => bits,
        };
        Ok(scalar(kind, bits))
    }

    fn constant_composite(
        &mut self,
        it: &Instruction,
        ty: Type,
        members: Vec<Value>,
    ) -> Result<Value> {
        if !members.iter().all(Value::is_constant) {
            return self.construct(&ty, members);
        }
        if members.len() as u64 != ty.member_count() {
            return Err(format!("{ty} does not have {} members", members.len()));
        }
        let packed = self.is_decorated(it.result_type()?, Decoration::CPacked);
        let (open, close) = match ty {
            Type::Vector(..) => ("<", ">"),
            Type::Array(_) => ("[", "]"),
            Type::Struct(_) if packed => ("<{", "}>"),
            _ => ("{", "}"),
        };
        self.spend(members.iter().map(|member| member.text.len()).sum())?;
        let text = format!("{open}{}{close}", list(&members));
        Ok(Value { ty, text: text.into(), known: Known::Members(members.into()) })
    }

    /// Works out a specialization constant whose operands are known scalars.
    pub fn fold(&mut self, it: &Instruction) -> Result<Option<Value>> {
        if self.body.is_some() {
            return Ok(None);
        }
        let first = self.operand(it, 0)?;
        if it.op() == Op::CompositeExtract {
            let member = |value: Value, index: u32| match &value.known {
                Known::Members(members) => members.get(index as usize).cloned(),
                _ => None,
            };
            return Ok(it.words_from(1)?.into_iter().try_fold(first, member));
        }
        let (Some(a), Type::Scalar(kind)) = (first.bits(), &first.ty) else { return Ok(None) };
        if it.op() == Op::Select {
            return self.operand(it, if a != 0 { 1 } else { 2 }).map(Some);
        }
        let second = if it.operands().len() > 1 { self.operand(it, 1)?.bits() } else { Some(0) };
        let (Some(b), Type::Scalar(result)) = (second, self.result_type(it)?) else {
            return Ok(None);
        };
        Ok(evaluate(it.op(), *kind, a, b).map(|bits| scalar(result, bits)))
    }
}

fn evaluate(op: Op, kind: Scalar, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (sign_extended(a, kind), sign_extended(b, kind));
    let shift = b % u64::from(kind.bits());
    Some(match op {
        Op::UConvert | Op::Bitcast => a,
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
