//! Intel's sub-group shuffles, block reads and writes, and conversions of bfloat16.

use rspirv::spirv::Op;

use super::Result;
use super::calls::width_suffix;
use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{INT, Scalar, Type};

/// The end of the name of the block function for `ty`, as in `_us4`.
fn block_suffix(ty: &Type) -> Result<String> {
    let element = match ty.scalar()? {
        Scalar::Int(8) => "uc",
        Scalar::Int(16) => "us",
        Scalar::Int(32) => "ui",
        Scalar::Int(_) => "ul",
        _ => return Err("a block must be of integers".into()),
    };
    Ok(format!("_{element}{}", width_suffix(ty)))
}

impl Translator<'_> {
    pub fn intel(&mut self, it: &Instruction) -> Result<Option<Value>> {
        Ok(Some(match it.op() {
            Op::SubgroupShuffleINTEL => self.intel_shuffle(it, "")?,
            Op::SubgroupShuffleXorINTEL => self.intel_shuffle(it, "_xor")?,
            Op::SubgroupShuffleDownINTEL => self.intel_shuffle(it, "_down")?,
            Op::SubgroupShuffleUpINTEL => self.intel_shuffle(it, "_up")?,
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => {
                let ty = self.result_type(it)?;
                self.block_access(it, &ty, &format!("read{}", block_suffix(&ty)?))?
            }
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => {
                let data = self.operand(it, it.operands().len() - 1)?;
                self.block_access(it, &Type::Void, &format!("write{}", block_suffix(&data.ty)?))?
            }
            Op::SubgroupBlockPrefetchINTEL => Value::new(Type::Void, ""),
            Op::ConvertFToBF16INTEL | Op::ConvertBF16ToFINTEL => {
                let (value, ty) = (self.operand(it, 0)?, self.result_type(it)?);
                let name = match (it.op(), width_suffix(&ty)) {
                    (Op::ConvertFToBF16INTEL, n) => {
                        format!("intel_convert_bfloat16{n}_as_ushort{n}")
                    }
                    (_, n) => format!("intel_convert_as_bfloat16{n}_float{n}"),
                };
                self.call(&ty, &name, &[value.unsigned()])?
            }
            _ => return Ok(None),
        }))
    }

    /// The operands are one or two sources, and then a lane or a distance.
    fn intel_shuffle(&mut self, it: &Instruction, suffix: &str) -> Result<Value> {
        let (ty, mut operands) = (self.result_type(it)?, self.operands_from(it, 0)?);
        let lane = operands.pop().ok_or("it has too few operands")?;
        let lane = self.resize(&lane, &INT, "zext")?;
        let sources =
            operands.iter().map(|source| self.stored(source)).collect::<Result<Vec<_>>>()?;
        let arguments: Vec<_> = sources.iter().chain([&lane]).map(Value::unsigned).collect();
        let result =
            self.call(&ty.stored(), &format!("intel_sub_group_shuffle{suffix}"), &arguments)?;
        self.unstored(result, &ty)
    }

    fn block_access(&mut self, it: &Instruction, result: &Type, name: &str) -> Result<Value> {
        let operands = self.operands_from(it, 0)?;
        let mut arguments: Vec<_> = operands.iter().map(Value::unsigned).collect();
        if let [Value { ty: Type::Image(_), .. }, coordinate, ..] = &operands[..] {
            arguments[1] = coordinate.signed();
        }
        self.call(result, &format!("intel_sub_group_block_{name}"), &arguments)
    }
}
