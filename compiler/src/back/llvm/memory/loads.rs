//! Loads one strip of a bundle.

use ferrocl_abi::protocol::RemarkKind;

use super::{Moved, Transfer};
use crate::back::llvm::addresses::Addresses;
use crate::back::llvm::emitter::Emitter;
use crate::back::llvm::shuffles::deinterleave;
use crate::ir::Value;
use crate::llvm::{IntPredicate, Opcode, Ty, Val};

/// No system has smaller pages.
const PAGE: u64 = 4096;

impl Emitter<'_> {
    /// Gives a vector for each member, or one for all of a pack.
    pub(super) fn load_strip(&mut self, moved: Moved, transfer: Transfer) -> Vec<Val> {
        let (b, width, span) = (self.b, self.packet.width, moved.bundle.span());
        if let Addresses::Strided { first, stride } = transfer.addresses {
            if stride == 0 {
                let first = self.address_or_sink(transfer.active.as_slice(), first);
                if self.packs.holding(moved.bundle.leader).is_some() {
                    let own = b.load(moved.element.vector(span), first);
                    return vec![b.permute(own, (0..width * span).map(|at| at % span))];
                }
                let member = |&(_, index): &(Value, u32)| {
                    let address = b.offset(first, moved.size * i64::from(index));
                    b.splat(b.load(moved.element, address), width)
                };
                return moved.bundle.members.iter().map(member).collect();
            }
            let period = moved.period(stride);
            if let Some((period, start)) = period.zip(self.unmasked(moved, transfer, first, stride))
            {
                let length = (width - 1) * period + span;
                let memory = moved.mark(b.load(moved.element.vector(length), start));
                let memory = b.permute(memory, (0..width * period).map(|at| at.min(length - 1)));
                return self.arrange(moved, memory, period);
            }
            if let (Some(period), Some(active)) = (period, transfer.active) {
                if period == 1 {
                    return moved.for_all(self.masked_load(moved, first, active));
                }
                if self.unit.cpu.has_mask_registers() {
                    let wanted = self.accessed_elements(moved, active, period);
                    return self.arrange(moved, self.load_where(moved, first, wanted), period);
                }
            }
            if moved.is_native && stride == -moved.size && transfer.active.is_none() {
                let last = b.offset(first, stride * i64::from(width - 1));
                let backwards = moved.mark(b.load(moved.element.vector(width), last));
                return moved.for_all(b.permute(backwards, (0..width).rev()));
            }
        }
        self.remark_on(moved, transfer, RemarkKind::Gather);
        let idle = match self.packs.holding(moved.bundle.leader) {
            Some(_) => vec![moved.element.vector(width * span).zero()],
            None => moved.for_all(moved.element.vector(width).zero()),
        };
        self.unless_idle(transfer, idle, |emitter| emitter.gather(moved, transfer))
    }

    /// Takes what `load_strip` gives out of `period` elements for each lane.
    fn arrange(&self, moved: Moved, memory: Val, period: u32) -> Vec<Val> {
        let (b, span) = (self.b, moved.bundle.span());
        if self.packs.holding(moved.bundle.leader).is_some() {
            let places = (0..self.packet.width * span).map(|at| at / span * period + at % span);
            return vec![b.permute(memory, places)];
        }
        let elements = deinterleave(b, memory, period);
        moved.bundle.members.iter().map(|member| elements[member.1 as usize]).collect()
    }

    fn gather(&self, moved: Moved, transfer: Transfer) -> Vec<Val> {
        let (b, cpu, width, span) = (self.b, self.unit.cpu, self.packet.width, moved.bundle.span());
        if cpu.has_gathers() && self.suits_indexed_access(moved, transfer) {
            let (ty, pointers) = (moved.element.vector(width), self.pointers(transfer.addresses));
            let active = self.truths(transfer.active.unwrap_or(self.mask_type().ones()));
            let call = b.intrinsic(
                "llvm.masked.gather",
                &[ty, pointers.ty()],
                &[pointers, active, ty.zero()],
            );
            b.align_argument(call, 0, 1);
            return moved.for_all(call);
        }
        let addresses = self.lane_addresses(transfer.addresses, transfer.active).into_iter();
        if span == 1 {
            let lanes: Vec<Val> =
                addresses.map(|address| moved.mark(b.load(moved.element, address))).collect();
            return moved.for_all(b.vector_of(&lanes));
        }
        let period = span.next_power_of_two();
        let load = |address| {
            let elements = b.load(moved.element.vector(span), address);
            b.permute(elements, (0..period).map(|at| at.min(span - 1)))
        };
        self.arrange(moved, b.concatenate(&addresses.map(load).collect::<Vec<_>>()), period)
    }

    /// Reads the elements for which `wanted` is true, and no others.
    fn load_where(&self, moved: Moved, first: Val, wanted: Val) -> Val {
        let (b, ty) = (self.b, wanted.ty().with_element(moved.element));
        let call = b.intrinsic("llvm.masked.load", &[ty, first.ty()], &[first, wanted, ty.zero()]);
        b.align_argument(call, 0, 1);
        call
    }

    fn masked_load(&mut self, moved: Moved, first: Val, active: Val) -> Val {
        let (b, ty) = (self.b, moved.element.vector(self.packet.width));
        if self.unit.cpu.has_masked_access(8 * moved.size as u32) {
            return self.load_where(moved, first, self.truths(active));
        }
        let by_lane = |emitter: &mut Self| {
            emitter.copy_lanes(moved.element, emitter.sink, first, active);
            vec![b.load(ty, emitter.sink)]
        };
        // Within the page of an active lane, the others can be read too.
        let place = b.binary_with(Opcode::LLVMAnd, b.reinterpret(first, b.int(64)), PAGE - 1);
        let last_safe = PAGE - moved.size as u64 * u64::from(self.packet.width);
        let in_one_page = b.compare_with(IntPredicate::LLVMIntULE, place, last_safe);
        let start = self.address_or_sink(&[active], first);
        b.either(self, in_one_page, |_| vec![b.load(ty, start)], by_lane)[0]
    }

    pub(super) fn copy_lanes(&self, element: Ty, to: Val, from: Val, active: Val) {
        let b = self.b;
        self.for_each_bit(self.bits(active), |lane| {
            b.store(b.element(element, to, lane), b.load(element, b.element(element, from, lane)));
        });
    }
}
