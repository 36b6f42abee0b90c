//! Control flow, stores and synchronization.

use super::expressions::wrapping;
use super::indices::Guarded;
use super::{BUFFER_LIMIT, Generator, Order, Shape, Usage};
use crate::number::Scalar;
use crate::random::tree::{Comparison::*, *};

type Block = Vec<Statement>;

/// What is known at the point where the next statement goes.
#[derive(Default)]
pub struct Flow {
    pub local_is_filled: bool,
    /// Whether a barrier or a collective function may yet follow.
    synchronizes: bool,
    /// Whether only some work-items of a group may get here.
    is_divergent: bool,
    depth: usize,
    /// The loops around, by counter, and whether single work-items may leave each.
    loops: Vec<(usize, bool)>,
    /// The targets of earlier gotos, with the loops that those were in.
    open_labels: Vec<(usize, Vec<usize>)>,
    labels: usize,
    /// Statements that may still be written.
    budget: usize,
}

fn when(guard: Option<Expression>, statement: Statement) -> Statement {
    match guard {
        Some(guard) => Statement::when(guard, [statement]),
        None => statement,
    }
}

fn store(array: usize, index: Expression, value: Expression) -> Statement {
    Statement::new(Action::Store(Base::Array(array), Access::Function), [index, value])
}

fn load(scalar: Scalar, array: usize, index: Expression) -> Expression {
    Expression::new(scalar, Operation::Load(Base::Array(array), Access::Function), [index])
}

