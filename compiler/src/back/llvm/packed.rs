//! Values in memory order. A strip of a pack is one long vector, with the components of its first
//! lane first.

use super::emitter::{Emitter, Held};
use super::shuffles::{deinterleave, interleave};
use crate::ir::*;
use crate::llvm::Val;
use crate::plan::packs::{Members, Pack, Source, operands};

impl Emitter<'_> {
    pub fn packed_arithmetic(&mut self, pack: &Pack) {
        let inst = &self.function[pack.leader];
        let lists: Vec<Members> = (0..inst.args.len())
            .map(|index| operands(self.function, &pack.members, index))
            .collect();
        let strip = |strip: u32| {
            let args: Held = lists.iter().map(|list| self.in_memory_order(list, strip)).collect();
            self.operate(inst, &args)
        };
        self.define_pack(pack, self.parts(self.shapes[pack.leader]).map(strip).collect());
    }

    pub fn define_pack(&mut self, pack: &Pack, strips: Held) {
        if pack.is_split {
            let split = |&strip: &Val| deinterleave(self.b, strip, pack.members.len() as u32);
            let components: Vec<Vec<Val>> = strips.iter().map(split).collect();
            for (index, &member) in pack.members.iter().enumerate() {
                self.values[member] =
                    components.iter().map(|strip| self.hold(strip[index])).collect();
            }
        }
        self.packed[pack.leader] = strips;
    }

    /// A strip of any values of one size, in the type of the first.
    pub fn in_memory_order(&self, values: &[Value], strip: u32) -> Val {
        let (b, count) = (self.b, values.len() as u32);
        let places = 0..count * self.packet.width;
        let element = self.unit.ty(self.function[values[0]].ty);
        let held = |pack: &Pack| {
            let strips = &self.packed[pack.leader];
            strips[strip as usize % strips.len()]
        };
        match self.packs.source(values, self.shapes) {
            Source::Repeated if count == 1 => self.vector(values[0], strip),
            Source::Whole(number) => held(&self.packs[number]),
            Source::Swizzled(number) => {
                let period = self.packs[number].members.len() as u32;
                let component = |at: u32| self.packs.component(values[(at % count) as usize]);
                b.permute(
                    held(&self.packs[number]),
                    places.map(|at| at / count * period + component(at)),
                )
            }
            Source::Uniform => {
                let scalar =
                    |&value| b.reinterpret(self.scalar(value, self.row_of(strip)), element);
                let scalars: Held = values.iter().map(scalar).collect();
                match scalars.iter().all(|&scalar| scalar == scalars[0]) {
                    true => b.splat(scalars[0], places.end),
                    false => b.permute(b.vector_of(&scalars), places.map(|at| at % count)),
                }
            }
            Source::Repeated => {
                b.permute(self.vector(values[0], strip), places.map(|at| at / count))
            }
            Source::Separate => {
                let ty = element.vector(self.packet.width);
                let vector = |&value| b.reinterpret(self.vector(value, strip), ty);
                interleave(b, &values.iter().map(vector).collect::<Vec<_>>())
            }
        }
    }

    /// A mask as a vector of `i1`, with each lane repeated for `count` components.
    pub fn spread(&self, mask: Val, count: u32) -> Val {
        let places = (0..self.packet.width * count).map(|at| at / count);
        self.truths(if count == 1 { mask } else { self.b.permute(mask, places) })
    }
}
