//! Loads and stores.
//!
//! No idle lane writes to shared memory, and none reads a page that no active lane reads: a buffer
//! may end at the end of a page. The thread's own blocks have margins, so there a masked load is
//! a plain one, and a masked store writes back what it found.

mod loads;
pub mod prefetch;
mod stores;

use ferrocl_abi::frame::BLOCK_MARGIN;
use ferrocl_abi::protocol::RemarkKind;
use smallvec::smallvec;

use super::addresses::Addresses;
use super::emitter::{Emitter, Held, SINK_BYTES};
use super::masks::Mask;
use crate::analysis::Stride;
use crate::analysis::bundles::Bundle;
use crate::ir::*;
use crate::llvm::{Opcode, Ty, Val};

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

    /// The members of a bundle of one element all have the same value.
    fn for_all(&self, loaded: Val) -> Vec<Val> {
        vec![loaded; self.bundle.members.len()]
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

/// Idle lanes may read the sink, which is not constant.
fn through_sink(access: Access) -> Access {
    let space = if access.space == Space::Constant { Space::Shared } else { access.space };
    Access { space, ..access }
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
            .map(|row| {
                mark(self.b.load(ty, self.row_address(pointer, row, mask)), through_sink(access))
            })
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
        let is_store = matches!(leader.op, Op::Store(_));
        let access = if mask.is_full() { access } else { through_sink(access) };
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
        if mask.is_full() && access.space == Space::Shared {
            self.prefetch(&transfers, is_store);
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
        let loaded = match self.check_stride(moved, shape.stride, &transfers, is_store) {
            None => run(self, &transfers),
            Some((holds, strided)) => {
                let said = self.remarks.len();
                let loaded = b.either(self, holds, |e| run(e, &strided), |e| run(e, &transfers));
                self.remarks.truncate(said);
                self.remark(moved.location, RemarkKind::CheckedAccess);
                loaded
            }
        };
        if let Some(pack) = self.packs.holding(bundle.leader) {
            return self.define_pack(pack, loaded.into());
        }
        for (index, &(member, _)) in bundle.members.iter().enumerate().filter(|_| !is_store) {
            let ty = self.unit.ty(self.function[member].ty).vector(self.packet.width);
            let strips = loaded.iter().skip(index).step_by(bundle.members.len());
            self.values[member] =
                strips.map(|&strip| self.hold(b.reinterpret(strip, ty))).collect();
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

    /// Which of `period` elements for each lane belong to the bundle, and to an active lane.
    fn accessed_elements(&self, moved: Moved, active: Val, period: u32) -> Val {
        let (width, span) = (self.packet.width, moved.bundle.span());
        let truths = self.truths(active);
        let lane = |at: u32| if at % period < span { at / period } else { width };
        self.b.shuffle(truths, truths.ty().zero(), (0..width * period).map(lane))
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

    /// Whether a gather or a scatter instruction can serve, and beats one access for each lane.
    fn suits_indexed_access(&self, moved: Moved, transfer: Transfer) -> bool {
        let is_masked = transfer.active.is_some();
        let pays = match transfer.addresses {
            Addresses::Strided { stride, .. } => is_masked && stride.unsigned_abs() < 1 << 24,
            _ => is_masked || self.unit.cpu.fast_gathers,
        };
        pays && moved.is_native && moved.size >= 4 && moved.bundle.span() == 1
    }
}
