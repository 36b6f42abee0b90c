//! Tests a whole packet against a condition on ids with a few scalar instructions, by looking at
//! the first and the last lane of each row.

use super::emitter::Emitter;
use crate::ir::*;
use crate::llvm::{IntPredicate, Opcode, Val};

const DEEPEST: u32 = 8;

impl Emitter<'_> {
    /// A test that holds only if `condition` is `wanted` in every lane, and nearly always then.
    pub fn holds_everywhere(&self, condition: Value, wanted: bool) -> Option<Val> {
        let rows = if self.shapes[condition].rows_differ { self.packet.rows } else { 1 };
        let tests = (0..rows).map(|row| self.holds_in_row(condition, wanted, row, DEEPEST));
        let tests: Vec<Val> = tests.collect::<Option<_>>()?;
        tests.into_iter().reduce(|one, other| self.b.binary(Opcode::LLVMAnd, one, other))
    }

    fn holds_in_row(&self, condition: Value, wanted: bool, row: u32, depth: u32) -> Option<Val> {
        let (b, inst) = (self.b, &self.function[condition]);
        if self.shapes[condition].known().is_some() {
            let holds = self.scalar(condition, row);
            return Some(if wanted { holds } else { b.not(holds) });
        }
        let constant = |index: usize| self.function.constant(inst.args[index]);
        let (is_and, other) = match inst.op {
            Op::Compare(compare) => {
                let outcomes = if wanted { compare.outcomes } else { compare.outcomes ^ 7 };
                return self.compare_row(Compare { outcomes, ..compare }, &inst.args, row);
            }
            Op::Binary { op: Binary::And, .. } => (true, 1),
            Op::Binary { op: Binary::Or, .. } => (false, 1),
            Op::Select if constant(2) == Some(0) => (true, 1),
            Op::Select if constant(1) == Some(1) => (false, 2),
            _ => return None,
        };
        let side =
            |index: usize| self.holds_in_row(inst.args[index], wanted, row, depth.checked_sub(1)?);
        let opcode = if is_and == wanted { Opcode::LLVMAnd } else { Opcode::LLVMOr };
        Some(b.binary(opcode, side(0)?, side(other)?))
    }

    fn compare_row(&self, compare: Compare, args: &[Value], row: u32) -> Option<Val> {
        let b = self.b;
        let (compare, moving, fixed) =
            match (self.shapes[args[0]].known()?, self.shapes[args[1]].known()?) {
                (_, 0) => (compare, args[0], args[1]),
                (0, _) => (compare.mirrored(), args[1], args[0]),
                _ => return None,
            };
        let (ty, stride) = (self.function[moving].ty, self.shapes[moving].known()?);
        if !matches!(ty, I32 | I64) || stride.unsigned_abs() > 1 << 16 {
            return None;
        }
        let mut ends =
            [0, self.packet.columns() - 1].map(|column| self.scalar_at(moving, row, column));
        if stride < 0 {
            ends.reverse();
        }
        let ([low, high], fixed) = (ends, self.scalar(fixed, row));
        let nearest = match compare.outcomes & !Compare::EQUAL {
            0 => return Some(b.int(1).zero()),
            Compare::LESS => high,
            Compare::GREATER => low,
            _ => {
                let reach = stride.unsigned_abs() * u64::from(self.packet.columns() - 1);
                return Some(b.compare_with(
                    IntPredicate::LLVMIntUGT,
                    b.binary(Opcode::LLVMSub, fixed, low),
                    reach,
                ));
            }
        };
        let in_order = self.compare(Compare { outcomes: Compare::LESS, ..compare }, low, high);
        Some(b.binary(Opcode::LLVMAnd, in_order, self.compare(compare, nearest, fixed)))
    }
}
