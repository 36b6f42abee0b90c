//! The `OpenCL.std` instructions, nearly all of which are named after their builtin function.

use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;
use rspirv::spirv::Op;

use super::Result;
use super::calls::{Sign, width_suffix};
use super::conversions::rounding_suffix;
use super::parse::Instruction;
use super::translator::{Translator, Value, list};
use super::types::{INT, LONG, Type};
use crate::front::space;

/// The set and the instruction's number come first.
const FIRST_ARGUMENT: usize = 2;

impl Translator<'_> {
    pub fn extended(&mut self, it: &Instruction) -> Result<Option<Value>> {
        if it.op() != Op::ExtInst {
            return Ok(None);
        }
        // Any other set that is in use was refused, or only describes.
        if !self.annotations.instruction_sets.contains_key(&it.word(0)?) {
            return Err("it names no instruction set".into());
        }
        let known = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(it.word(1)?);
        let name = known.ok_or("OpenCL.std has no such instruction")?.opname;
        let value = match name {
            "printf" => self.printf(it),
            "prefetch" => Ok(Value::new(Type::Void, "")),
            _ if name.starts_with("vload") => self.vector_load(it, name),
            _ if name.starts_with("vstore") => self.vector_store(it, name),
            _ => self.plain_builtin(it, name),
        };
        value.map(Some).map_err(|reason| format!("in {name}, {reason}"))
    }

    fn plain_builtin(&mut self, it: &Instruction, instruction: &str) -> Result<Value> {
        let (name, sign) = match instruction.split_at_checked(2) {
            Some(("s_", name)) => (name, Sign::Signed),
            Some(("u_", name)) => (name, Sign::Unsigned),
            _ => match instruction {
                "fclamp" => ("clamp", Sign::Signed),
                "fmax_common" => ("max", Sign::Signed),
                "fmin_common" => ("min", Sign::Signed),
                "nan" | "shuffle" | "shuffle2" => (instruction, Sign::Unsigned),
                _ => (instruction, Sign::Signed),
            },
        };
        let (result, mut operands) =
            (self.result_type(it)?, self.operands_from(it, FIRST_ARGUMENT)?);
        // Producers pass on OpenCL C's scalar operands of `ldexp`, `mix` and so on.
        for operand in &mut operands {
            if matches!(operand.ty, Type::Scalar(_)) && result.lanes() > 1 {
                *operand = self.splat(operand, &result)?;
            }
        }
        let mut arguments: Vec<_> =
            operands.iter().map(|operand| operand.with_sign(sign)).collect();
        if let ("upsample", [_, low]) = (name, &operands[..]) {
            arguments[1] = low.unsigned();
        }
        self.call(&result, name, &arguments)
    }

    fn vector_load(&mut self, it: &Instruction, instruction: &str) -> Result<Value> {
        let (result, [offset, pointer]) =
            (self.result_type(it)?, self.operands(it, FIRST_ARGUMENT)?);
        let name = format!("{}{}", instruction.trim_end_matches('n'), width_suffix(&result));
        let offset = self.resize(&offset, &LONG, "zext")?;
        self.call(
            &result,
            &without_scalar_alignment(name),
            &[offset.unsigned(), pointer.read_only()],
        )
    }

    fn vector_store(&mut self, it: &Instruction, instruction: &str) -> Result<Value> {
        let [data, offset, pointer] = self.operands(it, FIRST_ARGUMENT)?;
        let (stem, rounding) = match instruction.strip_suffix("_r") {
            Some(stem) => (stem, rounding_suffix(it.word(FIRST_ARGUMENT + 3)?)?),
            None => (instruction, ""),
        };
        let name = format!("{}{}", stem.trim_end_matches('n'), width_suffix(&data.ty));
        let offset = self.resize(&offset, &LONG, "zext")?;
        let arguments = [data.unsigned(), offset.unsigned(), pointer.unsigned()];
        self.call(&Type::Void, &(without_scalar_alignment(name) + rounding), &arguments)
    }

    fn printf(&mut self, it: &Instruction) -> Result<Value> {
        let mut operands = self.operands_from(it, FIRST_ARGUMENT)?;
        let string = Type::Pointer { space: space::CONSTANT, id: 0 };
        let format = operands.first_mut().ok_or("it has no format")?;
        *format = self.reinterpret(format, &string)?;
        if operands.iter().any(|operand| operand.ty.is_aggregate()) {
            return Err("an argument is an array or a structure".into());
        }
        let call = self.printf_call(&list(operands));
        self.compute(&INT, call)
    }
}

/// One half is aligned in any case, so OpenCL C has no aligned form for it.
fn without_scalar_alignment(name: String) -> String {
    if name.ends_with("a_half") { name.replace("a_half", "_half") } else { name }
}
