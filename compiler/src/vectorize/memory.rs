//! Loads and stores.
//!
//! No idle lane writes to shared memory, and none reads a page that no active lane reads: a buffer
//! may end at the end of a page. The thread's own blocks have margins, so there a masked load is
//! a plain one, and a masked store writes back what it found.

use ferrocl_abi::frame::BLOCK_MARGIN;
use ferrocl_abi::protocol::RemarkKind;
use ferrocl_abi::target::Variant;
use smallvec::smallvec;

use super::addresses::Addresses;
use super::emitter::{Emitter, Held, SINK_BYTES};
use super::masks::Mask;
use super::shuffles::{deinterleave, interleave};
use crate::ir::*;
use crate::lanes::Stride;
use crate::lanes::accesses::Bundle;
use crate::llvm::{IntPredicate, Opcode, Ty, Val};

/// No system has smaller pages.
const PAGE: u64 = 4096;
const PREFETCHED_STEPS: u64 = 4;

/// One strip of a bundle.
#[derive(Clone, Copy)]
struct Transfer {
    strip: u32,
    addresses: Addresses,
    active: Option<Val>,
    /// Whether some lane of the row is active, and a known stride away.
    near_active_lane: bool,
}

/// What all the strips of a bundle have in common.
#[derive(Clone, Copy)]
struct Moved<'b> {
    bundle: &'b Bundle,
    access: Access,
    element: Ty,
    size: i64,
    /// Vectors of other types are not laid out as arrays are.
    is_native: bool,
    location: Location,
}

impl Moved<'_> {
    fn mark(&self, access: Val) -> Val {
        mark(access, self.access)
    }

    /// The elements from one lane to the next, if that is few enough to move all in between.
    fn period(&self, stride: i64) -> Option<u32> {
        let reach = 32.max(2 * self.size * i64::from(self.bundle.span()));
        let fits = self.is_native && stride % self.size == 0 && (1..=reach).contains(&stride);
        fits.then(|| (stride / self.size) as u32).filter(|&period| period <= 16)
    }
}

fn mark(inst: Val, access: Access) -> Val {
    inst.set_volatile(access.volatile);
    if access.space == Space::Constant
        && !access.volatile
        && inst.opcode() == Some(Opcode::LLVMLoad)
    {
        inst.flag("invariant.load");
    }
    inst
}

/// Accesses whose address is the same throughout a row.
impl Emitter<'_> {
    fn row_address(&self, pointer: Value, row: u32, mask: &Mask) -> Val {
        let row_masks = mask.strips.chunks(self.packet.strips as usize).nth(row as usize);
        self.address_or_sink(row_masks.unwrap_or_default(), self.scalar(pointer, row))
    }

    pub fn uniform_load(&self, load: Value, access: Access, mask: &Mask) -> Held {
        let (pointer, ty) = (self.function[load].args[0], self.unit.ty(self.function[load].ty));
        if self.shapes[pointer].is_uniform() || mask.is_full() {
            let rows = self.parts(self.shapes[pointer]);
            return rows
                .map(|row| mark(self.b.load(ty, self.scalar(pointer, row)), access))
                .collect();
        }
        (0..self.packet.rows)
            .map(|row| self.b.load(ty, self.row_address(pointer, row, mask)))
            .collect()
    }

    pub fn uniform_store(&mut self, store: Value, access: Access, mask: &Mask) -> Held {
        let (b, args) = (self.b, &self.function[store].args);
        if self.shapes[args[0]].is_uniform() {
            return smallvec![mark(
                b.store(self.scalar(args[0], 0), self.any_lane(args[1], mask)),
                access
            )];
        }
        if self.shapes[args[1]].known() != Some(0) {
            return self.each_lane(store, mask, |args| mark(b.store(args[0], args[1]), access));
        }
        let row = |row| {
            mark(b.store(self.row_address(args[0], row, mask), self.scalar(args[1], row)), access)
        };
        (0..self.packet.rows).map(row).collect()
    }
}

