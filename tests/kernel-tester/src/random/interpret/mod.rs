//! The reference: runs a kernel's tree by the rules of OpenCL C, and shares nothing with the driver.
//!
//! Each work-item has its own program counter, and runs alone until it must wait for others.

mod evaluate;
mod flatten;
mod item;
mod memory;

use super::tree::{Action, Collective, Kernel, Party};
use crate::number::Number;
use flatten::Step;
use item::Item;
use memory::Memory;
pub use memory::Results;

#[derive(Debug, PartialEq)]
pub enum Invalid {
    /// The statement with this number does something that has no defined result.
    At(usize, Undefined),
    /// The kernel changes no buffer.
    NoEffect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    NoJumpTarget,
    TooLong,
    Overflow,
    NotANumber,
    OutOfBounds,
    Uninitialized,
    Race,
    /// Only some of a group or sub-group reach a barrier or a collective function.
    Divergence,
}

pub fn run(kernel: &Kernel) -> Result<Results, Invalid> {
    let steps = flatten::flatten(kernel)?;
    let mut memory = Memory::new(kernel);
    for group in points([0, 1, 2].map(|d| kernel.range.group_count(d))) {
        let size = [0, 1, 2].map(|d| {
            let enqueued = kernel.range.local_size(d);
            enqueued.min(kernel.range.global_size(d) - group[d] * enqueued)
        });
        let mut items: Vec<_> =
            points(size).map(|local| Item::new(kernel, group, size, local)).collect();
        memory.start_group();
        run_group(kernel, &steps, &mut items, &mut memory)?;
    }
    let results = memory.results();
    results
        .iter()
        .any(|buffer| buffer.changed.is_some())
        .then_some(results)
        .ok_or(Invalid::NoEffect)
}

fn points([width, height, depth]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..width * height * depth).map(move |n| [n % width, n / width % height, n / width / height])
}

fn run_group(
    kernel: &Kernel,
    steps: &[Step],
    items: &mut [Item],
    memory: &mut Memory,
) -> Result<(), Invalid> {
    let waits_for_sub_group = |item: &Item| {
        let action = steps.get(item.position).map(|step| &step.statement.action);
        matches!(action, Some(Action::Collective(Party::SubGroup, ..)))
    };
    loop {
        for sub_group in items.chunks_mut(kernel.sub_group_size) {
            loop {
                sub_group.iter_mut().try_for_each(|item| item.advance(steps, memory))?;
                match sub_group.iter().find(|item| waits_for_sub_group(item)) {
                    Some(item) => meet(steps, item.position, sub_group, memory)?,
                    None => break,
                }
            }
        }
        match items.iter().find(|item| item.position < steps.len()) {
            Some(item) => meet(steps, item.position, items, memory)?,
            None => return Ok(()),
        }
    }
}

/// Takes the step at `position`, which all of `items` must have reached in the same iteration.
fn meet(
    steps: &[Step],
    position: usize,
    items: &mut [Item],
    memory: &mut Memory,
) -> Result<(), Invalid> {
    let step = &steps[position];
    let at_fault = |undefined| Invalid::At(step.number, undefined);
    let is_here = |item: &Item| {
        let same_round = |counter: &usize| item.rounds[*counter] == items[0].rounds[*counter];
        item.position == position && step.loops.iter().all(same_round)
    };
    if !items.iter().all(is_here) {
        return Err(at_fault(Undefined::Divergence));
    }
    match step.statement.action {
        Action::Barrier { orders_global } => memory.barrier(orders_global),
        Action::Collective(_, collective, variable) => {
            let operands =
                items.iter_mut().map(|item| item.scalars(&step.statement.operands, memory));
            let operands: Vec<_> = operands.collect::<Result<_, _>>().map_err(at_fault)?;
            for (index, item) in items.iter_mut().enumerate() {
                let value = combine(collective, &operands, index).map_err(at_fault)?;
                item.assign(variable, 0, Number::Integer(value));
            }
        }
        _ => unreachable!("a work-item waits only for barriers and collective functions"),
    }
    items.iter_mut().for_each(|item| item.position += 1);
    Ok(())
}

/// What a collective function gives to the work-item `index`, from everyone's operands.
fn combine(
    collective: Collective,
    operands: &[Vec<Number>],
    index: usize,
) -> Result<i128, Undefined> {
    let mut values = operands.iter().map(|operands| operands[0].integer());
    match collective {
        Collective::Sum => Some(values.sum()),
        Collective::Min => values.min(),
        Collective::Max => values.max(),
        Collective::InclusiveSum => Some(values.take(index + 1).sum()),
        Collective::ExclusiveSum => Some(values.take(index).sum()),
        Collective::InclusiveMax => values.take(index + 1).max(),
        Collective::Any => Some(values.any(|value| value != 0).into()),
        Collective::All => Some(values.all(|value| value != 0).into()),
        Collective::Broadcast if operands[index][1] != operands[0][1] => None,
        Collective::Broadcast | Collective::Shuffle => {
            values.nth(operands[index][1].integer() as usize)
        }
    }
    .ok_or(Undefined::OutOfBounds)
}
