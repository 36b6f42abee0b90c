//! The forms in which a packet holds its values.
//!
//! A value with a known stride is one scalar for each row, that of the first lane. Any other is one
//! vector for each strip. A strip of a pack is one long vector in memory order, with the components
//! of its first lane first.

use std::ops::Range;

use cranelift_codegen::entity::SecondaryMap;

use super::arithmetic::llvm_type;
use super::masks::{Masks, Parts};
use super::shuffles::{deinterleave, interleave};
use crate::ir::*;
use crate::llvm::{Builder, Opcode, Ty, Val};
use crate::plan::Plan;
use crate::plan::packs::{Pack, Source};

/// The values of a function as last emitted: a block may be emitted both with and without a mask.
pub struct Values<'a> {
    pub b: &'a Builder<'a>,
    pub plan: &'a Plan<'a>,
    pub masks: Masks<'a>,
    parts: SecondaryMap<Value, Parts>,
    /// The strips of each pack, under its leader.
    packed: SecondaryMap<Value, Parts>,
}

impl<'a> Values<'a> {
    pub fn new(plan: &'a Plan, masks: Masks<'a>) -> Self {
        Self { b: masks.b, plan, masks, parts: SecondaryMap::new(), packed: SecondaryMap::new() }
    }

    pub fn define(&mut self, value: Value, parts: Parts) {
        self.parts[value] = parts;
    }

    pub fn define_pack(&mut self, pack: &Pack, strips: Parts) {
        if pack.is_split {
            let split = |&strip: &Val| deinterleave(self.b, strip, pack.members.len() as u32);
            let components: Vec<Vec<Val>> = strips.iter().map(split).collect();
            for (index, &member) in pack.members.iter().enumerate() {
                self.parts[member] =
                    components.iter().map(|strip| self.masks.hold(strip[index])).collect();
            }
        }
        self.packed[pack.leader] = strips;
    }

    /// The indices of a value's parts: rows, or strips.
    pub fn part_indices(&self, value: Value) -> Range<u32> {
        let rows = self.plan.rows(value);
        0..if self.plan.shapes[value].known().is_some() {
            rows
        } else {
            rows * self.plan.packet.strips
        }
    }

    /// The type of a value in one lane.
    pub fn scalar_type(&self, value: Value) -> Ty {
        llvm_type(self.b, self.plan.function[value].ty)
    }

    /// The type of one part of a value.
    pub fn part_type(&self, value: Value) -> Ty {
        match (self.plan.function[value].ty, self.plan.shapes[value].known()) {
            (_, Some(_)) => self.scalar_type(value),
            (BOOL, None) => self.masks.ty,
            (_, None) => self.scalar_type(value).vector(self.plan.packet.width),
        }
    }

    /// The first lane of a row of a value with a known stride.
    pub fn scalar(&self, value: Value, row: u32) -> Val {
        part(&self.parts[value], row)
    }

    /// One lane of a value with a known stride.
    pub fn scalar_at(&self, value: Value, row: u32, column: u32) -> Val {
        let first = self.scalar(value, row);
        match self.plan.shapes[value].known().unwrap_or(0).wrapping_mul(column.into()) {
            0 => first,
            distance if first.ty().is_pointer() => self.b.offset(first, distance),
            distance => self.b.binary_with(Opcode::LLVMAdd, first, distance as u64),
        }
    }

    /// A strip of any value as it would be held if it varied: truth values are masks.
    pub fn held_vector(&self, value: Value, strip: u32) -> Val {
        let (b, packet) = (self.b, self.plan.packet);
        let Some(stride) = self.plan.shapes[value].known() else {
            return part(&self.parts[value], strip);
        };
        let (row, start) = packet.start_of(strip);
        let mut first = self.scalar(value, row);
        if self.plan.function[value].ty == BOOL {
            first = b.cast(Opcode::LLVMSExt, first, self.masks.ty.scalar());
        }
        let steps =
            (start..start + packet.width).map(|column| stride.wrapping_mul(column.into()) as u64);
        match stride {
            0 => b.splat(first, packet.width),
            _ if first.ty().is_pointer() => {
                b.element(b.int(8), first, b.constant_vector(b.int(64), steps))
            }
            _ => b.binary(
                Opcode::LLVMAdd,
                b.splat(first, packet.width),
                b.constant_vector(first.ty(), steps),
            ),
        }
    }

    /// A strip of any value, in its own type.
    pub fn vector(&self, value: Value, strip: u32) -> Val {
        let held = self.held_vector(value, strip);
        if self.plan.function[value].ty == BOOL { self.masks.truths(held) } else { held }
    }

    /// All the lanes of a value.
    pub fn whole(&self, value: Value) -> Val {
        let strips = self.plan.packet.all_strips().map(|strip| self.vector(value, strip));
        self.b.concatenate(&strips.collect::<Parts>())
    }

    /// The strips of a vector of all lanes, as they are held.
    pub fn cut(&self, whole: Val) -> Parts {
        let width = self.plan.packet.width;
        let strip =
            |strip: u32| self.masks.hold(self.b.permute(whole, strip * width..(strip + 1) * width));
        self.plan.packet.all_strips().map(strip).collect()
    }

    /// A strip of any values of one size, side by side in each lane, in the type of the first.
    pub fn in_memory_order(&self, values: &[Value], strip: u32) -> Val {
        let (b, packs, count) = (self.b, &self.plan.packs, values.len() as u32);
        let (places, element) = (0..count * self.plan.packet.width, self.scalar_type(values[0]));
        let held = |number: usize| part(&self.packed[packs[number].leader], strip);
        match packs.source(values, &self.plan.shapes) {
            Source::Repeated if count == 1 => self.vector(values[0], strip),
            Source::Whole(number) => held(number),
            Source::Swizzled(number) => {
                let period = packs[number].members.len() as u32;
                let component = |at: u32| packs.component(values[(at % count) as usize]);
                b.permute(held(number), places.map(|at| at / count * period + component(at)))
            }
            Source::Uniform => {
                let (row, _) = self.plan.packet.start_of(strip);
                let scalars: Parts = values
                    .iter()
                    .map(|&value| b.reinterpret(self.scalar(value, row), element))
                    .collect();
                match scalars.iter().all(|&scalar| scalar == scalars[0]) {
                    true => b.splat(scalars[0], places.end),
                    false => b.permute(b.vector_of(&scalars), places.map(|at| at % count)),
                }
            }
            Source::Repeated => {
                b.permute(self.vector(values[0], strip), places.map(|at| at / count))
            }
            Source::Separate => {
                let ty = element.vector(self.plan.packet.width);
                let vector = |&value| b.reinterpret(self.vector(value, strip), ty);
                interleave(b, &values.iter().map(vector).collect::<Vec<_>>())
            }
        }
    }
}

/// Rows that are alike share their parts.
fn part(parts: &[Val], index: u32) -> Val {
    parts[index as usize % parts.len()]
}
