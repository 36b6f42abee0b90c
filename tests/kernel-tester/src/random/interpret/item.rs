//! One work-item: its ids, its private state, and the statements that it performs alone.

use super::evaluate;
use super::flatten::{Step, Task};
use super::memory::{Memory, Touch};
use super::{Invalid, Undefined};
use crate::number::Number;
use crate::random::tree::*;

/// The most rounds of all its loops together.
const ROUND_LIMIT: usize = 600;

pub struct Item<'a> {
    kernel: &'a Kernel,
    group: [usize; 3],
    group_size: [usize; 3],
    local: [usize; 3],
    pub position: usize,
    /// For each loop, by its counter, the rounds since it was entered.
    pub rounds: Vec<usize>,
    total_rounds: usize,
    variables: Vec<Vec<Number>>,
    /// Empty for arrays that are not private.
    arrays: Vec<Vec<Number>>,
    spare_arrays: Vec<Vec<Number>>,
    /// An array and an offset.
    pointers: Vec<(usize, i128)>,
}

impl<'a> Item<'a> {
    pub fn new(
        kernel: &'a Kernel,
        group: [usize; 3],
        group_size: [usize; 3],
        local: [usize; 3],
    ) -> Self {
        let contents = |array: &Array| match array.space {
            Space::Private => (0..array.length).map(|index| array.initial(index)).collect(),
            _ => Vec::new(),
        };
        let arrays: Vec<_> = kernel.arrays.iter().map(contents).collect();
        Self {
            kernel,
            group,
            group_size,
            local,
            position: 0,
            rounds: vec![0; kernel.variables.len()],
            total_rounds: 0,
            variables: kernel
                .variables
                .iter()
                .map(|ty| vec![ty.scalar.with_bits(0); ty.lanes])
                .collect(),
            spare_arrays: arrays.clone(),
            arrays,
            pointers: kernel.pointers.iter().map(|p| (p.target, 0)).collect(),
        }
    }

    /// Runs to the end, or to a step that must be taken together with other work-items.
    pub fn advance(&mut self, steps: &[Step], memory: &mut Memory) -> Result<(), Invalid> {
        while let Some(step) = steps.get(self.position) {
            if matches!(step.statement.action, Action::Barrier { .. } | Action::Collective(..)) {
                break;
            }
            let jump = self.take(step, memory).map_err(|why| Invalid::At(step.number, why))?;
            self.position = jump.unwrap_or(self.position + 1);
        }
        Ok(())
    }

    fn take(&mut self, step: &Step, memory: &mut Memory) -> Result<Option<usize>, Undefined> {
        match step.task {
            Task::Jump(target) => return Ok(Some(target)),
            Task::JumpUnless(condition, target) => {
                return Ok((!self.lane(condition, 0, memory)?.is_true()).then_some(target));
            }
            Task::JumpIfEqual(selector, label, target) => {
                return Ok(
                    (self.lane(selector, 0, memory)?.integer() == label.into()).then_some(target)
                );
            }
            Task::StartLoop { counter, value } => {
                self.variables[counter][0] = self.lane(value, 0, memory)?;
                self.rounds[counter] = 0;
            }
            Task::NextRound { counter, value } => {
                self.variables[counter][0] = self.lane(value, 0, memory)?;
                self.rounds[counter] += 1;
                self.total_rounds += 1;
                if self.total_rounds > ROUND_LIMIT {
                    return Err(Undefined::TooLong);
                }
            }
            Task::Perform => self.perform(step.statement, memory)?,
        }
        Ok(None)
    }

