//! Operations that are in range only under their guard, such as `l < 4 && (w >> 8 * l) & 1`.
//!
//! LLVM simplifies such an operation with what the guard tells it: it drops the shift's mask, or
//! marks a sum as one that cannot overflow. The vectorizer then computes it in the lanes that the
//! guard turns off as well. Guards and operands that are drawn apart almost never meet like this,
//! so here both are made from one [`Window`].

use super::expressions::wrapping;
use super::{Generator, Shape, Usage};
use crate::number::{Number, Scalar};
use crate::random::tree::{Comparison::*, *};

/// A few neighbouring values of something that differs between work-items.
struct Window {
    inside: Expression,
    /// The negation of `inside`.
    outside: Expression,
    /// From 0 to `count - 1` inside the window, and anything outside it.
    offset: Expression,
    count: usize,
}

impl Generator<'_> {
    pub fn partial_condition(&mut self) -> Expression {
        let window = self.window();
        let test = self.partial_test(&window);
        match self.random.u8(..5) {
            0 | 1 => window.inside.and(test),
            2 | 3 => window.outside.or(test),
            _ => window.inside.choose(test, self.condition(Shape::Varying, 0)),
        }
    }

    pub fn partial_value(&mut self, ty: Type) -> Expression {
        if self.chance(75) {
            let condition = self.partial_condition();
            return self.adapt(condition, ty);
        }
        let window = self.window();
        let result = self.partial_operation(&window);
        let (result, other) = (self.adapt(result, ty), self.value(ty, Shape::Varying, 0));
        match self.chance(60) {
            true => window.inside.choose(result, other),
            false => window.outside.choose(other, result),
        }
    }

    pub fn partial_statement(&mut self) -> Statement {
        let is_vector = |&&(variable, shape): &&(usize, Shape)| {
            shape == Shape::Varying && self.kernel.variables[variable].lanes > 1
        };
        let vector = self.data.iter().find(is_vector).map(|&(variable, _)| variable);
        if let Some(vector) = vector.filter(|_| self.chance(30)) {
            let Type { scalar, lanes } = self.kernel.variables[vector];
            let window = self.window_of(lanes);
            let operands = [window.offset, self.value(scalar.into(), Shape::Varying, 0)];
            let assignment = Statement::new(Action::AssignElement(vector), operands);
            return Statement::when(window.inside, [assignment]);
        }
        let receiver = self.data[1].0;
        let ty = self.kernel.variables[receiver];
        if self.chance(75) {
            let sum = wrapping(self.variable(receiver), Arithmetic::Add, self.partial_value(ty));
            return Statement::new(Action::Assign(receiver, None), [sum]);
        }
        let window = self.window();
        let statement = if self.chance(65) {
            Statement::when(self.partial_test(&window), [self.write()])
        } else {
            let result = self.partial_operation(&window);
            let sum = wrapping(self.variable(receiver), Arithmetic::Add, self.adapt(result, ty));
            Statement::new(Action::Assign(receiver, None), [sum])
        };
        Statement::when(window.inside, [statement])
    }

    fn window(&mut self) -> Window {
        let count = self.pick(&[2, 2, 3, 4, 4, 4, 8]);
        self.window_of(count)
    }

    fn window_of(&mut self, count: usize) -> Window {
        let id = self.ids.column.clone().filter(|_| self.chance(85)).unwrap_or_else(|| self.id());
        let position = match self.random.u8(..24) {
            0 => id + self.small(Shape::Uniform),
            1 => id & self.pick(&[7, 15, 31]),
            2 => id.apply(self.pick(&[Arithmetic::Xor, Arithmetic::ShiftRight]), 1),
            3 => self.value(Scalar::Uint.into(), Shape::Varying, 0) % 12,
            _ => id,
        };
        let first = if self.chance(70) { 0 } else { self.random.usize(1..12) };
        let both = |value: &Expression, holds, fails, bound: usize| {
            (value.clone().compare(holds, bound), value.clone().compare(fails, bound))
        };
        let offset = match first {
            0 => position.clone(),
            _ => position.clone() - first,
        };
        let (inside, outside) = match (first, self.chance(70)) {
            (0, true) => both(&position, Less, AtLeast, count),
            (0, false) => both(&position, AtMost, Greater, count - 1),
            (_, true) => both(&offset.clone().to(Scalar::Uint), Less, AtLeast, count),
            (_, false) => {
                let (from, before) = both(&position, AtLeast, Less, first);
                let (below, after) = both(&position, Less, AtLeast, first + count);
                (from.and(below), before.or(after))
            }
        };
        Window { inside, outside, offset, count }
    }

    fn partial_test(&mut self, window: &Window) -> Expression {
        let result = self.partial_operation(window);
        match self.chance(75) {
            true => (result & self.pick(&[1, 1, 2, 4, 3])).compare(self.pick(&[Equal, Unequal]), 0),
            false => {
                let other = self.operand(result.ty.scalar);
                result.compare(self.pick(&[Less, Greater]), other)
            }
        }
    }

    /// An integer, which is defined inside the window.
    fn partial_operation(&mut self, window: &Window) -> Expression {
        use Scalar::*;
        let scalar = self.pick(&[Uint, Uint, Uint, Int, Int, Ulong, Long]);
        let (count, offset) = (window.count, window.offset.clone().to(scalar));
        // From `count` down to 1 inside the window, and then 0 and -1.
        let rest = Expression::constant(scalar, count as i128) - offset.clone();
        match self.random.u8(..24) {
            0..=7 | 20.. => self.partial_shift(offset, count),
            8 | 9 => {
                let divisor = if self.chance(70) { rest } else { offset + 1 };
                let operator = self.pick(&[Arithmetic::Divide, Arithmetic::Remainder]);
                self.operand(scalar).apply(operator, divisor)
            }
            10..=12 => {
                let target = self.pick(&[Char, Uchar, Short, Int, Int, Uint, Long, Ulong]);
                let real = self.pick(&[Float, Float, Double]);
                let steps = if self.chance(70) { offset } else { rest };
                let step = Expression::constant(real, target.limits().1 / (count as i128 + 1));
                (steps.to(Int).to(real) * step).to(target)
            }
            13 | 14 => self.partial_signed_arithmetic(offset.to(scalar.signed()), count),
            15 => match self.random.u8(..4) {
                // LLVM gives these `nuw` and `nneg`, a poisonous zero, `disjoint`, and `nuw`.
                0 => (rest.to(Uint) - 1).to(Int).to(Long),
                1 => Expression::new(scalar, Operation::Call(Function::Clz), [rest]),
                2 => offset + count.next_power_of_two(),
                _ => (offset * (255 / count)).to(Uchar).to(scalar),
            },
            16 | 17 => {
                let lanes = if count == 8 { 8 } else { self.pick(&[count, 4]) };
                let elements: Vec<_> = (0..lanes).map(|_| self.operand(scalar)).collect();
                let vector = Expression::new(Type { scalar, lanes }, Operation::Compose, elements);
                Expression::new(scalar, Operation::Element, [vector, offset])
            }
            _ => {
                let is_table = |array: &Array, usage| {
                    let is_readable = usage == Usage::Private || usage == Usage::Shared;
                    is_readable && array.space != Space::Local && array.length >= count
                };
                let Some(array) = self.pick_array(is_table) else { return rest };
                let load = Operation::Load(Base::Array(array), Access::Function);
                let index = if self.chance(70) { offset } else { rest - 1 };
                let element = Expression::new(self.kernel.arrays[array].scalar, load, [index]);
                self.adapt(element, scalar.into())
            }
        }
    }

    /// OpenCL C masks the count of a shift, and LLVM drops a mask that the guard makes idle.
    fn partial_shift(&mut self, offset: Expression, count: usize) -> Expression {
        let scalar = offset.ty.scalar;
        let bits = scalar.bits() as usize;
        let mut distance = offset * (bits / count);
        if self.chance(25) {
            distance = Expression::constant(scalar, bits as i128 - 1) - distance;
        }
        match self.chance(75) {
            true => self.operand(scalar) >> distance,
            false => (self.operand(scalar.unsigned()) << distance) >> (bits / 2),
        }
    }

    /// Overflows just outside the window.
    fn partial_signed_arithmetic(&mut self, offset: Expression, count: usize) -> Expression {
        let (ty, last) = (offset.ty, count as i128 - 1);
        let (least, greatest) = ty.scalar.limits();
        match self.random.u8(..3) {
            0 => offset * Expression::constant(ty, greatest / last),
            1 => Expression::constant(ty, greatest - last) + offset,
            _ => Expression::constant(ty, least + last) - offset,
        }
    }

    /// An integer that mostly has irregular bits, so that a wrong shift or quotient shows.
    fn operand(&mut self, scalar: Scalar) -> Expression {
        let bits = Number::Integer(self.random.i128(..));
        match self.random.u8(..4) {
            0 => self.value(scalar.into(), Shape::Varying, 0),
            1 => Expression::new(scalar, Operation::Constant(scalar.cast(bits)), []),
            _ => self.parameter(scalar, bits),
        }
    }
}
