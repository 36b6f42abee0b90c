//! The addresses of one strip, in the cheapest form that describes them.

use crate::back::llvm::arithmetic::operate;
use crate::back::llvm::masks::Masks;
use crate::back::llvm::values::Values;
use crate::ir::*;
use crate::llvm::{IntPredicate, Opcode, Val};

/// Steps past this could overflow a strip's 32-bit offsets.
const LARGEST_STEP: u64 = 1 << 22;

#[derive(Clone, Copy)]
pub enum Addresses {
    Strided {
        first: Val,
        stride: i64,
    },
    /// `base` plus `unit` bytes times each of a vector of `i32`.
    Indexed {
        base: Val,
        indices: Val,
        unit: i64,
    },
    Pointers(Val),
}

/// The vector 0, `step`, 2 `step`, and so on.
fn steps(masks: Masks, bits: u32, step: i64) -> Val {
    let lanes = (0..masks.packet.width).map(|lane| step.wrapping_mul(lane.into()) as u64);
    masks.b.constant_vector(masks.b.int(bits), lanes)
}

/// A pointer as a sum.
struct Terms {
    root: Value,
    /// The 32-bit indices that differ within a row, with their scales.
    varying: Vec<(Value, i64)>,
    /// The offsets whose indices do not.
    uniform: Vec<Value>,
    bytes: i64,
}

impl Terms {
    fn of(values: &Values, pointer: Value) -> Self {
        let (function, shapes) = (values.plan.function, &values.plan.shapes);
        let mut terms = Self { root: pointer, varying: Vec::new(), uniform: Vec::new(), bytes: 0 };
        let mut is_interrupted = false;
        while let Op::Offset { scale, .. } = function[terms.root].op
            && shapes[terms.root].known().is_none()
        {
            let index = function[terms.root].args[1];
            // Adjacent terms add up to an offset within one object, which fits 32 bits. Others only fit
            // if they are few, and counted in words.
            let in_words = terms.varying.iter().fold(scale, |all, term| all | term.1) % 4 == 0;
            let fits = !is_interrupted || (in_words && terms.varying.len() < 3);
            match function.number(index) {
                Some(number) => terms.bytes = terms.bytes.wrapping_add(number.wrapping_mul(scale)),
                None if shapes[index].known() == Some(0) => {
                    terms.uniform.push(terms.root);
                    is_interrupted |= !terms.varying.is_empty();
                }
                None if function[index].ty == I32 && fits => terms.varying.push((index, scale)),
                None => break,
            }
            terms.root = function[terms.root].args[0];
        }
        terms
    }
}

impl Addresses {
    /// The addresses `shift` bytes past `pointer`.
    pub fn of(values: &Values, pointer: Value, shift: i64, strip: u32) -> Self {
        let (b, function) = (values.b, values.plan.function);
        let (row, column) = values.plan.packet.start_of(strip);
        let Terms { root, varying, uniform, bytes } = Terms::of(values, pointer);
        let fits = |stride: &i64| varying.is_empty() || stride.unsigned_abs() < LARGEST_STEP;
        let Some(stride) = values.plan.shapes[root].known().filter(fits) else {
            return Self::Pointers(b.offset(values.vector(pointer, strip), shift));
        };
        let add_uniform = |base, &offset: &Value| {
            let inst = &function[offset];
            operate(b, function, inst, &[base, values.scalar(inst.args[1], row)])
        };
        let base = uniform.iter().fold(values.scalar_at(root, row, column), add_uniform);
        let base = b.offset(base, bytes.wrapping_add(shift));
        if varying.is_empty() {
            return Self::Strided { first: base, stride };
        }
        let unit = 1 << varying.iter().fold(stride | 8, |all, term| all | term.1).trailing_zeros();
        let add = |sum, &(index, scale): &(Value, i64)| {
            let scaled =
                b.binary_with(Opcode::LLVMMul, values.vector(index, strip), (scale / unit) as u64);
            b.binary(Opcode::LLVMAdd, scaled, sum)
        };
        let indices = varying.iter().fold(steps(values.masks, 32, stride / unit), add);
        Self::Indexed { base, indices, unit }
    }