/// Accesses whose address differs within a row.
impl Emitter<'_> {
    pub fn bundle(&mut self, bundle: &Bundle, mask: &Mask) {
        let (b, leader) = (self.b, &self.function[bundle.leader]);
        let (pointer, ty) = (leader.args[0], self.function.accessed_type(bundle.leader));
        let (Op::Load(access) | Op::Store(access)) = leader.op else { return };
        let is_store = leader.op.has_effect() && leader.ty == Type::Void;
        let element = self.unit.ty(if ty == Type::Ptr { I64 } else { ty });
        let (size, is_native) = (ty.bytes().into(), ty.is_native());
        let moved = Moved { bundle, access, element, size, is_native, location: leader.location };

        let shape = self.shapes[pointer];
        let all_rows = is_store || shape.rows_differ;
        let transfer = |strip| Transfer {
            strip,
            addresses: self.addresses(pointer, -size * i64::from(bundle.leader_element()), strip),
            active: if all_rows { mask.strip(strip) } else { self.in_any_row(mask, strip) },
            near_active_lane: shape.known().is_some()
                && (self.packet.rows == 1 || !shape.rows_differ),
        };
        let strips = if all_rows { self.strips() } else { 0..self.packet.strips };
        let transfers: Vec<Transfer> = strips.map(transfer).collect();
        if !is_store && mask.is_full() && access.space == Space::Shared {
            self.prefetch(&transfers);
        }
        let run = |emitter: &mut Self, transfers: &[Transfer]| -> Vec<Val> {
            let each = |&transfer: &Transfer| match is_store {
                true => {
                    emitter.store_strip(moved, transfer);
                    Vec::new()
                }
                false => emitter.load_strip(moved, transfer),
            };
            transfers.iter().flat_map(each).collect()
        };
        bundle.members.iter().for_each(|member| _ = self.streamed.remove(&member.0));
        let loaded = match self.check_stride(moved, shape.stride, &transfers, is_store) {
            None => run(self, &transfers),
            Some((holds, strided)) => {
                let said = self.remarks.len();
                let loaded = b.either(self, holds, |e| run(e, &strided), |e| run(e, &transfers));
                self.remarks.truncate(said);
                self.remark(moved.location, RemarkKind::CheckedAccess);
                bundle.members.iter().for_each(|member| _ = self.streamed.remove(&member.0));
                loaded
            }
        };
        for (index, &(member, _)) in bundle.members.iter().enumerate().filter(|_| !is_store) {
            let ty = self.unit.ty(self.function[member].ty).vector(self.packet.width);
            let strips = loaded.iter().skip(index).step_by(bundle.members.len());
            self.values[member] =
                strips.map(|&strip| self.hold(b.reinterpret(strip, ty))).collect();
        }
    }

    /// In a loop that strides over a range, each packet takes a few lines from pages that are far
    /// apart. Hardware does not foresee that, so this repeats the last step.
    fn prefetch(&self, transfers: &[Transfer]) {
        let b = self.b;
        let (true, Addresses::Strided { first, stride: stride @ 1..=16 }) =
            (self.strides_over_range, transfers[0].addresses)
        else {
            return;
        };
        let (previous, here) = (b.stack_slot(b.int(64)), b.reinterpret(first, b.int(64)));
        let step = b.binary(Opcode::LLVMSub, here, b.freeze(b.read(previous)));
        b.store(previous, here);
        let ahead = b.element(b.int(8).array(PREFETCHED_STEPS), first, step);
        for line in (0..stride * i64::from(self.packet.columns())).step_by(64) {
            // For reading, into every level, as data.
            b.intrinsic(
                "llvm.prefetch",
                &[first.ty()],
                &[b.offset(ahead, line), b.i32(0), b.i32(3), b.i32(1)],
            );
        }
    }

    /// A test for the likely stride, and the transfers that are right if it holds.
    fn check_stride(
        &self,
        moved: Moved,
        stride: Stride,
        transfers: &[Transfer],
        is_store: bool,
    ) -> Option<(Val, Vec<Transfer>)> {
        let Stride::Likely(stride) = stride else { return None };
        let pays = match is_store {
            true => moved.period(stride) == Some(moved.bundle.span()),
            false => moved.period(stride).is_some() || stride == 0 || stride == -moved.size,
        };
        let test = |transfer: &Transfer| {
            let follows = self.follows_stride(transfer.addresses, stride)?;
            Some(
                transfer
                    .active
                    .map_or(follows, |m| self.b.binary(Opcode::LLVMOr, follows, self.b.not(m))),
            )
        };
        let tests: Vec<Val> =
            transfers.iter().map(|t| test(t).filter(|_| pays)).collect::<Option<_>>()?;
        let strided = transfers.iter().map(|&transfer| {
            let first = self.lane_address(transfer.addresses, 0);
            Transfer { addresses: Addresses::Strided { first, stride }, ..transfer }
        });
        Some((self.all(&tests), strided.collect()))
    }

    /// An address from which the whole strip may be moved regardless of the mask, if there is one.
    fn unmasked(&self, moved: Moved, transfer: Transfer, start: Val, stride: i64) -> Option<Val> {
        let Some(active) = transfer.active else { return Some(start) };
        let reach = |lanes: u32| stride.unsigned_abs() * u64::from(lanes);
        if moved.access.space != Space::Owned || reach(self.packet.width) > SINK_BYTES.into() {
            return None;
        }
        let in_margin =
            transfer.near_active_lane && reach(self.packet.columns()) <= BLOCK_MARGIN as u64;
        Some(if in_margin { start } else { self.address_or_sink(&[active], start) })
    }

    /// Gives a vector for each member.
    fn load_strip(&mut self, moved: Moved, transfer: Transfer) -> Vec<Val> {
        let (b, width, span) = (self.b, self.packet.width, moved.bundle.span());
        let members = |elements: Vec<Val>| {
            moved.bundle.members.iter().map(|m| elements[m.1 as usize]).collect()
        };
        if let Addresses::Strided { first, stride } = transfer.addresses {
            if stride == 0 {
                let first = self.address_or_sink(transfer.active.as_slice(), first);
                let element =
                    |index| b.load(moved.element, b.offset(first, moved.size * i64::from(index)));
                return members((0..span).map(|index| b.splat(element(index), width)).collect());
            }
            let period = moved.period(stride);
            if let Some((period, start)) = period.zip(self.unmasked(moved, transfer, first, stride))
            {
                let length = (width - 1) * period + span;
                let memory = moved.mark(b.load(moved.element.vector(length), start));
                let memory = b.permute(memory, (0..width * period).map(|at| at.min(length - 1)));
                self.note_streamed(moved.bundle, period, transfer.strip, memory);
                return members(deinterleave(b, memory, period));
            }
            if let (Some(1), Some(active)) = (period, transfer.active) {
                return members(vec![self.masked_load(moved, first, active)]);
            }
            if moved.is_native && stride == -moved.size && transfer.active.is_none() {
                let last = b.offset(first, stride * i64::from(width - 1));
                let backwards = moved.mark(b.load(moved.element.vector(width), last));
                return members(vec![b.permute(backwards, (0..width).rev())]);
            }
        }
        self.remark_on(moved, transfer, RemarkKind::Gather);
        let idle = vec![moved.element.vector(width).zero(); span as usize];
        members(self.unless_idle(transfer, idle, |emitter| emitter.gather(moved, transfer)))
    }

    /// Spares a strip with no active lane a slow access, and gives `idle` for it.
    fn unless_idle(
        &mut self,
        transfer: Transfer,
        idle: Vec<Val>,
        access: impl FnOnce(&mut Self) -> Vec<Val>,
    ) -> Vec<Val> {
        match transfer.active.filter(|_| self.strips().len() > 1) {
            Some(active) => {
                let (b, is_needed) = (self.b, self.any(&[active]));
                b.either(self, is_needed, access, |_| idle)
            }
            None => access(self),
        }
    }

    /// Keeps quiet about an access that is slow only in a packet with idle lanes.
    fn remark_on(&mut self, moved: Moved, transfer: Transfer, kind: RemarkKind) {
        let is_dense = |stride: i64| moved.period(stride.abs()) == Some(moved.bundle.span());
        if !matches!(transfer.addresses, Addresses::Strided { stride, .. } if is_dense(stride)) {
            self.remark(moved.location, kind);
        }
    }

    /// Whether a gather or a scatter instruction can serve.
    fn suits_indexed_access(moved: Moved, addresses: Addresses) -> bool {
        let is_near = !matches!(addresses, Addresses::Strided { stride, .. } if stride.unsigned_abs() >= 1 << 24);
        moved.is_native && moved.size >= 4 && moved.bundle.span() == 1 && is_near
    }

    /// Gives a vector for each element.
    fn gather(&self, moved: Moved, transfer: Transfer) -> Vec<Val> {
        let (b, cpu, width, span) = (self.b, self.unit.cpu, self.packet.width, moved.bundle.span());
        let is_strided = matches!(transfer.addresses, Addresses::Strided { .. });
        let prefers_instruction = transfer.active.is_some() || (cpu.fast_gathers && !is_strided);
        if cpu.has_gathers()
            && prefers_instruction
            && Self::suits_indexed_access(moved, transfer.addresses)
        {
            let (ty, pointers) = (moved.element.vector(width), self.pointers(transfer.addresses));
            let active = self.truths(transfer.active.unwrap_or(self.mask_type().ones()));
            let call = b.intrinsic(
                "llvm.masked.gather",
                &[ty, pointers.ty()],
                &[pointers, active, ty.zero()],
            );
            b.align_argument(call, 0, 1);
            return vec![call];
        }
        let addresses = self.lane_addresses(transfer.addresses, transfer.active).into_iter();
        if span == 1 {
            let lanes: Vec<Val> =
                addresses.map(|address| moved.mark(b.load(moved.element, address))).collect();
            return vec![b.vector_of(&lanes)];
        }
        let period = span.next_power_of_two();
        let load = |address| {
            let elements = b.load(moved.element.vector(span), address);
            b.permute(elements, (0..period).map(|at| at.min(span - 1)))
        };
        deinterleave(b, b.concatenate(&addresses.map(load).collect::<Vec<_>>()), period)
    }

    fn masked_load(&mut self, moved: Moved, first: Val, active: Val) -> Val {
        let (b, ty) = (self.b, moved.element.vector(self.packet.width));
        if self.unit.cpu.has_masked_access(8 * moved.size as u32) {
            let call = b.intrinsic(
                "llvm.masked.load",
                &[ty, first.ty()],
                &[first, self.truths(active), ty.zero()],
            );
            b.align_argument(call, 0, 1);
            return call;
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

    fn copy_lanes(&self, element: Ty, to: Val, from: Val, active: Val) {
        let b = self.b;
        self.for_each_bit(self.bits(active), |lane| {
            b.store(b.element(element, to, lane), b.load(element, b.element(element, from, lane)));
        });
    }

    fn store_strip(&mut self, moved: Moved, transfer: Transfer) {
        let (b, width, span) = (self.b, self.packet.width, moved.bundle.span());
        let values: Vec<Value> =
            moved.bundle.members.iter().map(|m| self.function[m.0].args[1]).collect();
        let in_memory_order = |emitter: &Self| {
            let streamed = emitter.stream(&values, transfer.strip);
            let memory = streamed.unwrap_or_else(|| {
                let element = |&value| {
                    b.reinterpret(
                        emitter.vector(value, transfer.strip),
                        moved.element.vector(width),
                    )
                };
                interleave(b, &values.iter().map(element).collect::<Vec<_>>())
            });
            b.reinterpret(memory, moved.element.vector(width * span))
        };
        let mut memory = in_memory_order(self);
        match (transfer.addresses, transfer.active) {
            (Addresses::Strided { first, stride }, active)
                if moved.period(stride) == Some(span) =>
            {
                if let Some(start) = self.unmasked(moved, transfer, first, stride) {
                    if let Some(active) = active {
                        let spread = b.permute(active, (0..width * span).map(|at| at / span));
                        memory = b.select(self.truths(spread), memory, b.load(memory.ty(), start));
                    }
                    return self.plain_store(moved, start, memory);
                }
                if let (1, Some(active)) = (span, active) {
                    return self.masked_store(moved, first, memory, active);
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

    fn masked_store(&mut self, moved: Moved, first: Val, vector: Val, active: Val) {
        let (b, cpu) = (self.b, self.unit.cpu);
        let masked = |emitter: &mut Self| {
            if cpu.has_masked_access(8 * moved.size as u32) {
                let args = [vector, first, emitter.truths(active)];
                b.align_argument(
                    b.intrinsic("llvm.masked.store", &[vector.ty(), first.ty()], &args),
                    1,
                    1,
                );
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
        if self.unit.cpu.has_mask_registers()
            && Self::suits_indexed_access(moved, transfer.addresses)
        {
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
