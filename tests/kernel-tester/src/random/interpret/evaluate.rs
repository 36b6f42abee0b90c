//! What operators and builtins compute for one lane.

use super::Undefined;
use crate::number::{Number, Scalar};
use crate::random::tree::{Arithmetic, Comparison, Expression, Function, Operation, Type};

/// Applies an operation that needs nothing but the values of its operands.
pub fn operate(expression: &Expression, [a, b, c]: [Number; 3]) -> Result<Number, Undefined> {
    let Expression { ty, ref operation, ref operands } = *expression;
    let (scalar, from) = (ty.scalar, operands[0].ty.scalar);
    let result = match *operation {
        Operation::Arithmetic(operator) if scalar.is_real() => {
            Number::Real(real_arithmetic(operator, a.real(), b.real()))
        }
        Operation::Arithmetic(operator) => {
            Number::Integer(integer_arithmetic(operator, ty, a.integer(), b.integer())?)
        }
        Operation::Compare(comparison) => {
            let truth = if ty.lanes == 1 { 1 } else { -1 };
            Number::Integer(truth * i128::from(holds(comparison, a, b)))
        }
        Operation::Choose if a.integer() < 0 => b,
        Operation::Choose => c,
        Operation::Convert
            if from.is_real()
                && !scalar.is_real()
                && saturate(scalar, a.integer()) != a.integer() =>
        {
            return Err(Undefined::Overflow);
        }
        Operation::Convert => a,
        Operation::ConvertSaturating => Number::Integer(saturate(scalar, a.integer())),
        Operation::Reinterpret => scalar.with_bits(from.bits_of(a)),
        Operation::Call(function) if scalar.is_real() => {
            Number::Real(real_function(function, scalar, [a, b, c].map(Number::real)))
        }
        Operation::Call(function) => {
            Number::Integer(integer_function(function, scalar, a.integer(), b.integer()))
        }
        _ => unreachable!("{operation:?} needs the work-item"),
    };
    // The bits of a NaN are not specified. Otherwise, rounding a double's sum, product, quotient
    // or root to a float gives the correctly rounded float.
    if result.real().is_nan() { Err(Undefined::NotANumber) } else { Ok(scalar.cast(result)) }
}

fn saturate(scalar: Scalar, value: i128) -> i128 {
    let (least, greatest) = scalar.limits();
    value.clamp(least, greatest)
}

fn holds(comparison: Comparison, a: Number, b: Number) -> bool {
    match comparison {
        Comparison::Equal => a == b,
        Comparison::Unequal => a != b,
        Comparison::Less => a < b,
        Comparison::AtMost => a <= b,
        Comparison::Greater => a > b,
        Comparison::AtLeast => a >= b,
    }
}

fn real_arithmetic(operator: Arithmetic, a: f64, b: f64) -> f64 {
    match operator {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a * b,
        Arithmetic::Divide => a / b,
        _ => unreachable!("{operator} takes integers"),
    }
}

fn integer_arithmetic(operator: Arithmetic, ty: Type, a: i128, b: i128) -> Result<i128, Undefined> {
    let promoted = if ty.lanes == 1 && ty.scalar.bytes() < 4 { Scalar::Int } else { ty.scalar };
    let fits = |value: &i128| !promoted.is_signed_integer() || saturate(promoted, *value) == *value;
    let shift = b as u32 % promoted.bits();
    match operator {
        Arithmetic::Add => Some(a + b),
        Arithmetic::Subtract => Some(a - b),
        Arithmetic::Multiply => Some(a.wrapping_mul(b)),
        Arithmetic::Divide => a.checked_div(b),
        Arithmetic::Remainder => a.checked_div(b).filter(fits).map(|quotient| a - quotient * b),
        Arithmetic::And => Some(a & b),
        Arithmetic::Or => Some(a | b),
        Arithmetic::Xor => Some(a ^ b),
        Arithmetic::ShiftLeft => (a >= 0).then_some(a << shift),
        Arithmetic::ShiftRight => Some(a >> shift),
    }
    .filter(fits)
    .ok_or(Undefined::Overflow)
}

fn real_function(function: Function, scalar: Scalar, [a, b, c]: [f64; 3]) -> f64 {
    match function {
        Function::Negate => -a,
        Function::Fabs => a.abs(),
        Function::Floor => a.floor(),
        Function::Rint => a.round_ties_even(),
        Function::Trunc => a.trunc(),
        Function::Sqrt => a.sqrt(),
        Function::Copysign => a.copysign(b),
        Function::Nextafter if a == b => b,
        Function::Nextafter if scalar == Scalar::Float => {
            if a < b { (a as f32).next_up() } else { (a as f32).next_down() }.into()
        }
        Function::Nextafter if a < b => a.next_up(),
        Function::Nextafter => a.next_down(),
        Function::Fma if scalar == Scalar::Float => (a as f32).mul_add(b as f32, c as f32).into(),
        Function::Fma => a.mul_add(b, c),
        _ => unreachable!("{function} takes integers"),
    }
}

fn integer_function(function: Function, scalar: Scalar, a: i128, b: i128) -> i128 {
    let bits = scalar.bits();
    let pattern = scalar.unsigned().cast(Number::Integer(a)).integer();
    match function {
        Function::Min => a.min(b),
        Function::Max => a.max(b),
        Function::Clz => (pattern.leading_zeros() + bits - i128::BITS).into(),
        Function::Popcount => pattern.count_ones().into(),
        Function::Rotate => pattern << (b as u32 % bits) | pattern >> (bits - b as u32 % bits),
        Function::MulHi => a.wrapping_mul(b) >> bits,
        Function::AddSat => saturate(scalar, a + b),
        Function::SubSat => saturate(scalar, a - b),
        Function::Hadd => (a + b) >> 1,
        Function::Scramble => (a * 69069) ^ (a >> 7),
        _ => unreachable!("{function} takes reals"),
    }
}
