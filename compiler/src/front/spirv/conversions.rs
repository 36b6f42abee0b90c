//! Conversions of numbers and pointers.

use std::cmp::Ordering;

use rspirv::spirv::{Decoration, Op};

use super::calls::{Sign, source_name};
use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{INT, LONG, Type};
use super::{Result, constants};
use crate::front::space;

/// The end of a builtin's name for an `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize);
    suffix.copied().ok_or_else(|| "its rounding mode is unknown".into())
}

impl Translator<'_> {
    pub fn conversion(&mut self, it: &Instruction) -> Result<Option<Value>> {
        use Sign::{Signed, Unsigned};
        Ok(Some(match it.op() {
            Op::ConvertFToS => self.convert(it, "fptosi", Signed, Signed)?,
            Op::ConvertFToU => self.convert(it, "fptoui", Unsigned, Unsigned)?,
            Op::ConvertSToF => self.convert(it, "sitofp", Signed, Signed)?,
            Op::ConvertUToF => self.convert(it, "uitofp", Unsigned, Unsigned)?,
            Op::SConvert => self.convert(it, "sext", Signed, Signed)?,
            Op::UConvert => self.convert(it, "zext", Unsigned, Unsigned)?,
            Op::FConvert => self.convert(it, "fpext", Signed, Signed)?,
            Op::SatConvertSToU => self.convert(it, "", Signed, Unsigned)?,
            Op::SatConvertUToS => self.convert(it, "", Unsigned, Signed)?,
            Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::Bitcast => {
                let value = self.operand(it, 0)?;
                self.reinterpret(&value, &self.result_type(it)?)?
            }
            Op::GenericCastToPtrExplicit => {
                let (pointer, ty) = (self.operand(it, 0)?, self.result_type(it)?);
                self.cast_if_in_space(&pointer, &ty)?
            }
            Op::GenericPtrMemSemantics => {
                const WORKGROUP_MEMORY: u64 = 0x100;
                const CROSS_WORKGROUP_MEMORY: u64 = 0x200;
                let pointer = self.operand(it, 0)?;
                let local =
                    self.cast_if_in_space(&pointer, &Type::Pointer { space: space::LOCAL, id: 0 })?;
                let is_local = self.is_nonzero(&local)?;
                let [yes, no] = [WORKGROUP_MEMORY, CROSS_WORKGROUP_MEMORY].map(constants::int);
                self.select(&is_local, &yes, &no)?
            }
            _ => return Ok(None),
        }))
    }

    fn convert(&mut self, it: &Instruction, operator: &str, from: Sign, to: Sign) -> Result<Value> {
        let (id, value, ty) = (it.result()?, self.operand(it, 0)?, self.result_type(it)?);
        let saturates = from != to || self.is_decorated(id, Decoration::SaturatedConversion);
        let rounding = self.decoration_word(id, Decoration::FPRoundingMode).map(rounding_suffix);
        if saturates || rounding.is_some() {
            let saturation = if saturates { "_sat" } else { "" };
            let name = format!(
                "convert_{}{saturation}{}",
                source_name(&ty, to)?,
                rounding.unwrap_or(Ok(""))?
            );
            return self.call(&ty, &name, &[value.with_sign(from)]);
        }
        if operator.ends_with("ext") {
            self.resize(&value, &ty, operator)
        } else {
            self.cast(operator, &value, &ty)
        }
    }

    /// Converts to a type of any width, with `extension` if that is wider.
    pub fn resize(&mut self, value: &Value, ty: &Type, extension: &str) -> Result<Value> {
        match ty.scalar()?.bits().cmp(&value.ty.scalar()?.bits()) {
            Ordering::Greater => self.cast(extension, value, ty),
            Ordering::Less => {
                self.cast(if extension == "fpext" { "fptrunc" } else { "trunc" }, value, ty)
            }
            Ordering::Equal if value.ty == *ty => Ok(value.clone()),
            Ordering::Equal => Err(format!("it needs {ty}, not {}", value.ty)),
        }
    }

    pub fn cast(&mut self, operator: &str, value: &Value, ty: &Type) -> Result<Value> {
        // The casts that LLVM can write as constants, which an initializer needs.
        let is_constant = ["bitcast", "addrspacecast", "ptrtoint", "inttoptr"].contains(&operator);
        if self.body.is_none() && is_constant && value.is_constant() {
            return Ok(Value::new(ty.clone(), format!("{operator} ({value} to {ty})")));
        }
        self.compute(ty, format_args!("{operator} {value} to {ty}"))
    }

    pub fn reinterpret(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        match (&value.ty, ty) {
            (Type::Pointer { space: from, .. }, Type::Pointer { space: to, .. }) if from != to => {
                self.cast("addrspacecast", value, ty)
            }
            (Type::Pointer { .. }, Type::Pointer { .. }) => {
                Ok(Value::new(ty.clone(), value.text.clone()))
            }
            (Type::Pointer { .. }, Type::Vector(..)) | (Type::Vector(..), Type::Pointer { .. }) => {
                let address = self.reinterpret(value, &LONG)?;
                self.reinterpret(&address, ty)
            }
            (Type::Pointer { .. }, Type::Scalar(_)) => self.cast("ptrtoint", value, ty),
            (Type::Scalar(_), Type::Pointer { .. }) => self.cast("inttoptr", value, ty),
            // Some producers make a sampler of its literal this way.
            (&INT, Type::Sampler) => self.cast("inttoptr", value, ty),
            _ => self.cast("bitcast", value, ty),
        }
    }

    fn cast_if_in_space(&mut self, pointer: &Value, ty: &Type) -> Result<Value> {
        let symbol = match (&pointer.ty, ty) {
            (Type::Pointer { space: space::GENERIC, .. }, Type::Pointer { space, .. }) => {
                match *space {
                    space::GLOBAL => "__to_global",
                    space::LOCAL => "__to_local",
                    space::PRIVATE => "__to_private",
                    _ => return Err("a generic pointer cannot point to that storage class".into()),
                }
            }
            _ => return Err("it needs a generic pointer".into()),
        };
        self.call_symbol(ty, symbol, &[pointer])
    }
}
