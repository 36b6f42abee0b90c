//! Makes a failing kernel smaller, one edit at a time, for as long as it keeps failing.

use super::tree::{Expression, Kernel, Operation, Statement};
use crate::job::Range;

/// `fails` must refuse a kernel that is not valid.
pub fn shrink(kernel: Kernel, fails: impl FnMut(&Kernel) -> bool) -> Kernel {
    let mut shrinker = Shrinker { kernel, fails, edits: 0 };
    loop {
        let before = shrinker.edits;
        shrinker.edit_statements(|_| vec![Vec::new()]);
        shrinker.edit_statements(|statement| statement.blocks.clone());
        shrinker.reduce_range();
        // Expressions are many, so they wait until the statements are few.
        if shrinker.edits == before {
            shrinker.edit_statements(with_simpler_operands);
        }
        if shrinker.edits == before {
            return shrinker.kernel;
        }
    }
}

struct Shrinker<F> {
    kernel: Kernel,
    fails: F,
    edits: usize,
}

impl<F: FnMut(&Kernel) -> bool> Shrinker<F> {
    fn attempt(&mut self, edit: impl FnOnce(&mut Kernel)) -> bool {
        let mut candidate = self.kernel.clone();
        edit(&mut candidate);
        let keep = (self.fails)(&candidate);
        if keep {
            self.kernel = candidate;
            self.edits += 1;
        }
        keep
    }

    fn edit_statements(&mut self, replacements: impl Fn(&Statement) -> Vec<Vec<Statement>>) {
        let mut number = 0;
        while let Some(statement) = self.kernel.statements().get(number) {
            let mut replacements = replacements(statement).into_iter();
            if !replacements.any(|new| self.attempt(|kernel| kernel.replace(number, new))) {
                number += 1;
            }
        }
    }

    fn reduce_range(&mut self) {
        while smaller_ranges(&self.kernel.range)
            .into_iter()
            .any(|range| self.attempt(|kernel| kernel.range = range))
        {}
    }
}

fn smaller_ranges(range: &Range) -> Vec<Range> {
    let mut ranges = vec![Range { offset: Vec::new(), ..range.clone() }];
    for (dimension, &size) in range.global.iter().enumerate() {
        for smaller in [range.local_size(dimension), size / 2].into_iter().filter(|&s| s < size) {
            let mut range = range.clone();
            range.global[dimension] = smaller.max(1);
            if let Some(local) = range.local.get_mut(dimension) {
                *local = smaller.clamp(1, *local);
            }
            ranges.push(range);
        }
    }
    ranges.retain(|smaller| smaller != range);
    ranges
}

fn with_simpler_operands(statement: &Statement) -> Vec<Vec<Statement>> {
    let lists = with_one_simpler(&statement.operands);
    lists.into_iter().map(|operands| vec![Statement { operands, ..statement.clone() }]).collect()
}

fn with_one_simpler(expressions: &[Expression]) -> Vec<Vec<Expression>> {
    let mut lists = Vec::new();
    for (index, expression) in expressions.iter().enumerate() {
        for replacement in simpler(expression) {
            lists.push([&expressions[..index], &[replacement], &expressions[index + 1..]].concat());
        }
    }
    lists
}

/// The boldest come first.
fn simpler(expression: &Expression) -> Vec<Expression> {
    if matches!(expression.operation, Operation::Constant(_)) {
        return Vec::new();
    }
    let ty = expression.ty;
    let mut all = vec![Expression::constant(ty, 1)];
    for operand in expression.operands.iter().filter(|operand| operand.ty.lanes == ty.lanes) {
        if operand.ty == ty || expression.operands.len() > 1 {
            all.push(operand.clone().to(ty.scalar));
        }
    }
    let deeper = with_one_simpler(&expression.operands).into_iter();
    all.extend(deeper.map(|operands| Expression::new(ty, expression.operation.clone(), operands)));
    all
}
