//! Turns nested statements into a list with jumps, so that a work-item can stop anywhere.

use super::{Invalid, Undefined};
use crate::random::tree::{Action, Expression, Kernel, Statement};

pub struct Step<'a> {
    pub statement: &'a Statement,
    pub number: usize,
    /// The counters of the loops around it.
    pub loops: Vec<usize>,
    pub task: Task<'a>,
}

/// A target is a mark at first, and in the end a place in the list.
pub enum Task<'a> {
    /// The statement itself, which has no blocks and does not jump.
    Perform,
    StartLoop {
        counter: usize,
        value: &'a Expression,
    },
    NextRound {
        counter: usize,
        value: &'a Expression,
    },
    Jump(usize),
    JumpUnless(&'a Expression, usize),
    JumpIfEqual(&'a Expression, i32, usize),
}

#[derive(Default)]
struct Flattener<'a> {
    steps: Vec<Step<'a>>,
    statements: usize,
    marks: Vec<Option<usize>>,
    labels: std::collections::HashMap<usize, usize>,
    loops: Vec<usize>,
}

/// The marks that `break`, `continue` and `return` go to.
#[derive(Clone, Copy)]
struct Exits {
    on_break: usize,
    on_continue: usize,
    on_return: usize,
}

pub fn flatten(kernel: &Kernel) -> Result<Vec<Step<'_>>, Invalid> {
    let mut flattener = Flattener::default();
    let [nowhere, end] = flattener.new_marks();
    flattener
        .block(&kernel.body, Exits { on_break: nowhere, on_continue: nowhere, on_return: end });
    flattener.place(end);
    for step in &mut flattener.steps {
        if let Task::Jump(target) | Task::JumpUnless(_, target) | Task::JumpIfEqual(.., target) =
            &mut step.task
        {
            *target = flattener.marks[*target]
                .ok_or(Invalid::At(step.number, Undefined::NoJumpTarget))?;
        }
    }
    Ok(flattener.steps)
}

impl<'a> Flattener<'a> {
    fn new_marks<const N: usize>(&mut self) -> [usize; N] {
        std::array::from_fn(|_| {
            self.marks.push(None);
            self.marks.len() - 1
        })
    }

    fn label(&mut self, label: usize) -> usize {
        let [unused] = self.new_marks();
        *self.labels.entry(label).or_insert(unused)
    }

    fn place(&mut self, mark: usize) {
        self.marks[mark] = Some(self.steps.len());
    }

    fn block(&mut self, block: &'a [Statement], exits: Exits) {
        block.iter().for_each(|statement| self.statement(statement, exits));
    }

    fn statement(&mut self, statement: &'a Statement, exits: Exits) {
        let number = self.statements;
        self.statements += 1;
        let add = |this: &mut Self, task| {
            this.steps.push(Step { statement, number, loops: this.loops.clone(), task });
        };
        let Statement { action, operands, blocks } = statement;
        match *action {
            Action::If => {
                let [otherwise, end] = self.new_marks();
                add(self, Task::JumpUnless(&operands[0], otherwise));
                self.block(&blocks[0], exits);
                add(self, Task::Jump(end));
                self.place(otherwise);
                self.block(&blocks[1], exits);
                self.place(end);
            }
            Action::Loop { counter, tests_first } => {
                let [test, body, next, end] = self.new_marks();
                add(self, Task::StartLoop { counter, value: &operands[0] });
                add(self, Task::Jump(if tests_first { test } else { body }));
                self.place(body);
                self.loops.push(counter);
                self.block(&blocks[0], Exits { on_break: end, on_continue: next, ..exits });
                self.loops.pop();
                self.place(next);
                add(self, Task::NextRound { counter, value: &operands[2] });
                self.place(test);
                add(self, Task::JumpUnless(&operands[1], end));
                add(self, Task::Jump(body));
                self.place(end);
            }
            Action::Switch(ref labels) => {
                let [end] = self.new_marks();
                let starts: Vec<_> = labels.iter().map(|_| self.new_marks::<1>()[0]).collect();
                let mut default = end;
                for (label, &start) in labels.iter().zip(&starts) {
                    match label {
                        Some(value) => add(self, Task::JumpIfEqual(&operands[0], *value, start)),
                        None => default = start,
                    }
                }
                add(self, Task::Jump(default));
                for (block, start) in blocks.iter().zip(starts) {
                    self.place(start);
                    self.block(block, Exits { on_break: end, ..exits });
                }
                self.place(end);
            }
            Action::Break => add(self, Task::Jump(exits.on_break)),
            Action::Continue => add(self, Task::Jump(exits.on_continue)),
            Action::Return => add(self, Task::Jump(exits.on_return)),
            Action::Goto(label) => {
                let mark = self.label(label);
                add(self, Task::Jump(mark));
            }
            Action::Label(label) => {
                let mark = self.label(label);
                self.place(mark);
            }
            _ => add(self, Task::Perform),
        }
    }
}
