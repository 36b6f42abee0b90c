//! Indices and guards: the arithmetic on ids that the vectorizer's shapes must see through.

use super::{Generator, Order, Shape, Usage};
use crate::number::Scalar;
use crate::random::tree::{Comparison::*, *};

/// An index that is valid wherever its guard holds.
pub struct Guarded {
    pub guard: Option<Expression>,
    pub index: Expression,
}

impl Guarded {
    fn always(index: Expression) -> Self {
        Self { guard: None, index }
    }

    /// The same place, for a pointer that starts `offset` places further on.
    pub fn rebased(self, offset: usize) -> Self {
        if offset == 0 {
            return self;
        }
        let is_reached = self.index.clone().compare(AtLeast, offset);
        Self { index: self.index - offset, ..self }.when(is_reached)
    }

    fn when(self, condition: Expression) -> Self {
        let guard = match self.guard {
            Some(guard) => guard.and(condition),
            None => condition,
        };
        Self { guard: Some(guard), ..self }
    }
}

/// `id * multiplier + addend` in 32 bits. It wraps between neighbours, and is small for some ids.
/// The multiplier is odd, so no two ids have the same hash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hash {
    multiplier: u32,
    addend: u32,
}

impl Generator<'_> {
    pub fn hash(&mut self) -> Hash {
        // Each of the first four gives every second to fifth id a small hash.
        let multipliers =
            [0x8000_0001, 0xaaaa_aaab, 0x4000_0001, 0xcccc_cccd, 0x9e37_79b1, self.random.u32(..)];
        let multiplier: u32 = self.pick(&multipliers) | 1;
        // This id is sure of one.
        let hit = self.random.usize(..self.kernel.range.global[0].min(20)) as u32;
        let hit = if self.chance(30) { 0 } else { hit };
        Hash { multiplier, addend: hit.wrapping_mul(multiplier).wrapping_neg() }
    }

    /// The hash of `id`, where it is below `limit`.
    fn hashed(&mut self, id: Expression, hash: Hash, limit: usize) -> Guarded {
        let multiplier = match self.chance(80) {
            true => Expression::constant(Scalar::Uint, hash.multiplier.into()),
            false => self.parameter(Scalar::Uint, (hash.multiplier as usize).into()),
        };
        let index = id.to(Scalar::Uint) * multiplier + hash.addend as usize;
        let is_small = index.clone().compare(Less, self.size(limit));
        Guarded::always(index.to(self.index_type())).when(is_small)
    }

    pub fn id(&mut self) -> Expression {
        let choices = if self.chance(40) { &self.ids.linear } else { &self.ids.all };
        super::pick(self.random, choices)
    }

    pub fn local_id(&self) -> Expression {
        self.ids.linear[1].clone()
    }

    /// A number from zero to a dozen or so, or a loop's counter.
    pub fn small(&mut self, shape: Shape) -> Expression {
        let scalar = self.index_type();
        match self.random.u8(..10) {
            0 | 1 => Expression::constant(scalar, self.random.i128(0..7)),
            2 => self.value(Scalar::Uint.into(), shape, 1) & self.pick(&[1, 3, 7]),
            3 | 4 if shape == Shape::Varying => self.id() % self.random.usize(2..9),
            _ => {
                let fits = |(_, own): &&(_, Shape)| shape == Shape::Varying || *own == shape;
                let known: Vec<_> = self.small.iter().filter(fits).collect();
                // The latest are the counters of the nearest loops.
                let latest = self.random.usize(..known.len()).max(self.random.usize(..known.len()));
                known[latest].0.clone()
            }
        }
        .to(scalar)
    }

    /// A test of the work-item's position.
    pub fn guard(&mut self) -> Expression {
        let id = self.id();
        let scale = self.pick(&[
            self.kernel.range.items(),
            self.kernel.range.global[0],
            self.group_items(),
            8,
        ]);
        let within = self.random.usize(..=scale);
        let bound = match self.random.u8(..4) {
            0 => self.small(Shape::Uniform),
            1 => self.small(Shape::Uniform) * self.random.usize(2..12) - self.pick(&[0, 0, 3]),
            _ => self.size(within),
        };
        let step = self.random.usize(1..5);
        match self.random.u8(..14) {
            0..=3 => id.compare(Less, bound),
            4 | 5 => id.compare(self.pick(&[AtMost, Greater, AtLeast, Equal, Unequal]), bound),
            6 => id.compare(self.pick(&[Equal, Equal, Greater]), 0),
            7 => bound.compare(self.pick(&[Greater, AtMost]), id),
            8 => (id * step + self.small(Shape::Uniform)).compare(Less, bound),
            9 => (id.to(Scalar::Uint) - step).compare(Less, bound),
            10 => (id % (step + 1)).compare(Equal, 0),
            11 => (id + self.pick(&[100, 120, 250]))
                .to(self.pick(&[Scalar::Char, Scalar::Uchar]))
                .compare(Less, bound),
            12 => (bound - id).compare(self.pick(&[Greater, Less]), step),
            _ => id.compare(self.pick(&[Less, AtLeast]), self.id()),
        }
    }

    /// An index for reading, which is not negative and not huge.
    fn any_index(&mut self, shape: Shape) -> Guarded {
        if shape == Shape::Uniform || self.chance(10) {
            return Guarded::always(self.small(Shape::Uniform) + self.random.usize(..4));
        }
        let (id, near) = (self.id().to(self.index_type()), self.random.usize(1..6));
        let items = self.kernel.range.items();
        if self.features.hashes && self.chance(35) {
            let hash = self.hash();
            return self.hashed(id, hash, items + near);
        }
        Guarded::always(match self.random.u8(..20) {
            0..=2 => id,
            3 | 4 => id + self.small(Shape::Uniform),
            5 | 6 => id * self.pick(&[2, 2, 3, 4, 5, 8, 17]) + self.small(Shape::Uniform),
            7 => self.small(Shape::Uniform) * self.size(items.min(100)) + id,
            8 => id * self.small(Shape::Uniform) + self.id(),
            9 | 10 => {
                let index = id.clone().to(self.pick(&[Scalar::Uint, id.ty.scalar])) - near;
                return Guarded::always(index).when(id.compare(AtLeast, near));
            }
            11 => {
                let (index, count) = (id.to(Scalar::Uint) - near, self.random.usize(..=items));
                return Guarded::always(index.clone()).when(index.compare(Less, self.size(count)));
            }
            12 => (id + self.pick(&[200, 250, 255])).to(Scalar::Uchar),
            13 => (id + self.pick(&[100, 120, 127])).to(Scalar::Char).to(Scalar::Int) + 128,
            14 => match self.random.u8(..4) {
                0 => (id + 65530).to(Scalar::Ushort),
                1 => (id + 32760).to(Scalar::Short).to(Scalar::Int) + 32768,
                _ => (id.to(Scalar::Uint) - near) + self.small(Shape::Uniform) + near,
            },
            15 => (id.to(Scalar::Int) - near)
                .call(Function::Max, 0)
                .call(Function::Min, self.size(items / 2)),
            16 => self.size(items).to(id.ty.scalar) - id,
            17 => id.apply(
                self.pick(&[
                    Arithmetic::Divide,
                    Arithmetic::Remainder,
                    Arithmetic::ShiftRight,
                    Arithmetic::Xor,
                    Arithmetic::Or,
                ]),
                near,
            ),
            18 => (id + near) & self.pick(&[7, 15, 63]),
            _ => self.value(Scalar::Uint.into(), shape, 1) & 255,
        })
    }

    /// Any index below `length`.
    pub fn index_below(&mut self, length: usize, shape: Shape) -> Guarded {
        let Guarded { guard, index } = match length <= 20 && self.chance(70) {
            true => Guarded::always(self.small(shape)),
            false => self.any_index(shape),
        };
        let index = if index.ty.scalar.bytes() < 4 { index.to(Scalar::Int) } else { index };
        match self.random.u8(..5) {
            0 => Guarded::always(Expression::constant(
                Scalar::Int,
                self.random.usize(..length) as i128,
            )),
            1 | 2 => Guarded { guard, index: index.to(Scalar::Uint) % length },
            _ => Guarded { guard, index: index.clone() }.when(index.compare(Less, length)),
        }
    }

    /// An index, in vectors of `lanes`, at which this work-item may use the array.
    pub fn index(&mut self, array: usize, lanes: usize, shape: Shape) -> Guarded {
        let Array { space, length, .. } = self.kernel.arrays[array];
        match self.usages[array] {
            Usage::Owned { slots, interleaved, order } => {
                let Guarded { guard, index: place } = self.place_in_line(space, order);
                let slots = slots / lanes;
                let slot = match self.chance(70) {
                    true => Expression::constant(place.ty, self.random.usize(..slots) as i128),
                    false => self.small(Shape::Varying).to(Scalar::Uint) % slots,
                };
                let items = if space == Space::Local {
                    self.group_items()
                } else {
                    self.kernel.range.items().max(256)
                };
                let index = match (slots, interleaved || lanes > 1) {
                    (1, _) => place,
                    (_, true) => place * slots + slot,
                    (_, false) => slot.to(place.ty.scalar) * self.size(items) + place,
                };
                Guarded { guard, index }.rebased(self.kernel.storage(array).1 / lanes)
            }
            Usage::Shared if space == Space::Global => self.any_index(shape),
            _ => {
                let shape = if self.chance(40) { Shape::Uniform } else { shape };
                self.index_below(length / lanes, shape)
            }
        }
    }

    /// A number that no other work-item has, of the range or of the group.
    fn place_in_line(&mut self, space: Space, order: Order) -> Guarded {
        let is_local = space == Space::Local;
        let id = self.ids.linear[usize::from(is_local)].clone();
        let items = if is_local { self.group_items() } else { self.kernel.range.items() };
        match order {
            Order::Reversed => Guarded::always(self.size(items - 1) - id),
            Order::Transposed if !is_local => {
                let sizes = self.kernel.range.global.clone();
                let mut index = self.ids.global[0].clone();
                for (d, &size) in sizes.iter().enumerate().skip(1) {
                    index = index * self.size(size) + self.ids.global[d].clone();
                }
                Guarded::always(index)
            }
            Order::Shifted(by) => {
                Guarded::always(id.clone().to(Scalar::Uint) - by).when(id.compare(AtLeast, by))
            }
            Order::Wrapped(by) if items <= 256 && !is_local => {
                Guarded::always((id + by).to(Scalar::Uchar).to(Scalar::Int))
            }
            Order::Hashed(hash) => self.hashed(id, hash, items),
            _ => Guarded::always(id),
        }
    }

    /// Whether accesses of this many lanes fit the way that the array is used.
    pub fn takes_vectors(&self, array: usize, lanes: usize) -> bool {
        match self.usages[array] {
            Usage::Owned { slots, interleaved, .. } => {
                let offset = self.kernel.storage(array).1;
                lanes == 1 || (interleaved && slots % lanes == 0 && offset.is_multiple_of(lanes))
            }
            _ => self.kernel.arrays[array].length >= lanes,
        }
    }

    pub fn access(&mut self, array: usize, lanes: usize) -> Access {
        let can_cast = self.kernel.arrays[array].space == Space::Global && lanes != 3;
        if can_cast && self.chance(50) { Access::PointerCast } else { Access::Function }
    }
}
