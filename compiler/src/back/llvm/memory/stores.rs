//! Stores one strip of a bundle.

use super::{Mover, Strip};
use crate::llvm::{IntPredicate, Opcode, Val};
use crate::plan::access::{Masking, Method};

impl Mover<'_> {
    pub(super) fn store(&self, method: Method, strip: Strip) {
        let (b, masks, width, span) = (self.b, self.masks, self.width, self.span);
        let stored = self.bundle.stored_values(self.values.plan.function);
        let memory = self.values.in_memory_order(&stored, strip.index);
        let memory = b.reinterpret(memory, self.element.vector(width * span));
        let first = || strip.addresses.of_lane(masks, 0);
        let active = strip.active.unwrap_or(masks.ty.ones());
        match method {
            Method::Broadcast => unreachable!("no store is a broadcast"),
            Method::Vector { masking, .. } => self.store_vector(first(), memory, masking, active),
            Method::Reversed => {
                _ = self.mark(
                    b.store(self.reversed_start(first()), b.permute(memory, (0..width).rev())),
                )
            }
            Method::Indexed => {
                let pointers = strip.addresses.pointers(masks);
                let call = b.intrinsic(
                    "llvm.masked.scatter",
                    &[memory.ty(), pointers.ty()],
                    &[memory, pointers, active],
                );
                b.align_argument(call, 1, 1);
            }
            Method::ByLane => {
                for (lane, address) in (0..).zip(strip.addresses.of_lanes(masks, strip.active)) {
                    let own = match span {
                        1 => b.extract(memory, b.i32(lane)),
                        _ => b.permute(memory, lane * span..(lane + 1) * span),
                    };
                    self.mark(b.store(address, own));
                }
            }
            Method::LaneLoop => {
                let (slot, own) = (b.stack_slot(memory.ty()), self.element.array(span.into()));
                b.store(slot, memory);
                strip.addresses.for_each_lane(masks, strip.active, |lane, address| {
                    self.mark(b.store(
                        address,
                        b.load(self.element.vector(span), b.element(own, slot, lane)),
                    ));
                });
            }
        }
    }

    fn store_vector(&self, first: Val, memory: Val, masking: Masking, active: Val) {
        let (b, masks) = (self.b, self.masks);
        let blend = |start: Val| {
            let blended =
                b.select(masks.spread(active, self.span), memory, b.load(memory.ty(), start));
            self.mark(b.store(start, blended));
        };
        let masked = || match masking {
            Masking::Instruction => {
                let args = [memory, first, masks.spread(active, self.span)];
                b.align_argument(
                    b.intrinsic("llvm.masked.store", &[memory.ty(), first.ty()], &args),
                    1,
                    1,
                );
            }
            _ => {
                b.store(masks.sink, memory);
                self.copy_lanes(first, masks.sink, active);
            }
        };
        match masking {
            Masking::None
                if self.values.plan.streams(self.access, self.span * self.size as u32) =>
            {
                self.stream(first, memory)
            }
            Masking::None => _ = self.mark(b.store(first, memory)),
            Masking::Margin => blend(first),
            Masking::Sink => blend(masks.address_or_sink(&[active], first)),
            _ if self.values.plan.cpu.has_mask_registers() => masked(),
            // Masked stores are microcoded on AMD's cores, even with a full mask.
            _ => b.if_else(masks.all(&[active]), || _ = self.mark(b.store(first, memory)), masked),
        }
    }

    /// Bypasses the caches, where the address allows it.
    fn stream(&self, start: Val, memory: Val) {
        let (b, register) = (self.b, self.values.plan.cpu.variant.vector_bits() / 8);
        let misalignment =
            b.binary_with(Opcode::LLVMAnd, b.reinterpret(start, b.int(64)), (register - 1).into());
        let is_aligned = b.compare_with(IntPredicate::LLVMIntEQ, misalignment, 0);
        b.if_else(
            is_aligned,
            || b.store(start, memory).bypass_caches(register),
            || _ = b.store(start, memory),
        );
    }
}