    fn perform(&mut self, statement: &Statement, memory: &mut Memory) -> Result<(), Undefined> {
        let operands = statement.operands.iter().map(|operand| self.lanes(operand, memory));
        let operands: Vec<_> = operands.collect::<Result<_, _>>()?;
        match statement.action {
            Action::Assign(variable, Some(lane)) => self.assign(variable, lane, operands[0][0]),
            Action::Assign(variable, None) => self.variables[variable].clone_from(&operands[0]),
            Action::AssignElement(variable) => {
                let lane = element_index(operands[0][0], self.kernel.variables[variable])?;
                self.assign(variable, lane, operands[1][0]);
            }
            Action::Store(base, _) => {
                let first = operands[0][0].integer() * operands[1].len() as i128;
                for (index, &value) in (first..).zip(&operands[1]) {
                    self.update(base, index, Touch::Write, memory, |_| Some(value))?;
                }
            }
            Action::Point(pointer, base) => {
                let (array, offset) = self.resolve(base, operands[0][0].integer())?;
                memory.reach(array, offset)?;
                self.pointers[pointer] = (array, offset);
            }
            Action::Atomic(atomic, array) => {
                let (index, operand) = (operands[0][0].integer(), operands[1][0].integer());
                self.atomic(atomic, array, index, operand, memory)?;
            }
            Action::CopyStruct { restore } => {
                let arrays = self.arrays.iter_mut().zip(&mut self.spare_arrays);
                for ((array, spare), declared) in arrays.zip(&self.kernel.arrays) {
                    match declared.declaration {
                        Declaration::Member if restore => array.clone_from(spare),
                        Declaration::Member => spare.clone_from(array),
                        _ => {}
                    }
                }
            }
            _ => unreachable!("other statements jump or wait"),
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        atomic: Atomic,
        array: usize,
        index: i128,
        operand: i128,
        memory: &mut Memory,
    ) -> Result<(), Undefined> {
        let scalar = self.kernel.arrays[array].scalar;
        let old = self.update(Base::Array(array), index, Touch::Atomic(atomic), memory, |old| {
            let old = old?.integer();
            Some(scalar.cast(Number::Integer(match atomic {
                Atomic::Add => old + operand,
                Atomic::Subtract => old - operand,
                Atomic::Min => old.min(operand),
                Atomic::Max => old.max(operand),
                Atomic::And => old & operand,
                Atomic::Or => old | operand,
                Atomic::Xor => old ^ operand,
                Atomic::Ticket => old + 1,
            })))
        })?;
        match (atomic, old) {
            (_, None) => Err(Undefined::Uninitialized),
            (Atomic::Ticket, Some(ticket)) => {
                self.atomic(Atomic::Add, array, index + 1, ticket.integer() + operand, memory)
            }
            _ => Ok(()),
        }
    }

    pub fn assign(&mut self, variable: usize, lane: usize, value: Number) {
        self.variables[variable][lane] = self.kernel.variables[variable].scalar.cast(value);
    }

    fn resolve(&self, base: Base, index: i128) -> Result<(usize, i128), Undefined> {
        match base {
            Base::Array(_) if index < 0 => Err(Undefined::OutOfBounds),
            Base::Array(array) => {
                let (owner, offset) = self.kernel.storage(array);
                Ok((owner, offset as i128 + index))
            }
            Base::Pointer(pointer) => {
                let (array, offset) = self.pointers[pointer];
                Ok((array, offset + index))
            }
        }
    }

    /// Gives the element's old value, if it had one.
    fn update(
        &mut self,
        base: Base,
        index: i128,
        touch: Touch,
        memory: &mut Memory,
        change: impl FnOnce(Option<Number>) -> Option<Number>,
    ) -> Result<Option<Number>, Undefined> {
        let (array, index) = self.resolve(base, index)?;
        let index = memory.reach(array, index + 1)?.checked_sub(1).ok_or(Undefined::OutOfBounds)?;
        if let Some(element) = self.arrays[array].get_mut(index) {
            let new = change(Some(*element)).unwrap_or(*element);
            return Ok(Some(std::mem::replace(element, new)));
        }
        let element = memory.touch(array, index, touch, self.query(Query::LocalLinearId, 0))?;
        Ok(std::mem::replace(element, change(*element)))
    }

    fn query(&self, query: Query, dimension: usize) -> usize {
        let range = &self.kernel.range;
        let relative = |d: usize| self.group[d] * range.local_size(d) + self.local[d];
        let in_group = (0..3).rfold(0, |id, d| id * self.group_size[d] + self.local[d]);
        let lanes = self.kernel.sub_group_size;
        match query {
            Query::GlobalId => relative(dimension) + range.global_offset(dimension),
            Query::GlobalSize => range.global_size(dimension),
            Query::GlobalOffset => range.global_offset(dimension),
            Query::LocalId => self.local[dimension],
            Query::LocalSize => self.group_size[dimension],
            Query::EnqueuedLocalSize => range.local_size(dimension),
            Query::GroupId => self.group[dimension],
            Query::GroupCount => range.group_count(dimension),
            Query::GlobalLinearId => {
                (0..3).rfold(0, |id, d| id * range.global_size(d) + relative(d))
            }
            Query::LocalLinearId => in_group,
            Query::SubGroupId => in_group / lanes,
            Query::SubGroupLocalId => in_group % lanes,
            Query::SubGroupSize => {
                lanes.min(self.group_size.iter().product::<usize>() - in_group / lanes * lanes)
            }
        }
    }

    pub fn scalars(
        &mut self,
        all: &[Expression],
        memory: &mut Memory,
    ) -> Result<Vec<Number>, Undefined> {
        all.iter().map(|expression| self.lane(expression, 0, memory)).collect()
    }

    fn lanes(
        &mut self,
        expression: &Expression,
        memory: &mut Memory,
    ) -> Result<Vec<Number>, Undefined> {
        (0..expression.ty.lanes).map(|lane| self.lane(expression, lane, memory)).collect()
    }

    fn lane(
        &mut self,
        expression: &Expression,
        lane: usize,
        memory: &mut Memory,
    ) -> Result<Number, Undefined> {
        let Expression { ty, operation, operands } = expression;
        let mut operand = |index: usize, lane| self.lane(&operands[index], lane, memory);
        Ok(match *operation {
            Operation::Constant(value) => value,
            Operation::Variable(index) => self.variables[index][lane],
            Operation::Parameter(index) => self.kernel.parameters[index].1,
            Operation::Query(query, dimension) => self.query(query, dimension).into(),
            Operation::Load(base, _) => {
                let index = operand(0, 0)?.integer() * ty.lanes as i128 + lane as i128;
                self.update(base, index, Touch::Read, memory, |old| old)?
                    .ok_or(Undefined::Uninitialized)?
            }
            Operation::And => (operand(0, 0)?.is_true() && operand(1, 0)?.is_true()).into(),
            Operation::Or => (operand(0, 0)?.is_true() || operand(1, 0)?.is_true()).into(),
            Operation::Choose if operands[0].ty.lanes == 1 => {
                let chosen = if operand(0, 0)?.is_true() { 1 } else { 2 };
                operand(chosen, lane)?
            }
            Operation::Element => {
                let index = element_index(operand(1, 0)?, operands[0].ty)?;
                self.lanes(&operands[0], memory)?[index]
            }
            Operation::Compose => operand(lane % operands.len(), 0)?,
            // The lanes that are left out are computed too, and must be defined.
            Operation::Swizzle(ref lanes) => self.lanes(&operands[0], memory)?[lanes[lane]],
            _ => {
                let mut values = [Number::Integer(0); 3];
                for (index, value) in values.iter_mut().enumerate().take(operands.len()) {
                    *value = operand(index, lane)?;
                }
                evaluate::operate(expression, values)?
            }
        })
    }
}

fn element_index(index: Number, vector: Type) -> Result<usize, Undefined> {
    let index = usize::try_from(index.integer()).ok();
    index.filter(|&index| index < vector.lanes).ok_or(Undefined::OutOfBounds)
}
