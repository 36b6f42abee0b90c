//! Keeps source vectors in memory order where they only pass from loads through element-wise
//! arithmetic to a store. The split form is emitted too, and LLVM drops it if nothing uses it.

use rustc_hash::FxHashMap;

use super::emitter::{Emitter, Held};
use crate::ir::*;
use crate::lanes::accesses::Bundle;
use crate::llvm::Val;

/// Longer computations gain little, and may be needed in split form anyway.
const MOST_STEPS: usize = 40;

/// A load whose bundle was read in memory order.
pub struct Streamed {
    leader: Value,
    element: u32,
    period: u32,
    strips: Held,
}

impl Emitter<'_> {
    /// Strips are noted in order.
    pub fn note_streamed(&mut self, bundle: &Bundle, period: u32, strip: u32, memory: Val) {
        for &(load, element) in bundle.members.iter().filter(|_| period > 1) {
            let fresh = || Streamed { leader: bundle.leader, element, period, strips: Held::new() };
            let streamed = self.streamed.entry(load).or_insert_with(fresh);
            streamed.strips.truncate(strip as usize);
            streamed.strips.push(memory);
        }
    }

    /// A strip of `values`, interleaved, if that needs no shuffling of loaded elements.
    pub fn stream(&self, values: &[Value], strip: u32) -> Option<Val> {
        (values.len() > 1).then(|| self.stream_with(values, strip, &mut FxHashMap::default()))?
    }

    fn stream_with(
        &self,
        values: &[Value],
        strip: u32,
        known: &mut FxHashMap<Vec<Value>, Option<Val>>,
    ) -> Option<Val> {
        if let Some(&found) = known.get(values) {
            return found;
        }
        let (b, count, first) = (self.b, values.len() as u32, &self.function[values[0]]);
        let length = count * self.packet.width;
        if known.len() >= MOST_STEPS
            || values.iter().any(|&value| self.function[value].ty != first.ty)
        {
            return None;
        }
        known.insert(values.to_vec(), None);
        let result = if values.iter().all(|&value| self.shapes[value].known() == Some(0)) {
            let scalars: Held =
                values.iter().map(|&value| self.scalar(value, self.row_of(strip))).collect();
            b.permute(b.vector_of(&scalars), (0..length).map(|at| at % count))
        } else if values.iter().all(|&value| value == values[0]) {
            b.permute(self.vector(values[0], strip), (0..length).map(|at| at / count))
        } else if let Some(source) = self.streamed.get(&values[0]) {
            let in_place = |(element, value): (u32, &Value)| {
                let own = self.streamed.get(value);
                own.is_some_and(|own| {
                    (own.leader, own.element, own.period) == (source.leader, element, count)
                })
            };
            let memory = source.strips[strip as usize % source.strips.len()];
            let ty = self.unit.ty(first.ty).vector(length);
            (0..).zip(values).all(in_place).then(|| b.reinterpret(memory, ty))?
        } else {
            let is_plain = first.op.is_arithmetic()
                && !matches!(first.op, Op::Binary { op, .. } if op.divides() && !first.ty.is_float());
            if !is_plain || values.iter().any(|&value| self.function[value].op != first.op) {
                return None;
            }
            let operand = |index: usize| {
                let operands: Vec<Value> =
                    values.iter().map(|&value| self.function[value].args[index]).collect();
                self.stream_with(&operands, strip, known)
            };
            self.operate(first, &(0..first.args.len()).map(operand).collect::<Option<Held>>()?)
        };
        known.insert(values.to_vec(), Some(result));
        Some(result)
    }
}
