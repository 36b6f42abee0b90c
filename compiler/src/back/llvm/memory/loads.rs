//! Loads one strip of a bundle.

use super::{Mover, Strip};
use crate::back::llvm::shuffles::deinterleave;
use crate::ir::Value;
use crate::llvm::{IntPredicate, Opcode, Val};
use crate::plan::access::{Masking, Method};

/// No system has smaller pages.
const PAGE: u64 = 4096;

impl Mover<'_> {
    /// Gives a vector for each member, or one for all of a pack.
    pub(super) fn load(&self, method: Method, strip: Strip) -> Vec<Val> {
        let (b, masks, width, span) = (self.b, self.masks, self.width, self.span);
        let first = || strip.addresses.of_lane(masks, 0);
        let active = strip.active.unwrap_or(masks.ty.ones());
        match method {
            Method::Broadcast => {
                self.broadcast(masks.address_or_sink(strip.active.as_slice(), first()))
            }
            Method::Vector { period, masking } => {
                self.arrange(self.vector(first(), period, masking, active), period)
            }
            Method::Reversed => {
                let backwards =
                    self.mark(b.load(self.element.vector(width), self.reversed_start(first())));
                self.arrange(b.permute(backwards, (0..width).rev()), 1)
            }
            Method::Indexed => {
                let (ty, pointers) = (self.element.vector(width), strip.addresses.pointers(masks));
                let args = [pointers, masks.truths(active), ty.zero()];
                let call = b.intrinsic("llvm.masked.gather", &[ty, pointers.ty()], &args);
                b.align_argument(call, 0, 1);
                self.arrange(call, 1)
            }
            Method::ByLane => self.by_lane(&strip.addresses.of_lanes(masks, strip.active)),
            Method::LaneLoop => {
                let (ty, own) =
                    (self.element.vector(width * span), self.element.array(span.into()));
                let slot = b.stack_slot(ty);
                b.store(slot, ty.zero());
                strip.addresses.for_each_lane(masks, strip.active, |lane, address| {
                    let loaded = self.mark(b.load(self.element.vector(span), address));
                    b.store(b.element(own, slot, lane), loaded);
                });
                self.arrange(b.read(slot), span)
            }
        }
    }

    fn is_pack(&self) -> bool {
        self.values.plan.packs.holding(self.bundle.leader).is_some()
    }

    /// Takes what `load` gives out of `period` elements for each lane.
    fn arrange(&self, memory: Val, period: u32) -> Vec<Val> {
        let (b, span) = (self.b, self.span);
        if self.is_pack() {
            return vec![
                b.permute(memory, (0..self.width * span).map(|at| at / span * period + at % span)),
            ];
        }
        let elements = if period == 1 { vec![memory] } else { deinterleave(b, memory, period) };
        self.bundle.members.iter().map(|member| elements[member.1 as usize]).collect()
    }

    fn broadcast(&self, address: Val) -> Vec<Val> {
        let (b, span) = (self.b, self.span);
        if self.is_pack() {
            let own = self.mark(b.load(self.element.vector(span), address));
            return vec![b.permute(own, (0..self.width * span).map(|at| at % span))];
        }
        let member = |&(_, index): &(Value, u32)| {
            let address = b.offset(address, self.size * i64::from(index));
            b.splat(self.mark(b.load(self.element, address)), self.width)
        };
        self.bundle.members.iter().map(member).collect()
    }

    /// Gives `period` elements for each lane.
    fn vector(&self, first: Val, period: u32, masking: Masking, active: Val) -> Val {
        let (b, masks, width, span) = (self.b, self.masks, self.width, self.span);
        let plain = |start: Val| {
            // The last lane's elements end the access.
            let length = (width - 1) * period + span;
            let memory = self.mark(b.load(self.element.vector(length), start));
            b.permute(memory, (0..width * period).map(|at| at.min(length - 1)))
        };
        match masking {
            Masking::None | Masking::Margin => plain(first),
            Masking::Sink => plain(masks.address_or_sink(&[active], first)),
            Masking::Instruction => {
                let lane = |at: u32| if at % period < span { at / period } else { width };
                let wanted = b.shuffle(active, active.ty().zero(), (0..width * period).map(lane));
                let ty = self.element.vector(width * period);
                let args = [first, masks.truths(wanted), ty.zero()];
                let call = b.intrinsic("llvm.masked.load", &[ty, first.ty()], &args);
                b.align_argument(call, 0, 1);
                call
            }
            Masking::Emulated => {
                // Within the page of an active lane, the others can be read too.
                let place =
                    b.binary_with(Opcode::LLVMAnd, b.reinterpret(first, b.int(64)), PAGE - 1);
                let last_safe = PAGE - self.size as u64 * u64::from(width);
                let in_one_page = b.compare_with(IntPredicate::LLVMIntULE, place, last_safe);
                let by_lane = || {
                    self.copy_lanes(masks.sink, first, active);
                    vec![plain(masks.sink)]
                };
                b.either(
                    in_one_page,
                    || vec![plain(masks.address_or_sink(&[active], first))],
                    by_lane,
                )[0]
            }
        }
    }

    fn by_lane(&self, addresses: &[Val]) -> Vec<Val> {
        let (b, span) = (self.b, self.span);
        if span == 1 {
            let lanes: Vec<Val> =
                addresses.iter().map(|&address| self.mark(b.load(self.element, address))).collect();
            return self.arrange(b.vector_of(&lanes), 1);
        }
        let period = span.next_power_of_two();
        let load = |&address: &Val| {
            let elements = b.load(self.element.vector(span), address);
            b.permute(elements, (0..period).map(|at| at.min(span - 1)))
        };
        self.arrange(b.concatenate(&addresses.iter().map(load).collect::<Vec<_>>()), period)
    }
}
