//! Code for which the compiler has a rule of its own, and which no chance would add up to.

use super::expressions::wrapping;
use super::indices::Guarded;
use super::{Generator, Shape};
use crate::number::Scalar;
use crate::random::tree::*;

/// More calls of one math function than the compiler copies.
const MANY_CALLS: usize = 26;
/// With four operations each, so many statements are more than the compiler leaves in one block.
const MANY_STATEMENTS: usize = 540;

impl Generator<'_> {
    /// Writes a work-item's own element of a local array, and reads it back in a way that looks
    /// like a read of a neighbour's. The compiler then gives the kernel lock step.
    pub fn apparent_lock_step(&mut self, array: usize) -> Statement {
        let scalar = self.kernel.arrays[array].scalar;
        let Guarded { guard, index } = self.index(array, 1, Shape::Varying);
        let (access, reads) = match self.chance(50) {
            true => (Access::VolatileLocal, self.condition(Shape::Varying, 0)),
            false => (Access::Function, self.local_id().compare(Comparison::Equal, 0)),
        };
        let hidden_index = index.clone() + self.parameter(index.ty.scalar, 0.into());
        let load =
            Expression::new(scalar, Operation::Load(Base::Array(array), access), [hidden_index]);
        let value = self.value(scalar.into(), Shape::Varying, 0);
        let write = Statement::new(Action::Store(Base::Array(array), access), [index, value]);
        let read = Statement::when(reads, [self.receive(load)]);
        Statement::when(guard.unwrap_or(Expression::constant(Scalar::Int, 1)), [write, read])
    }

    /// Calls one math function so often that the packet calls a vector form of it.
    pub fn repeated_math(&mut self) -> Statement {
        let ty = Type::from(self.pick(&[Scalar::Float, Scalar::Double]));
        let step = |this: &mut Self, value: Expression| {
            let shape = this.pick(&[Shape::Uniform, Shape::Varying]);
            value.call(Function::Nextafter, this.value(ty, shape, 0))
        };
        let first = self.value(ty, Shape::Varying, 1);
        let last = (0..MANY_CALLS).fold(first, |value, _| step(self, value));
        let bits = Expression::new(ty.scalar.unsigned(), Operation::Reinterpret, [last]);
        self.receive(bits)
    }

    /// Straight code that is cut into several blocks, with values that live across each cut.
    pub fn long_block(&mut self) -> Vec<Statement> {
        let state = [(); 3].map(|()| self.new_variable(Scalar::Uint));
        let assign =
            |turn: usize, value| Statement::new(Action::Assign(state[turn % 3], None), [value]);
        let mut block: Vec<_> = (0..state.len())
            .map(|turn| assign(turn, self.value(Scalar::Uint.into(), Shape::Varying, 0)))
            .collect();
        for turn in 0..MANY_STATEMENTS {
            let [a, b, c] = [0, 1, 2].map(|ahead| self.variable(state[(turn + ahead) % 3]));
            let mixed = (a + b) ^ ((c >> self.random.usize(1..20)) + self.random.usize(1..1000));
            block.push(assign(turn, mixed));
        }
        block.extend(state.map(|variable| self.receive(self.variable(variable))));
        block
    }

    /// Adds `value` to a variable that reaches the results.
    pub fn receive(&mut self, value: Expression) -> Statement {
        let receiver = self.data[1].0;
        let value = self.adapt(value, self.kernel.variables[receiver]);
        let sum = wrapping(self.variable(receiver), Arithmetic::Add, value);
        Statement::new(Action::Assign(receiver, None), [sum])
    }
}
