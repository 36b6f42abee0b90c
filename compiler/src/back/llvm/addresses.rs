//! The addresses of one strip, in the cheapest form that describes them.

use super::emitter::Emitter;
use crate::ir::*;
use crate::llvm::{IntPredicate, Opcode, Val};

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

/// Steps past this could overflow a strip's 32-bit offsets.
const LARGEST_STEP: u64 = 1 << 22;

impl Emitter<'_> {
    /// The addresses `shift` bytes past `pointer`.
    pub fn addresses(&self, pointer: Value, shift: i64, strip: u32) -> Addresses {
        let b = self.b;
        let (row, column) = (self.row_of(strip), strip % self.packet.strips * self.packet.width);
        let (mut root, mut terms, mut bytes) = (pointer, Vec::new(), shift);
        let mut uniform_terms = Vec::new();
        // Adjacent terms add up to an offset within one object, which fits 32 bits. Others only
        // fit if they are few, and counted in words.
        let mut is_interrupted = false;
        while let Op::Offset { scale, .. } = self.function[root].op
            && self.shapes[root].known().is_none()
        {
            let index = self.function[root].args[1];
            match self.function.number(index) {
                Some(number) => bytes = bytes.wrapping_add(number.wrapping_mul(scale)),
                None if self.shapes[index].known() == Some(0) => {
                    uniform_terms.push(root);
                    is_interrupted |= !terms.is_empty();
                }
                None if is_interrupted
                    && (scale % 4 != 0
                        || terms.len() > 2
                        || terms.iter().any(|term: &(Value, i64)| term.1 % 4 != 0)) =>
                {
                    break;
                }
                None if self.function[index].ty == I32 => terms.push((index, scale)),
                None => break,
            }
            root = self.function[root].args[0];
        }
        let stride = self.shapes[root]
            .known()
            .filter(|s| terms.is_empty() || s.unsigned_abs() < LARGEST_STEP);
        let Some(stride) = stride else {
            return Addresses::Pointers(b.offset(self.vector(pointer, strip), shift));
        };
        let add_uniform = |base, &offset: &Value| {
            let inst = &self.function[offset];
            self.operate(inst, &[base, self.scalar(inst.args[1], row)])
        };
        let base = b.offset(
            uniform_terms.iter().fold(self.scalar_at(root, row, column), add_uniform),
            bytes,
        );
        if terms.is_empty() {
            return Addresses::Strided { first: base, stride };
        }
        let unit = 1 << terms.iter().fold(stride | 8, |all, term| all | term.1).trailing_zeros();
        let add = |sum, &(index, scale): &(Value, i64)| {
            let scaled =
                b.binary_with(Opcode::LLVMMul, self.vector(index, strip), (scale / unit) as u64);
            b.binary(Opcode::LLVMAdd, scaled, sum)
        };
        Addresses::Indexed {
            base,
            indices: terms.iter().fold(self.steps(32, stride / unit), add),
            unit,
        }
    }

    /// The vector 0, `step`, 2 `step`, and so on.
    fn steps(&self, bits: u32, step: i64) -> Val {
        let lanes = (0..self.packet.width).map(|lane| step.wrapping_mul(lane.into()) as u64);
        self.b.constant_vector(self.b.int(bits), lanes)
    }

    pub fn lane_address(&self, addresses: Addresses, lane: u32) -> Val {
        let b = self.b;
        match addresses {
            Addresses::Strided { first, stride } => {
                b.offset(first, stride.wrapping_mul(lane.into()))
            }
            Addresses::Indexed { base, indices, unit } => {
                let index = b.resize(b.extract(indices, b.i32(lane)), 64, true);
                b.element(b.int(8).array(unit as u64), base, index)
            }
            Addresses::Pointers(pointers) => b.extract(pointers, b.i32(lane)),
        }
    }

    /// An address for each lane that is safe to access: idle lanes get the sink.
    pub fn lane_addresses(&self, addresses: Addresses, active: Option<Val>) -> Vec<Val> {
        let (b, bits) = (self.b, active.map(|mask| self.bits(mask)));
        let address = |lane: u32| {
            let address = self.lane_address(addresses, lane);
            bits.map_or(address, |bits| {
                let own = b.binary_with(Opcode::LLVMAnd, bits, 1 << lane);
                b.select(b.compare_with(IntPredicate::LLVMIntNE, own, 0), address, self.sink)
            })
        };
        (0..self.packet.width).map(address).collect()
    }

    /// The same addresses, with each lane's loaded from the stack. On AMD Zen 4, a run of updates
    /// to memory is eight times as slow if their addresses are extracted from a register.
    pub fn read_from_stack(&self, addresses: Addresses) -> Addresses {
        let b = self.b;
        let reread = |vector: Val| {
            let (slot, element) = (b.stack_slot(vector.ty()), vector.ty().scalar());
            b.store(slot, vector);
            let lane = |lane| {
                let loaded = b.load(element, b.element(element, slot, b.i32(lane)));
                loaded.set_volatile(true);
                loaded
            };
            b.vector_of(&(0..self.packet.width).map(lane).collect::<Vec<_>>())
        };
        match addresses {
            Addresses::Strided { .. } => addresses,
            Addresses::Indexed { base, indices, unit } => {
                Addresses::Indexed { base, indices: reread(indices), unit }
            }
            Addresses::Pointers(pointers) => Addresses::Pointers(reread(pointers)),
        }
    }

    pub fn pointers(&self, addresses: Addresses) -> Val {
        let b = self.b;
        match addresses {
            Addresses::Strided { first, stride } => {
                b.element(b.int(8), first, self.steps(32, stride))
            }
            Addresses::Indexed { base, indices, unit } => {
                b.element(b.int(8).array(unit as u64), base, indices)
            }
            Addresses::Pointers(pointers) => pointers,
        }
    }

    /// The lanes whose address is where `stride` from the first lane would put it.
    pub fn follows_stride(&self, addresses: Addresses, stride: i64) -> Option<Val> {
        let b = self.b;
        let (places, steps) = match addresses {
            Addresses::Indexed { indices, unit, .. } if stride % unit == 0 => {
                (indices, self.steps(32, stride / unit))
            }
            Addresses::Pointers(pointers) => {
                let steps = self.steps(64, stride);
                (b.reinterpret(pointers, steps.ty()), steps)
            }
            _ => return None,
        };
        let first = b.permute(places, (0..self.packet.width).map(|_| 0));
        Some(self.hold(b.compare(
            IntPredicate::LLVMIntEQ,
            places,
            b.binary(Opcode::LLVMAdd, first, steps),
        )))
    }
}
