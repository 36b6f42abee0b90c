//! Constants and specialization constants.

use rspirv::spirv::{Decoration, Op};

use super::Result;
use super::parse::Instruction;
use super::translator::{Known, Translator, Value, list};
use super::types::{INT, Scalar, Type};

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

pub fn sign_extended(bits: u64, kind: Scalar) -> i64 {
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
                return self.constant_composite(ty, members);
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let members = self.replicated(it, &ty)?;
                return self.constant_composite(ty, members);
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

    /// A vector, an array or a structure of `members`, which is a constant if they all are.
    pub fn constant_composite(&mut self, ty: Type, members: Vec<Value>) -> Result<Value> {
        if !members.iter().all(Value::is_constant) {
            return self.construct(&ty, members);
        }
        if members.len() as u64 != ty.member_count() {
            return Err(format!("{ty} does not have {} members", members.len()));
        }
        let (open, close) = match &ty {
            Type::Vector(..) => ("<", ">"),
            Type::Array(_) => ("[", "]"),
            Type::Struct(fields) if self.is_decorated(fields.id, Decoration::CPacked) => {
                ("<{", "}>")
            }
            _ => ("{", "}"),
        };
        self.spend(members.iter().map(|member| member.text.len()).sum())?;
        let written = match ty.is_aggregate() {
            true => {
                list(members.iter().map(|member| self.stored(member)).collect::<Result<Vec<_>>>()?)
            }
            false => list(&members),
        };
        let text = format!("{open}{written}{close}").into();
        Ok(Value { ty, text, known: Known::Members(members.into()) })
    }

    /// The one operand of `it`, as often as `ty` has members.
    pub fn replicated(&mut self, it: &Instruction, ty: &Type) -> Result<Vec<Value>> {
        let (member, count) = (self.operand(it, 0)?, ty.member_count() as usize);
        self.spend(count * size_of::<Value>())?;
        Ok(vec![member; count])
    }
}
