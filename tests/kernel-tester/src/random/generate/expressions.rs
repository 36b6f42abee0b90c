//! Values and conditions.

use super::indices::Guarded;
use super::{Generator, Shape, Usage};
use crate::number::{Number, Scalar};
use crate::random::tree::{Comparison::*, *};

impl Generator<'_> {
    pub fn value(&mut self, ty: Type, shape: Shape, depth: usize) -> Expression {
        if depth == 0 {
            return self.leaf(ty, shape);
        }
        if self.draws_partial_operation(shape) {
            return self.partial_value(ty);
        }
        let depth = depth - 1;
        match self.random.u8(..20) {
            0 => self.leaf(ty, shape),
            1..=5 => self.load(ty, shape),
            6 | 7 => {
                let condition = match ty.lanes > 1 && self.chance(60) {
                    true => self.comparison(ty, shape, depth),
                    false => self.condition(shape, depth),
                };
                condition.choose(self.value(ty, shape, depth), self.value(ty, shape, depth))
            }
            8 => {
                let other = Type { scalar: self.scalar(), lanes: self.lanes() };
                let value = self.value(other, shape, depth);
                self.adapt(value, ty)
            }
            9 if ty.lanes > 1 && ty.lanes <= 4 => {
                let lanes: Vec<_> =
                    (0..ty.lanes).map(|_| self.leaf(ty.scalar.into(), shape)).collect();
                Expression::new(ty, Operation::Compose, lanes)
            }
            _ if ty.scalar.is_real() => self.real_operation(ty, shape, depth),
            _ => self.integer_operation(ty, shape, depth),
        }
    }

    pub fn condition(&mut self, shape: Shape, depth: usize) -> Expression {
        if depth > 0 && self.draws_partial_operation(shape) {
            return self.partial_condition();
        }
        match self.random.u8(..10) {
            0 | 1 if depth > 0 => {
                let second = if self.chance(25) { Shape::Uniform } else { shape };
                let sides = [self.condition(shape, depth - 1), self.condition(second, depth - 1)];
                Expression::new(Scalar::Int, self.pick(&[Operation::And, Operation::Or]), sides)
            }
            0..=4 if shape == Shape::Varying => self.guard(),
            0..=5 => self
                .small(shape)
                .compare(self.pick(&[Less, AtLeast, Unequal, Equal]), self.small(shape)),
            6 | 7 => (self.value(Scalar::Uint.into(), shape, depth) & self.pick(&[1, 2, 3, 7]))
                .compare(self.pick(&[Equal, Unequal]), 0),
            _ => {
                let scalar = self.scalar();
                self.comparison(scalar.into(), shape, depth)
            }
        }
    }

    pub fn draws_partial_operation(&mut self, shape: Shape) -> bool {
        shape == Shape::Varying && self.features.partial_operations && self.chance(8)
    }

    fn comparison(&mut self, ty: Type, shape: Shape, depth: usize) -> Expression {
        let comparison = self.pick(&[Less, Less, AtMost, Greater, AtLeast, Unequal]);
        self.value(ty, shape, depth).compare(comparison, self.leaf(ty, shape))
    }

    fn constant(&mut self, ty: Type) -> Expression {
        let (least, greatest) = ty.scalar.limits();
        let value = match self.random.u8(..8) {
            _ if ty.scalar.is_real() => Number::Real(f64::from(self.random.i32(-24..40)) / 8.0),
            0 => Number::Integer(self.pick(&[least, greatest, -1])),
            1 | 2 => Number::Integer(self.random.i128(..)),
            _ => Number::Integer(self.random.i128(0..20)),
        };
        Expression::new(ty, Operation::Constant(ty.scalar.cast(value)), [])
    }

    fn leaf(&mut self, ty: Type, shape: Shape) -> Expression {
        let fits = |&&(_, own): &&(usize, Shape)| shape == Shape::Varying || own == shape;
        let variables: Vec<_> =
            self.data.iter().filter(fits).map(|&(variable, _)| variable).collect();
        let found = match self.random.u8(..20) {
            0..=10 if !variables.is_empty() => {
                let variable = self.pick(&variables);
                self.variable(variable)
            }
            0..=13 if shape == Shape::Varying => self.id(),
            14 if shape == Shape::Varying => {
                Expression::query(Query::GlobalId, self.random.usize(..3)).to(self.index_type())
            }
            15 | 16 => self.small(shape),
            17 if let Operation::Constant(value) = self.constant(ty).operation => {
                self.parameter(ty.scalar, value)
            }
            _ => self.constant(ty),
        };
        self.adapt(found, ty)
    }

    /// Gives any value another type, in a way that is always defined.
    pub fn adapt(&mut self, mut value: Expression, ty: Type) -> Expression {
        let from = value.ty;
        if from.lanes > 1 && (from.lanes != ty.lanes || self.chance(20)) {
            let lanes = (0..ty.lanes).map(|_| self.random.usize(..from.lanes)).collect();
            value =
                Expression::new(ty.with_scalar(from.scalar), Operation::Swizzle(lanes), [value]);
        }
        if from.scalar != ty.scalar && !ty.scalar.is_real() {
            if from.scalar.is_real() && self.chance(50) {
                value = Expression::new(
                    value.ty.with_scalar(from.scalar.unsigned()),
                    Operation::Reinterpret,
                    [value],
                );
            } else if from.scalar.is_real() || self.chance(5) {
                value = Expression::new(
                    value.ty.with_scalar(ty.scalar),
                    Operation::ConvertSaturating,
                    [value],
                );
            }
        }
        let value = value.to(ty.scalar);
        if value.ty == ty { value } else { Expression::new(ty, Operation::Compose, [value]) }
    }

    fn load(&mut self, ty: Type, shape: Shape) -> Expression {
        if shape == Shape::Varying && !self.kernel.pointers.is_empty() && self.chance(25) {
            let pointer = self.random.usize(..self.kernel.pointers.len());
            let scalar = self.kernel.arrays[self.kernel.pointers[pointer].target].scalar;
            let load = Operation::Load(Base::Pointer(pointer), Access::Function);
            return self
                .adapt(Expression::new(scalar, load, [Expression::constant(Scalar::Int, 0)]), ty);
        }
        let is_ready = self.flow.local_is_filled;
        let prefers_local = is_ready && self.chance(40);
        let Some(array) = self.pick_array(|array, usage| match usage {
            Usage::Atomic(_) => false,
            _ if shape == Shape::Uniform && usage != Usage::Shared => false,
            _ if array.space == Space::Local => is_ready,
            _ => !prefers_local,
        }) else {
            return self.leaf(ty, shape);
        };
        let lanes = if self.takes_vectors(array, ty.lanes) { ty.lanes } else { 1 };
        let own = Type { scalar: self.kernel.arrays[array].scalar, lanes };
        let Guarded { guard, index } = self.index(array, lanes, shape);
        let mut load = Expression::new(
            own,
            Operation::Load(Base::Array(array), self.access(array, lanes)),
            [index],
        );
        if let Some(guard) = guard {
            load = guard.choose(load, self.constant(own));
        }
        self.adapt(load, ty)
    }

    fn real_operation(&mut self, ty: Type, shape: Shape, depth: usize) -> Expression {
        use Function::*;
        let call = |function, operands: &[Expression]| {
            Expression::new(ty, Operation::Call(function), operands)
        };
        let (a, b) = (self.value(ty, shape, depth), self.value(ty, shape, depth));
        match self.random.u8(..14) {
            0..=3 => a + b,
            4 | 5 => a - b,
            6 | 7 => a * b,
            8 => a / (call(Fabs, &[b]) + 1),
            9 => call(Sqrt, &[call(Fabs, &[a])]),
            10 => call(Copysign, &[a, b]),
            11 => call(Fma, &[a, self.leaf(ty, shape), b]),
            _ => call(self.pick(&[Negate, Fabs, Floor, Rint, Trunc]), &[a]),
        }
    }

    fn integer_operation(&mut self, ty: Type, shape: Shape, depth: usize) -> Expression {
        use Arithmetic::*;
        use Function::*;
        let (a, b) = (self.value(ty, shape, depth), self.value(ty, shape, depth));
        match self.random.u8(..24) {
            0..=10 => {
                wrapping(a, self.pick(&[Add, Add, Add, Subtract, Multiply, Multiply, ShiftLeft]), b)
            }
            11..=15 => a.apply(self.pick(&[Xor, Xor, Xor, And, Or, ShiftRight]), b),
            16 => a.apply(self.pick(&[Divide, Remainder, ShiftRight]), self.random.usize(1..12)),
            // Idle lanes would divide by zero.
            17 if ty.lanes == 1 => {
                let quotient = a.clone().apply(self.pick(&[Divide, Remainder]), b.clone());
                b.compare(Greater, 0).choose(quotient, a)
            }
            18 => Expression::new(ty, Operation::Call(self.pick(&[Clz, Popcount])), [a]),
            19 if ty.lanes == 1 && self.chance(30) => {
                Expression::new(Scalar::Uint, Operation::Call(Scramble), [a.to(Scalar::Uint)])
                    .to(ty.scalar)
            }
            20 | 21 => a.call(self.pick(&[Min, Max]), b),
            _ => a.call(self.pick(&[Rotate, MulHi, AddSat, SubSat, Hadd]), b),
        }
    }
}

/// Arithmetic in a type that cannot overflow.
pub fn wrapping(a: Expression, operator: Arithmetic, b: Expression) -> Expression {
    let Type { scalar, lanes } = a.ty;
    let is_promoted = lanes == 1 && scalar.bytes() < 4;
    let safe = match operator {
        _ if scalar.is_real() => scalar,
        Arithmetic::Add | Arithmetic::Subtract if is_promoted => scalar,
        _ if is_promoted => Scalar::Uint,
        _ => scalar.unsigned(),
    };
    a.to(safe).apply(operator, b).to(scalar)
}