impl Generator<'_> {
    pub fn write_body(&mut self) {
        let mut body = Vec::new();
        self.flow.synchronizes = self.features.barriers || self.features.collectives.is_some();
        if !self.flow.synchronizes && self.chance(25) {
            let (id, count) = (self.ids.linear[0].clone(), self.kernel.range.items() * 7 / 8 + 1);
            body.push(when(
                Some(id.compare(AtLeast, self.size(count))),
                Statement::new(Action::Return, []),
            ));
        }
        if self.features.barriers {
            self.fill_local_memory(&mut body);
        }
        // Compile time grows faster than a kernel does, so small ones find more faults in an hour.
        self.flow.budget = self.pick(&[3, 4, 5, 6, 8, 10, 14, 24]);
        // In straight code, LLVM folds the ids of each packet, and with them what is undefined.
        if self.features.partial_operations {
            self.flow.budget -= 1;
            body.push(self.partial_statement());
        }
        while self.flow.budget > 0 {
            self.flow.synchronizes &= self.flow.budget > 3 || self.chance(70);
            self.statement(&mut body);
        }
        self.close_labels(&mut body, |_, _| true);
        self.write_results(&mut body);
        self.kernel.body.append(&mut body);
    }

    fn fill_local_memory(&mut self, block: &mut Block) {
        let sizes =
            (0..self.kernel.range.global.len()).map(|d| Expression::query(Query::LocalSize, d));
        let items = sizes.reduce(|a, b| a * b).expect("a range has a dimension");
        for array in 0..self.kernel.arrays.len() {
            let Array { space: Space::Local, scalar, length, .. } = self.kernel.arrays[array]
            else {
                continue;
            };
            let counter = self.new_variable(self.local_id().ty);
            let index = self.variable(counter);
            let value = (index.clone() * 3 + self.small(Shape::Uniform)).to(scalar);
            let head = [
                self.local_id(),
                index.clone().compare(Less, length),
                index.clone() + items.clone(),
            ];
            let fill = Statement::new(Action::Loop { counter, tests_first: true }, head);
            block.push(fill.with_blocks([vec![store(array, index, value)]]));
        }
        self.flow.local_is_filled = true;
        self.barrier(block);
    }

    /// Folds most of the private state into one number for each work-item.
    fn write_results(&mut self, block: &mut Block) {
        let scalar = self.pick(&[Scalar::Uint, Scalar::Uint, Scalar::Ulong]);
        let mut parts: Vec<_> =
            self.data.iter().map(|&(variable, _)| self.variable(variable)).collect();
        parts.extend(
            self.small
                .iter()
                .map(|(value, _)| value.clone())
                .filter(|value| matches!(value.operation, Operation::Variable(_))),
        );
        for array in 0..self.usages.len() {
            let Array { space: Space::Private, scalar, length, .. } = self.kernel.arrays[array]
            else {
                continue;
            };
            let indices = (0..length.min(4))
                .map(|_| Expression::constant(Scalar::Int, self.random.usize(..length) as i128));
            parts.extend(indices.map(|index| load(scalar, array, index)));
        }
        let sum = self.new_variable(scalar);
        for part in parts {
            for _ in 0..if self.chance(85) { part.ty.lanes.min(3) } else { 0 } {
                let folded = self.variable(sum) * 31 + self.adapt(part.clone(), scalar.into());
                block.push(Statement::new(Action::Assign(sum, None), [folded]));
            }
        }
        let usage = Usage::Owned { slots: 1, interleaved: true, order: Order::Plain };
        let results = self.new_array(Space::Global, scalar, BUFFER_LIMIT, usage);
        block.push(store(results, self.ids.linear[0].clone(), self.variable(sum)));
    }

    fn block(&mut self, shape: Shape, most: usize) -> Block {
        let was_divergent = self.flow.is_divergent;
        self.flow.is_divergent |= shape == Shape::Varying;
        self.flow.depth += 1;
        let mut block = Vec::new();
        (0..self.random.usize(1..=most)).for_each(|_| self.statement(&mut block));
        self.flow.depth -= 1;
        self.flow.is_divergent = was_divergent;
        block
    }

    fn close_labels(
        &mut self,
        block: &mut Block,
        mut closes: impl FnMut(&mut Self, &[usize]) -> bool,
    ) {
        for (label, loops) in std::mem::take(&mut self.flow.open_labels) {
            match closes(self, &loops) {
                true => block.push(Statement::new(Action::Label(label), [])),
                false => self.flow.open_labels.push((label, loops)),
            }
        }
    }

    fn loop_counters(&self) -> Vec<usize> {
        self.flow.loops.iter().map(|&(counter, _)| counter).collect()
    }

    fn statement(&mut self, block: &mut Block) {
        self.flow.budget = self.flow.budget.saturating_sub(1);
        let can_nest = self.flow.budget > 0 && self.flow.depth < 4;
        let can_meet = self.flow.synchronizes && !self.flow.is_divergent;
        // A jump into a loop makes it irreducible, which only a kernel without meetings may be.
        let may_enter_loops = !self.features.barriers && self.features.collectives.is_none();
        let around = self.loop_counters();
        self.close_labels(block, |this, origin| match origin.starts_with(&around) {
            true => can_meet || this.chance(25),
            false => may_enter_loops && this.chance(4),
        });
        let shape = if self.chance(if can_meet { 50 } else { 25 }) {
            Shape::Uniform
        } else {
            Shape::Varying
        };
        match self.random.u8(..100) {
            0..15 if can_nest => block.push(self.branch(shape)),
            15..29 if can_nest && self.flow.loops.len() < 3 => block.push(self.repetition(shape)),
            29..32 if can_nest => block.push(self.switch(shape)),
            32..45 if self.features.jumps && self.flow.depth > 0 => block.extend(self.jump(shape)),
            45..57 if can_meet && self.features.barriers => self.exchange(block),
            50..72 if can_meet && let Some(party) = self.features.collectives => {
                self.collective(party, block)
            }
            60..82 => block.push(self.write()),
            82..87 if !self.kernel.pointers.is_empty() => block.push(self.use_pointer()),
            87..89
                if self
                    .kernel
                    .arrays
                    .iter()
                    .any(|array| array.declaration == Declaration::Member) =>
            {
                block.push(Statement::new(Action::CopyStruct { restore: self.chance(50) }, []));
            }
            89 if self.chance(60) => block.push(self.repeated_math()),
            90 if self.chance(20) => block.extend(self.long_block()),
            _ if self.features.aliases && self.chance(40) => {
                self.flow.budget = self.flow.budget.saturating_sub(1);
                block.push(self.interleaved_accesses());
            }
            _ if self.draws_partial_operation(Shape::Varying) => {
                block.push(self.partial_statement())
            }
            _ => block.push(self.assignment()),
        }
    }

    fn assignment(&mut self) -> Statement {
        let (mut variable, mut shape) = super::pick(self.random, &self.data);
        if shape == Shape::Uniform && self.flow.is_divergent && self.flow.synchronizes {
            (variable, shape) = self.data[1];
        }
        let ty = self.kernel.variables[variable];
        let lane = (ty.lanes > 1 && self.chance(25)).then(|| self.random.usize(..ty.lanes));
        let shape = if self.chance(15) { Shape::Uniform } else { shape };
        let depth = self.random.usize(..3);
        let mut value =
            self.value(if lane.is_some() { ty.scalar.into() } else { ty }, shape, depth);
        if lane.is_none() && self.chance(65) {
            value = wrapping(
                self.variable(variable),
                self.pick(&[Arithmetic::Add, Arithmetic::Subtract]),
                value,
            );
        }
        Statement::new(Action::Assign(variable, lane), [value])
    }

    pub fn write(&mut self) -> Statement {
        let prefers_local = self.chance(40)
            && self
                .usages
                .iter()
                .zip(&self.kernel.arrays)
                .any(|(&usage, array)| array.space == Space::Local && usage != Usage::Shared);
        let array = self.pick_array(|array, usage| {
            usage != Usage::Shared && (!prefers_local || array.space == Space::Local)
        });
        self.write_to(array.expect("every kernel has an output"))
    }

    fn write_to(&mut self, array: usize) -> Statement {
        let Array { scalar, length, .. } = self.kernel.arrays[array];
        let shape = if self.chance(15) { Shape::Uniform } else { Shape::Varying };
        if let Usage::Atomic(atomic) = self.usages[array] {
            let index_shape = self.pick(&[Shape::Uniform, Shape::Varying]);
            let stride = if atomic == Atomic::Ticket { 2 } else { 1 };
            let Guarded { guard, index } = self.index_below((length / stride).max(1), index_shape);
            let operands = [index * stride, self.value(scalar.into(), shape, 1)];
            return when(guard, Statement::new(Action::Atomic(atomic, array), operands));
        }
        let lanes =
            Some(self.lanes()).filter(|&lanes| self.takes_vectors(array, lanes)).unwrap_or(1);
        let Guarded { guard, index } = self.index(array, lanes, Shape::Varying);
        let (ty, depth) = (Type { scalar, lanes }, self.random.usize(..3));
        let (base, access) = (Base::Array(array), self.access(array, lanes));
        let mut value = self.value(ty, shape, depth);
        if self.chance(50) {
            value = wrapping(
                Expression::new(ty, Operation::Load(base, access), [index.clone()]),
                Arithmetic::Add,
                value,
            );
        }
        when(guard, Statement::new(Action::Store(base, access), [index, value]))
    }

    fn use_pointer(&mut self) -> Statement {
        let pointer = self.random.usize(..self.kernel.pointers.len());
        let Pointer { target, generic } = self.kernel.pointers[pointer];
        let Array { space, scalar, .. } = self.kernel.arrays[target];
        if self.chance(40) {
            let shape = self.pick(&[Shape::Uniform, Shape::Uniform, Shape::Varying]);
            return match space {
                Space::Private => {
                    let operands =
                        [Expression::constant(Scalar::Int, 0), self.value(scalar.into(), shape, 1)];
                    Statement::new(
                        Action::Store(Base::Pointer(pointer), Access::Function),
                        operands,
                    )
                }
                _ => Statement::new(
                    Action::Point(pointer, Base::Pointer(pointer)),
                    [self.small(shape)],
                ),
            };
        }
        let reachable = |array: &Array, _| {
            array.scalar == scalar
                && (array.space == space || (generic && array.space != Space::Constant))
        };
        let array = self.pick_array(reachable).unwrap_or(target);
        let Guarded { guard, index } = self.index(array, 1, Shape::Varying);
        when(guard, Statement::new(Action::Point(pointer, Base::Array(array)), [index]))
    }

    fn branch(&mut self, shape: Shape) -> Statement {
        let condition = self.condition(shape, 1);
        let usages = self.usages.clone();
        let taken = self.block(shape, 3);
        self.usages[..usages.len()].copy_from_slice(&usages);
        let other = if self.chance(40) { self.block(shape, 2) } else { Vec::new() };
        Statement::new(Action::If, [condition]).with_blocks([taken, other])
    }

    fn switch(&mut self, shape: Shape) -> Statement {
        let selector = self.small(shape).to(Scalar::Int);
        let mut labels: Vec<_> = (0..5).map(Some).chain([None]).collect();
        self.random.shuffle(&mut labels);
        labels.truncate(self.random.usize(2..6));
        let mut blocks = Vec::new();
        for _ in &labels {
            let mut block = self.block(shape, 1);
            if self.chance(70) {
                block.push(Statement::new(Action::Break, []));
            }
            blocks.push(block);
        }
        Statement::new(Action::Switch(labels), [selector]).with_blocks(blocks)
    }

    fn repetition(&mut self, shape: Shape) -> Statement {
        let scalar = if self.chance(10) {
            self.pick(&[Scalar::Uchar, Scalar::Short])
        } else {
            self.index_type()
        };
        let counter = self.new_variable(scalar);
        let count = self.variable(counter);
        let constant = |value| Expression::constant(scalar, value);
        let mut tests_first = true;
        let (first, mut condition, next) = match self.random.u8(..10) {
            0 => (
                constant(1 << self.random.u8(1..6)),
                count.clone().compare(Greater, 0),
                count.clone() >> 1,
            ),
            1 => {
                (constant(1), count.clone().compare(Less, self.small(shape) * 4), count.clone() * 2)
            }
            2 => (self.small(shape), count.clone().compare(Greater, 0), count.clone() - 1),
            3 | 4 if shape == Shape::Varying && scalar.bytes() > 1 => {
                let stride = self.pick(&[self.kernel.range.items(), self.group_items().max(16)]);
                let end = self.random.usize(..3 * stride);
                (
                    self.id(),
                    count.clone().compare(Less, self.size(end)),
                    count.clone() + self.size(stride),
                )
            }
            _ => {
                tests_first = self.chance(75);
                let first = if self.chance(75) { constant(0) } else { self.small(shape) };
                let end = self.small(shape) + self.random.usize(..4);
                (first, count.clone().compare(Less, end), count.clone() + self.pick(&[1, 1, 1, 2]))
            }
        };
        if self.chance(15) {
            condition = condition.and(self.condition(shape, 0));
        }
        // A loop with uniform bounds may still be left by single work-items.
        let is_free = shape == Shape::Varying
            || self.flow.is_divergent
            || !self.flow.synchronizes
            || self.chance(25);
        let inner = if is_free { Shape::Varying } else { Shape::Uniform };
        let place = self.small.len();
        self.small.push((count, shape));
        self.flow.loops.push((counter, is_free));
        let usages = self.usages.clone();
        let mut body = self.block(inner, 4);
        self.flow.loops.pop();
        if self.usages != usages {
            body.push(Statement::new(Action::Barrier { orders_global: false }, []));
            self.usages = usages;
        }
        self.small[place].1 = inner;
        Statement::new(Action::Loop { counter, tests_first }, [first.to(scalar), condition, next])
            .with_blocks([body])
    }

    fn jump(&mut self, shape: Shape) -> Option<Statement> {
        let is_together = !self.flow.is_divergent && self.flow.synchronizes;
        let shape = if is_together { Shape::Uniform } else { shape };
        let may_leave_loop =
            self.flow.loops.last().is_some_and(|&(_, is_free)| is_free || is_together);
        let action = match self.random.u8(..10) {
            0..=3 if may_leave_loop => Action::Break,
            4 | 5 if may_leave_loop => Action::Continue,
            6 if is_together || !self.flow.synchronizes => Action::Return,
            6 => return None,
            _ => {
                self.flow.labels += 1;
                self.flow.open_labels.push((self.flow.labels, self.loop_counters()));
                Action::Goto(self.flow.labels)
            }
        };
        let mut block = if self.chance(40) { vec![self.assignment()] } else { Vec::new() };
        block.push(Statement::new(action, []));
        Some(Statement::when(self.condition(shape, 0), block))
    }

    /// After a barrier, each local array may be used in a new way.
    fn barrier(&mut self, block: &mut Block) {
        block.push(Statement::new(Action::Barrier { orders_global: self.chance(30) }, []));
        for array in 0..self.usages.len() {
            let Array { space: Space::Local, scalar, length, .. } = self.kernel.arrays[array]
            else {
                continue;
            };
            self.usages[array] = match self.random.u8(..10) {
                0..=2 if scalar == Scalar::Uint => self.atomic_usage().1,
                0..=4 => self.owned(length / self.group_items()),
                _ => Usage::Shared,
            };
        }
    }

    /// Passes values between work-items.
    fn exchange(&mut self, block: &mut Block) {
        self.barrier(block);
        let array = self.pick_array(|array, _| array.space == Space::Local).expect("a local array");
        let Array { scalar, length, .. } = self.kernel.arrays[array];
        if !matches!(self.usages[array], Usage::Atomic(_)) {
            self.usages[array] = self.owned(length / self.group_items());
        }
        match self.random.u8(..10) {
            0 => return,
            1 | 2 => {
                block.push(self.reduction(array));
            }
            3 => {
                let (chosen, cell) =
                    (self.random.usize(..self.group_items()), self.random.usize(..length));
                let write = store(
                    array,
                    Expression::constant(Scalar::Int, cell as i128),
                    self.value(scalar.into(), Shape::Varying, 0),
                );
                block.push(when(Some(self.local_id().compare(Equal, chosen)), write));
            }
            4..=6 if matches!(self.usages[array], Usage::Owned { .. }) => {
                block.push(self.apparent_lock_step(array));
            }
            _ => block.push(self.write_to(array)),
        }
        self.barrier(block);
        self.usages[array] = Usage::Shared;
        let Guarded { guard, index } = self.index(array, 1, Shape::Varying);
        block.push(when(guard, self.receive(load(scalar, array, index))));
    }

    /// A tree of sums, in which fewer work-items take part at each level.
    fn reduction(&mut self, array: usize) -> Statement {
        let Array { scalar, length, .. } = self.kernel.arrays[array];
        let id = self.local_id();
        let counter = self.new_variable(id.ty);
        let step = self.variable(counter);
        let (head, guard, index) = match self.chance(60) {
            true => {
                let first = self.size((length + 1).next_power_of_two() / 4).to(id.ty.scalar);
                (
                    [first, step.clone().compare(Greater, 0), step.clone() >> 1],
                    id.clone().compare(Less, step.clone()),
                    id,
                )
            }
            false => {
                let index = id.clone() * 2 * step.clone();
                let head = [
                    Expression::constant(id.ty, 1),
                    step.clone().compare(Less, self.size(length)),
                    step.clone() * 2,
                ];
                (head, (index.clone() + step.clone()).compare(Less, length), index)
            }
        };
        let sum = wrapping(
            load(scalar, array, index.clone()),
            Arithmetic::Add,
            load(scalar, array, index.clone() + step),
        );
        let body = vec![
            when(Some(guard), store(array, index, sum)),
            Statement::new(Action::Barrier { orders_global: false }, []),
        ];
        Statement::new(Action::Loop { counter, tests_first: true }, head).with_blocks([body])
    }

    fn collective(&mut self, party: Party, block: &mut Block) {
        use Collective::*;
        let collective = self.pick(&[
            Sum,
            Sum,
            Min,
            Max,
            InclusiveSum,
            ExclusiveSum,
            InclusiveMax,
            Any,
            All,
            Broadcast,
            Shuffle,
        ]);
        let collective =
            if (party, collective) == (Party::Group, Shuffle) { Broadcast } else { collective };
        let scalar = match collective {
            Sum | InclusiveSum | ExclusiveSum => self.pick(&[Scalar::Uint, Scalar::Ulong]),
            _ => self.pick(&[Scalar::Int, Scalar::Uint, Scalar::Long]),
        };
        let size = Expression::query(
            if party == Party::Group { Query::LocalSize } else { Query::SubGroupSize },
            0,
        );
        let mut operands = match collective {
            Any | All => vec![self.condition(Shape::Varying, 0)],
            _ => vec![self.value(scalar.into(), Shape::Varying, 1)],
        };
        match collective {
            Broadcast => operands.push(self.small(Shape::Uniform).to(size.ty.scalar) % size),
            Shuffle => {
                operands.push((self.id() + self.small(Shape::Varying)).to(Scalar::Uint) % size)
            }
            _ => {}
        }
        let result = self.new_variable(scalar);
        let mut statement = Statement::new(Action::Collective(party, collective, result), operands);
        if party == Party::SubGroup && self.chance(25) {
            let some = (Expression::query(Query::SubGroupId, 0) & 1)
                .compare(Equal, self.random.usize(..2));
            statement = when(Some(some), statement);
        }
        block.push(statement);
        let is_uniform =
            party == Party::Group && matches!(collective, Sum | Min | Max | Any | All | Broadcast);
        self.data.push((result, if is_uniform { Shape::Uniform } else { Shape::Varying }));
    }
}
