//! Tests a whole packet against a condition on ids with a few scalar instructions, by looking at
//! the first and the last lane of each row.

use super::arithmetic;
use super::values::Values;
use crate::ir::*;
use crate::llvm::{IntPredicate, Opcode, Val};

const DEEPEST: u32 = 8;

/// A test that holds only if `condition` is `wanted` in every lane, and nearly always then.
pub fn holds_everywhere(values: &Values, condition: Value, wanted: bool) -> Option<Val> {
    let rows = values.plan.rows(condition);
    let tests = (0..rows).map(|row| holds_in_row(values, condition, wanted, row, DEEPEST));
    let tests: Vec<Val> = tests.collect::<Option<_>>()?;
    tests.into_iter().reduce(|one, other| values.b.binary(Opcode::LLVMAnd, one, other))
}

fn holds_in_row(
    values: &Values,
    condition: Value,
    wanted: bool,
    row: u32,
    depth: u32,
) -> Option<Val> {
    let (b, inst) = (values.b, &values.plan.function[condition]);
    if values.plan.shapes[condition].known().is_some() {
        let holds = values.scalar(condition, row);
        return Some(if wanted { holds } else { b.not(holds) });
    }
    let constant = |index: usize| values.plan.function.constant(inst.args[index]);
    let (is_and, other) = match inst.op {
        Op::Compare(compare) => {
            let outcomes = if wanted { compare.outcomes } else { compare.outcomes ^ 7 };
            return compare_row(values, Compare { outcomes, ..compare }, &inst.args, row);
        }
        Op::Binary { op: Binary::And, .. } => (true, 1),
        Op::Binary { op: Binary::Or, .. } => (false, 1),
        Op::Select if constant(2) == Some(0) => (true, 1),
        Op::Select if constant(1) == Some(1) => (false, 2),
        _ => return None,
    };
    let side =
        |index: usize| holds_in_row(values, inst.args[index], wanted, row, depth.checked_sub(1)?);
    let opcode = if is_and == wanted { Opcode::LLVMAnd } else { Opcode::LLVMOr };
    Some(b.binary(opcode, side(0)?, side(other)?))
}

fn compare_row(values: &Values, compare: Compare, args: &[Value], row: u32) -> Option<Val> {
    let b = values.b;
    let (compare, moving, fixed) =
        match (values.plan.shapes[args[0]].known()?, values.plan.shapes[args[1]].known()?) {
            (_, 0) => (compare, args[0], args[1]),
            (0, _) => (compare.mirrored(), args[1], args[0]),
            _ => return None,
        };
    let (ty, stride) = (values.plan.function[moving].ty, values.plan.shapes[moving].known()?);
    if !matches!(ty, I32 | I64) || stride.unsigned_abs() > 1 << 16 {
        return None;
    }
    let mut ends =
        [0, values.plan.packet.columns() - 1].map(|column| values.scalar_at(moving, row, column));
    if stride < 0 {
        ends.reverse();
    }
    let ([low, high], fixed) = (ends, values.scalar(fixed, row));
    let nearest = match compare.outcomes & !Compare::EQUAL {
        0 => return Some(b.int(1).zero()),
        Compare::LESS => high,
        Compare::GREATER => low,
        _ => {
            let reach = stride.unsigned_abs() * u64::from(values.plan.packet.columns() - 1);
            return Some(b.compare_with(
                IntPredicate::LLVMIntUGT,
                b.binary(Opcode::LLVMSub, fixed, low),
                reach,
            ));
        }
    };
    let in_order =
        arithmetic::compare(b, Compare { outcomes: Compare::LESS, ..compare }, low, high);
    Some(b.binary(Opcode::LLVMAnd, in_order, arithmetic::compare(b, compare, nearest, fixed)))
}
