//! Stores one strip of a bundle.

use ferrocl_abi::protocol::RemarkKind;
use ferrocl_abi::target::Variant;

use super::{Moved, Transfer};
use crate::back::llvm::addresses::Addresses;
use crate::back::llvm::emitter::Emitter;
use crate::llvm::{IntPredicate, Opcode, Val};

impl Emitter<'_> {
    pub(super) fn store_strip(&mut self, moved: Moved, transfer: Transfer) {
        let (b, width, span) = (self.b, self.packet.width, moved.bundle.span());
        let values = moved.bundle.stored_values(self.function);
        let memory = self.in_memory_order(&values, transfer.strip);
        let mut memory = b.reinterpret(memory, moved.element.vector(width * span));
        match (transfer.addresses, transfer.active) {
            (Addresses::Strided { first, stride }, active)
                if moved.period(stride) == Some(span) =>
            {
                if let Some(start) = self.unmasked(moved, transfer, first, stride) {
                    if let Some(active) = active {
                        memory =
                            b.select(self.spread(active, span), memory, b.load(memory.ty(), start));
                    }
                    return self.plain_store(moved, start, memory);
                }
                if let (1, Some(active)) = (span, active) {
                    return self.masked_store(moved, first, memory, active);
                }
                if let Some(active) = active.filter(|_| self.unit.cpu.has_mask_registers()) {
                    return self.store_where(first, memory, self.spread(active, span));
                }
            }
            (Addresses::Strided { first, stride }, None)
                if moved.is_native && stride == -moved.size =>
            {
                let last = b.offset(first, stride * i64::from(width - 1));
                moved.mark(b.store(last, b.permute(memory, (0..width).rev())));
                return;
            }
            _ => {}
        }
        self.remark_on(moved, transfer, RemarkKind::Scatter);
        self.unless_idle(transfer, Vec::new(), |emitter| {
            emitter.scatter(moved, transfer, memory);
            Vec::new()
        });
    }

    fn plain_store(&mut self, moved: Moved, start: Val, memory: Val) {
        let (b, register) = (self.b, self.unit.cpu.variant.vector_bits() / 8);
        let bytes = moved.size as u32 * moved.bundle.span() * self.packet.width;
        let store = |_: &mut Self| {
            moved.mark(b.store(start, memory));
            Vec::new()
        };
        if !(moved.access.streaming && self.streams() && bytes.is_multiple_of(register)) {
            store(self);
            return;
        }
        let stream = |_: &mut Self| {
            b.store(start, memory).bypass_caches(register);
            Vec::new()
        };
        let misalignment =
            b.binary_with(Opcode::LLVMAnd, b.reinterpret(start, b.int(64)), (register - 1).into());
        b.either(self, b.compare_with(IntPredicate::LLVMIntEQ, misalignment, 0), stream, store);
    }

    /// Whether stores that are marked as streaming may bypass the caches.
    pub fn streams(&self) -> bool {
        self.unit.cpu.variant != Variant::Neon && self.packet.rows == 1 && self.packet.lanes() > 1
    }

    /// Writes the elements for which `wanted` is true, and no others.
    fn store_where(&self, first: Val, vector: Val, wanted: Val) {
        let types = [vector.ty(), first.ty()];
        let call = self.b.intrinsic("llvm.masked.store", &types, &[vector, first, wanted]);
        self.b.align_argument(call, 1, 1);
    }

    fn masked_store(&mut self, moved: Moved, first: Val, vector: Val, active: Val) {
        let (b, cpu) = (self.b, self.unit.cpu);
        let masked = |emitter: &mut Self| {
            if cpu.has_masked_access(8 * moved.size as u32) {
                emitter.store_where(first, vector, emitter.truths(active));
            } else {
                b.store(emitter.sink, vector);
                emitter.copy_lanes(moved.element, first, emitter.sink, active);
            }
            Vec::new()
        };
        if cpu.has_mask_registers() {
            masked(self);
            return;
        }
        // Masked stores are microcoded on AMD's cores, even with a full mask.
        let plain = |_: &mut Self| {
            b.store(first, vector);
            Vec::new()
        };
        let is_full = self.all(&[active]);
        b.either(self, is_full, plain, masked);
    }

    fn scatter(&self, moved: Moved, transfer: Transfer, memory: Val) {
        let (b, span) = (self.b, moved.bundle.span());
        if self.unit.cpu.has_mask_registers() && self.suits_indexed_access(moved, transfer) {
            let pointers = self.pointers(transfer.addresses);
            let args = [memory, pointers, transfer.active.unwrap_or(self.mask_type().ones())];
            return b.align_argument(
                b.intrinsic("llvm.masked.scatter", &[memory.ty(), pointers.ty()], &args),
                1,
                1,
            );
        }
        for (lane, address) in (0..).zip(self.lane_addresses(transfer.addresses, transfer.active)) {
            let own = match span {
                1 => b.extract(memory, b.i32(lane)),
                _ => b.permute(memory, lane * span..(lane + 1) * span),
            };
            moved.mark(b.store(address, own));
        }
    }
}
