//! Arithmetic, bit, logical and relational instructions.

use rspirv::spirv::{Decoration, FPRoundingMode, Op};

use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{INT, Scalar, Type};
use super::{Result, constants};

fn operator(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::FDiv => "fdiv",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        _ => return None,
    })
}

fn predicate(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual => "icmp ne",
        Op::ULessThan => "icmp ult",
        Op::ULessThanEqual => "icmp ule",
        Op::UGreaterThan => "icmp ugt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::SLessThan => "icmp slt",
        Op::SLessThanEqual => "icmp sle",
        Op::SGreaterThan => "icmp sgt",
        Op::SGreaterThanEqual => "icmp sge",
        Op::FOrdEqual => "fcmp oeq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FOrdLessThan => "fcmp olt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FUnordEqual => "fcmp ueq",
        Op::FUnordNotEqual => "fcmp une",
        Op::FUnordLessThan => "fcmp ult",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn arithmetic(&mut self, it: &Instruction) -> Result<Option<Value>> {
        if let Some(operator) = operator(it.op()) {
            let [a, mut b] = self.operands(it, 0)?;
            let rounding = self.decoration_word(it.result()?, Decoration::FPRoundingMode);
            if a.ty.is_float() && rounding.is_some_and(|mode| mode != FPRoundingMode::RTE as u32) {
                return Err("the device lacks FPRoundingMode for arithmetic, but for RTE".into());
            }
            if it.name().starts_with("Shift") {
                // A count that is too large is undefined in SPIR-V, but must not poison the rest.
                let mask = constants::filled(&a.ty, (a.ty.scalar()?.bits() - 1).into())?;
                b = self.resize(&b, &a.ty, "zext")?;
                b = self.binary("and", &b, &mask)?;
            }
            return self.wrapping(it, operator, &a, &b).map(Some);
        }
        if let Some(predicate) = predicate(it.op()) {
            let [a, b] = self.operands(it, 0)?;
            return self.compare(predicate, &a, &b).map(Some);
        }
        Ok(Some(match it.op() {
            Op::SNegate => {
                let value = self.operand(it, 0)?;
                self.wrapping(it, "sub", &constants::zero(&value.ty), &value)?
            }
            Op::FNegate => {
                let value = self.operand(it, 0)?;
                self.compute(&value.ty, format_args!("fneg {value}"))?
            }
            Op::Not | Op::LogicalNot => {
                let value = self.operand(it, 0)?;
                self.binary("xor", &value, &constants::filled(&value.ty, u64::MAX)?)?
            }
            Op::Select => {
                let [condition, yes, no] = self.operands(it, 0)?;
                self.select(&condition, &yes, &no)?
            }
            Op::VectorTimesScalar => {
                let [vector, factor] = self.operands(it, 0)?;
                let factors = self.splat(&factor, &vector.ty)?;
                self.binary("fmul", &vector, &factors)?
            }
            Op::FRem | Op::Dot => {
                let [a, b] = self.operands(it, 0)?;
                let name = if it.op() == Op::Dot { "dot" } else { "fmod" };
                if it.op() == Op::Dot && a.ty.lanes() > 4 {
                    let products = self.binary("fmul", &a, &b)?;
                    return self.reduce("fadd", &products).map(Some);
                }
                self.call(&self.result_type(it)?, name, &[a.signed(), b.signed()])?
            }
            Op::SMod | Op::FMod => self.modulo(it)?,
            Op::Any | Op::All => {
                let vector = self.operand(it, 0)?;
                self.reduce(if it.op() == Op::Any { "or" } else { "and" }, &vector)?
            }
            Op::IsNan => self.classify(it, "isnan")?,
            Op::IsInf => self.classify(it, "isinf")?,
            Op::IsFinite => self.classify(it, "isfinite")?,
            Op::IsNormal => self.classify(it, "isnormal")?,
            Op::SignBitSet => self.classify(it, "signbit")?,
            Op::BitCount => {
                let value = self.operand(it, 0)?;
                let count = self.call(&value.ty, "popcount", &[value.unsigned()])?;
                self.resize(&count, &self.result_type(it)?, "zext")?
            }
            Op::BitReverse => {
                let value = self.operand(it, 0)?;
                self.call(&value.ty, "bit_reverse", &[value.unsigned()])?
            }
            Op::BitFieldInsert => self.bit_field(it, "bitfield_insert")?,
            Op::BitFieldSExtract => self.bit_field(it, "bitfield_extract_signed")?,
            Op::BitFieldUExtract => self.bit_field(it, "bitfield_extract_unsigned")?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.two_halves(it)?
            }
            Op::SDot | Op::SDotAccSat => self.integer_dot(it, ["sext", "sext"])?,
            Op::UDot | Op::UDotAccSat => self.integer_dot(it, ["zext", "zext"])?,
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(it, ["sext", "zext"])?,
            _ => return Ok(None),
        }))
    }

    fn wrapping(
        &mut self,
        it: &Instruction,
        operator: &str,
        a: &Value,
        b: &Value,
    ) -> Result<Value> {
        let mut flagged = operator.to_owned();
        for (decoration, flag) in
            [(Decoration::NoUnsignedWrap, " nuw"), (Decoration::NoSignedWrap, " nsw")]
        {
            if ["add", "sub", "mul", "shl"].contains(&operator)
                && self.is_decorated(it.result()?, decoration)
            {
                flagged += flag;
            }
        }
        self.binary(&flagged, a, b)
    }

    fn reduce(&mut self, operator: &str, vector: &Value) -> Result<Value> {
        let mut elements = self.elements(vector)?.into_iter();
        let first = elements.next().ok_or("it needs a vector")?;
        elements.try_fold(first, |sum, element| self.binary(operator, &sum, &element))
    }

    /// The remainder that has the divisor's sign.
    fn modulo(&mut self, it: &Instruction) -> Result<Value> {
        let [a, b] = self.operands(it, 0)?;
        let zero = constants::zero(&a.ty);
        let (rest, [less, unequal, add]) = if a.ty.is_float() {
            (self.call(&a.ty, "fmod", &[a.signed(), b.signed()])?, ["fcmp olt", "fcmp one", "fadd"])
        } else {
            (self.binary("srem", &a, &b)?, ["icmp slt", "icmp ne", "add"])
        };
        let negative = [self.compare(less, &rest, &zero)?, self.compare(less, &b, &zero)?];
        let signs_differ = self.binary("xor", &negative[0], &negative[1])?;
        let is_left = self.compare(unequal, &rest, &zero)?;
        let needs_shift = self.binary("and", &signs_differ, &is_left)?;
        let shifted = self.binary(add, &rest, &b)?;
        let result = self.select(&needs_shift, &shifted, &rest)?;
        if a.ty.is_float() {
            self.call(&a.ty, "copysign", &[result.signed(), b.signed()])
        } else {
            Ok(result)
        }
    }

    fn classify(&mut self, it: &Instruction, name: &str) -> Result<Value> {
        let value = self.operand(it, 0)?;
        let ty = if value.ty.lanes() == 1 {
            INT
        } else {
            value.ty.with(Scalar::Int(value.ty.scalar()?.bits()))
        };
        let answer = self.call(&ty, name, &[value.signed()])?;
        self.is_nonzero(&answer)
    }

    pub fn is_nonzero(&mut self, value: &Value) -> Result<Value> {
        self.compare("icmp ne", value, &constants::zero(&value.ty))
    }

    fn bit_field(&mut self, it: &Instruction, name: &str) -> Result<Value> {
        let mut operands = self.operands_from(it, 0)?;
        for position in operands.iter_mut().rev().take(2) {
            *position = self.resize(position, &INT, "zext")?;
        }
        let arguments: Vec<_> = operands.iter().map(Value::unsigned).collect();
        self.call(&operands[0].ty, name, &arguments)
    }

    fn two_halves(&mut self, it: &Instruction) -> Result<Value> {
        let [a, b] = self.operands(it, 0)?;
        let (low, high) = match it.op() {
            Op::IAddCarry => {
                let sum = self.binary("add", &a, &b)?;
                let carry = self.compare("icmp ult", &sum, &a)?;
                (sum, carry)
            }
            Op::ISubBorrow => (self.binary("sub", &a, &b)?, self.compare("icmp ult", &a, &b)?),
            Op::UMulExtended => (
                self.binary("mul", &a, &b)?,
                self.call(&a.ty, "mul_hi", &[a.unsigned(), b.unsigned()])?,
            ),
            _ => (
                self.binary("mul", &a, &b)?,
                self.call(&a.ty, "mul_hi", &[a.signed(), b.signed()])?,
            ),
        };
        let high = self.resize(&high, &a.ty, "zext")?;
        self.construct(&self.result_type(it)?, vec![low, high])
    }

    fn integer_dot(&mut self, it: &Instruction, extensions: [&str; 2]) -> Result<Value> {
        let result = self.result_type(it)?;
        let mut factors = self.operands::<2>(it, 0)?;
        for (factor, extension) in factors.iter_mut().zip(extensions) {
            if factor.ty == INT {
                *factor = self.cast("bitcast", factor, &Type::Vector(Scalar::Int(8), 4))?;
            }
            *factor = self.resize(factor, &factor.ty.with(result.scalar()?), extension)?;
        }
        let products = self.binary("mul", &factors[0], &factors[1])?;
        let sum = self.reduce("add", &products)?;
        match it.op() {
            Op::UDotAccSat | Op::SDotAccSat | Op::SUDotAccSat => {
                let accumulator = self.operand(it, 2)?;
                let sign = if it.op() == Op::UDotAccSat { Value::unsigned } else { Value::signed };
                self.call(&result, "add_sat", &[sign(&sum), sign(&accumulator)])
            }
            _ => Ok(sum),
        }
    }
}