    pub fn of_lane(self, masks: Masks, lane: u32) -> Val {
        let b = masks.b;
        match self {
            Self::Strided { first, stride } => b.offset(first, stride.wrapping_mul(lane.into())),
            Self::Indexed { base, indices, unit } => {
                let index = b.resize(b.extract(indices, b.i32(lane)), 64, true);
                b.element(b.int(8).array(unit as u64), base, index)
            }
            Self::Pointers(pointers) => b.extract(pointers, b.i32(lane)),
        }
    }

    /// An address for each lane that is safe to access: idle lanes get the sink.
    pub fn of_lanes(self, masks: Masks, active: Option<Val>) -> Vec<Val> {
        let (b, bits) = (masks.b, active.map(|mask| masks.bits(mask)));
        let address = |lane: u32| {
            let address = self.of_lane(masks, lane);
            bits.map_or(address, |bits| {
                let own = b.binary_with(Opcode::LLVMAnd, bits, 1 << lane);
                b.select(b.compare_with(IntPredicate::LLVMIntNE, own, 0), address, masks.sink)
            })
        };
        (0..masks.packet.width).map(address).collect()
    }

    /// A loop that gives `body` the number and the address of each active lane.
    pub fn for_each_lane(self, masks: Masks, active: Option<Val>, body: impl FnOnce(Val, Val)) {
        let b = masks.b;
        let spill = |vector: Val| {
            let slot = b.stack_slot(vector.ty());
            b.store(slot, vector);
            move |lane| b.load(vector.ty().scalar(), b.element(vector.ty().scalar(), slot, lane))
        };
        let address: Box<dyn Fn(Val) -> Val> = match self {
            Self::Strided { first, stride } => Box::new(move |lane| {
                b.element(b.int(8), first, b.binary_with(Opcode::LLVMMul, lane, stride as u64))
            }),
            Self::Indexed { base, indices, unit } => {
                let index = spill(indices);
                Box::new(move |lane| b.element(b.int(8).array(unit as u64), base, index(lane)))
            }
            Self::Pointers(pointers) => Box::new(spill(pointers)),
        };
        masks.for_each_bit(masks.bits(active.unwrap_or(masks.ty.ones())), |lane| {
            body(lane, address(lane))
        });
    }

    /// The same addresses, with each lane's loaded from the stack. On AMD Zen 4, a run of updates
    /// to memory is eight times as slow if their addresses are extracted from a register.
    pub fn read_from_stack(self, masks: Masks) -> Self {
        let b = masks.b;
        let reread = |vector: Val| {
            let (slot, element) = (b.stack_slot(vector.ty()), vector.ty().scalar());
            b.store(slot, vector);
            let lane = |lane| {
                let loaded = b.load(element, b.element(element, slot, b.i32(lane)));
                loaded.set_volatile(true);
                loaded
            };
            b.vector_of(&(0..masks.packet.width).map(lane).collect::<Vec<_>>())
        };
        match self {
            Self::Strided { .. } => self,
            Self::Indexed { base, indices, unit } => {
                Self::Indexed { base, indices: reread(indices), unit }
            }
            Self::Pointers(pointers) => Self::Pointers(reread(pointers)),
        }
    }

    /// As a vector of pointers. A stride times the width must fit 32 bits.
    pub fn pointers(self, masks: Masks) -> Val {
        let b = masks.b;
        match self {
            Self::Strided { first, stride } => b.element(b.int(8), first, steps(masks, 32, stride)),
            Self::Indexed { base, indices, unit } => {
                b.element(b.int(8).array(unit as u64), base, indices)
            }
            Self::Pointers(pointers) => pointers,
        }
    }

    /// The mask of the lanes whose address is where `stride` from the first lane would put it.
    pub fn follow_stride(self, masks: Masks, stride: i64) -> Val {
        let b = masks.b;
        let (places, steps) = match self {
            Self::Indexed { indices, unit, .. } if stride % unit == 0 => {
                (indices, steps(masks, 32, stride / unit))
            }
            _ => {
                let steps = steps(masks, 64, stride);
                (b.reinterpret(self.pointers(masks), steps.ty()), steps)
            }
        };
        let first = b.permute(places, (0..masks.packet.width).map(|_| 0));
        masks.hold(b.compare(
            IntPredicate::LLVMIntEQ,
            places,
            b.binary(Opcode::LLVMAdd, first, steps),
        ))
    }
}
