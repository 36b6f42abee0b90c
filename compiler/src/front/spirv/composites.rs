//! Building vectors, arrays and structures, and taking them apart.

use rspirv::spirv::Op;

use super::parse::Instruction;
use super::translator::{Translator, Value, list};
use super::types::{Scalar, Type};
use super::{Result, constants};

/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Translator<'_> {
    pub fn composite(&mut self, it: &Instruction) -> Result<Option<Value>> {
        Ok(Some(match it.op() {
            // Nothing reorders arithmetic, so a fence has nothing to stop.
            Op::CopyObject | Op::ExpectKHR | Op::ArithmeticFenceEXT => self.operand(it, 0)?,
            Op::CopyLogical => {
                let value = self.operand(it, 0)?;
                self.copy_logical(&value, &self.result_type(it)?)?
            }
            Op::CompositeConstruct => {
                let members = self.operands_from(it, 0)?;
                self.construct(&self.result_type(it)?, members)?
            }
            Op::CompositeConstructReplicateEXT => {
                let ty = self.result_type(it)?;
                let members = self.replicated(it, &ty)?;
                self.construct(&ty, members)?
            }
            Op::CompositeExtract => {
                let whole = self.operand(it, 0)?;
                it.words_from(1)?
                    .into_iter()
                    .try_fold(whole, |value, index| self.extract(&value, index.into()))?
            }
            Op::CompositeInsert => {
                let [member, whole] = self.operands(it, 0)?;
                self.insert_at_path(&whole, &it.words_from(2)?, &member)?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands(it, 0)?;
                self.compute(
                    &vector.ty.member(0)?,
                    format_args!("extractelement {vector}, {index}"),
                )?
            }
            Op::VectorInsertDynamic => {
                let [vector, element, index] = self.operands(it, 0)?;
                self.compute(
                    &vector.ty,
                    format_args!("insertelement {vector}, {element}, {index}"),
                )?
            }
            Op::VectorShuffle => self.shuffle(it)?,
            _ => return Ok(None),
        }))
    }

    pub fn extract(&mut self, whole: &Value, index: u64) -> Result<Value> {
        let ty = checked_member(&whole.ty, index)?;
        match whole.ty {
            Type::Vector(..) => {
                self.compute(&ty, format_args!("extractelement {whole}, i32 {index}"))
            }
            _ => {
                let stored =
                    self.compute(&ty.stored(), format_args!("extractvalue {whole}, {index}"))?;
                self.unstored(stored, &ty)
            }
        }
    }

    fn insert(&mut self, whole: &Value, index: u64, member: &Value) -> Result<Value> {
        checked_member(&whole.ty, index)?;
        match whole.ty {
            Type::Vector(..) => self
                .compute(&whole.ty, format_args!("insertelement {whole}, {member}, i32 {index}")),
            _ => {
                let member = self.stored(member)?;
                self.compute(&whole.ty, format_args!("insertvalue {whole}, {member}, {index}"))
            }
        }
    }

    fn insert_at_path(&mut self, whole: &Value, path: &[u32], member: &Value) -> Result<Value> {
        let Some((&index, rest)) = path.split_first() else { return Ok(member.clone()) };
        let former = self.extract(whole, index.into())?;
        let inner = self.insert_at_path(&former, rest, member)?;
        self.insert(whole, index.into(), &inner)
    }

    /// A vector's elements, or a scalar by itself.
    pub fn elements(&mut self, value: &Value) -> Result<Vec<Value>> {
        match value.ty {
            Type::Vector(_, lanes) => {
                (0..lanes).map(|lane| self.extract(value, lane.into())).collect()
            }
            _ => Ok(vec![value.clone()]),
        }
    }

    /// Builds a value of `ty` from its members. A vector may be made of shorter vectors.
    pub fn construct(&mut self, ty: &Type, mut members: Vec<Value>) -> Result<Value> {
        if !ty.is_aggregate() {
            members = members
                .iter()
                .map(|member| self.elements(member))
                .collect::<Result<Vec<_>>>()?
                .concat();
        }
        if let (Type::Scalar(_), [only]) = (ty, &members[..]) {
            return Ok(only.clone());
        }
        if members.len() as u64 != ty.member_count() {
            return Err(format!("{ty} does not have {} members", members.len()));
        }
        let mut members = (0..).zip(&members);
        members.try_fold(constants::zero(ty), |whole, (index, member)| {
            self.insert(&whole, index, member)
        })
    }

    pub fn splat(&mut self, scalar: &Value, shape: &Type) -> Result<Value> {
        self.construct(
            &shape.with(scalar.ty.scalar()?),
            vec![scalar.clone(); shape.lanes() as usize],
        )
    }

    fn shuffle(&mut self, it: &Instruction) -> Result<Value> {
        let ([a, b], ty, picks) = (self.operands(it, 0)?, self.result_type(it)?, it.words_from(2)?);
        // Any component will do where the result is undefined.
        let picks =
            picks.into_iter().map(|pick| if pick == UNDEFINED_COMPONENT { 0 } else { pick });
        if a.ty == b.ty {
            let mask = Type::Vector(Scalar::Int(32), picks.len() as u32);
            let result = Type::Vector(a.ty.scalar()?, picks.len() as u32);
            let picks = list(picks.map(|pick| constants::int(pick.into())));
            return self.compute(&result, format_args!("shufflevector {a}, {b}, {mask} <{picks}>"));
        }
        let choices = [self.elements(&a)?, self.elements(&b)?].concat();
        let picked: Option<_> = picks.map(|pick| choices.get(pick as usize).cloned()).collect();
        self.construct(&ty, picked.ok_or("a component is out of range")?)
    }

    fn copy_logical(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        if !ty.is_aggregate() || value.ty.to_string() == ty.to_string() {
            return Ok(value.clone());
        }
        let members = (0..ty.member_count()).map(|index| {
            let member = self.extract(value, index)?;
            self.copy_logical(&member, &ty.member(index)?)
        });
        let members = members.collect::<Result<_>>()?;
        self.construct(ty, members)
    }
}

fn checked_member(ty: &Type, index: u64) -> Result<Type> {
    if index < ty.member_count() {
        ty.member(index)
    } else {
        Err(format!("{ty} has no member {index}"))
    }
}
