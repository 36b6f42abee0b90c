//! Checks shapes against the function that they describe.
//!
//! - A branch on a value that is not uniform diverges, and the parameters of a join have no known
//!   stride.
//! - Each edge passes values that have at least the shapes of its target's parameters.
//! - Integer arithmetic with a known stride really has it. This is tried on first lanes near the
//!   places where numbers wrap, with an evaluator that shares nothing with the rules.

use super::{Shape, Shapes};
use crate::Failure;
use crate::analysis::Packet;
use crate::ir::graph::Graph;
use crate::ir::text::Printer;
use crate::ir::*;

/// First lanes to try: around zero, and below the limits of 8, 16 and 32 bits.
const SAMPLES: [i64; 10] = [0, 1, -1, -3, 0x7e, 0xfd, 0x7ffe, 0xfffd, 0x7fff_fffe, 0xffff_fffd];

impl Shapes {
    /// Checks the shapes that `function` has in `packet`.
    pub fn verify(
        &self,
        function: &Function,
        graph: &Graph,
        packet: Packet,
    ) -> Result<(), Failure> {
        let fault = |value: Value, fault: &str| {
            let inst = Printer::new(function).instruction(value);
            Err(Failure(format!("in {}, `{inst}`: {fault}", function.name)))
        };
        for &block in graph.order.iter().filter(|_| packet.lanes() > 1) {
            let data = &function.blocks[block];
            if let Some(condition) = data.terminator.condition()
                && self[condition].is_uniform() == self.control[block].diverges
            {
                return fault(condition, "its branch diverges only if it is not uniform");
            }
            for (index, &param) in data.params.iter().enumerate() {
                let fits = |source: Value| implies(self[source], self[param]);
                if (self.control[block].is_join && self[param].known().is_some())
                    || !function.incoming(graph, block, index).all(fits)
                {
                    return fault(param, "its shape does not hold on every edge");
                }
            }
            let mut values = data.body.iter();
            if let Some(&value) = values.find(|&&value| !self.holds(function, value, packet)) {
                return fault(value, "its lanes do not have the stride that was found");
            }
        }
        Ok(())
    }

    /// Whether the known stride of `value`, if it has one, holds on all the samples.
    fn holds(&self, function: &Function, value: Value, packet: Packet) -> bool {
        let (inst, shape) = (&function[value], self[value]);
        let Some(stride) = shape.known().filter(|_| inst.op.is_arithmetic()) else { return true };
        if inst.args.iter().any(|&arg| {
            self[arg].known().is_none() || (self[arg].rows_differ && !shape.rows_differ)
        }) {
            return false;
        }
        let lane = |sample: usize, column: u32| {
            let operand = |index: usize| {
                let arg = inst.args[index];
                let aligned = SAMPLES[(sample * (1 + 2 * index)) % SAMPLES.len()]
                    & (-1i64).unbounded_shl(self[arg].zeros);
                let step = self[arg].known()?.wrapping_mul(column.into());
                Some(
                    function
                        .number(arg)
                        .unwrap_or(function[arg].ty.wrap(aligned.wrapping_add(step))),
                )
            };
            evaluate(function, inst, operand).map(|result| inst.ty.wrap(result))
        };
        (0..SAMPLES.len()).filter_map(|sample| Some((sample, lane(sample, 0)?))).all(
            |(sample, first)| {
                let expected = |column: u32| {
                    inst.ty.wrap(first.wrapping_add(stride.wrapping_mul(column.into())))
                };
                first.trailing_zeros() >= shape.zeros.min(64)
                    && [1, packet.columns() - 1]
                        .into_iter()
                        .all(|column| lane(sample, column) == Some(expected(column)))
            },
        )
    }
}

/// Whether a value of shape `narrow` also has the shape `wide`.
fn implies(narrow: Shape, wide: Shape) -> bool {
    (wide.rows_differ || !narrow.rows_differ)
        && wide.known().is_none_or(|_| narrow.stride == wide.stride && narrow.zeros >= wide.zeros)
}

/// The result of integer arithmetic on sign-extended operands. None for what is not tried.
fn evaluate(
    function: &Function,
    inst: &Inst,
    operand: impl Fn(usize) -> Option<i64>,
) -> Option<i64> {
    let bits = function[*inst.args.first()?].ty.bits();
    let left = operand(0).filter(|_| bits <= 64 && inst.ty.bits() <= 64)?;
    let unsigned = |number: i64| number as u64 & u64::MAX >> (64 - bits);
    let op = match inst.op {
        Op::Cast(Cast::Trunc | Cast::SExt | Cast::Bits) => return Some(left),
        Op::Cast(Cast::ZExt) => return Some(unsigned(left) as i64),
        Op::Binary { op, .. } => op,
        _ => return None,
    };
    let right = operand(1)?;
    let amount = unsigned(right) % u64::from(bits);
    Some(match op {
        Binary::Add => left.wrapping_add(right),
        Binary::Sub => left.wrapping_sub(right),
        Binary::Mul => left.wrapping_mul(right),
        Binary::Shl => left << amount,
        Binary::LShr => (unsigned(left) >> amount) as i64,
        Binary::AShr => left >> amount,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        _ => return None,
    })
}
