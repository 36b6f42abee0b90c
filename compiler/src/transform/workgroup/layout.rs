//! Places a kernel's variables in the local and private blocks.
//!
//! The private block holds the collectives' scratch space, then *records*. A record has one
//! packet's private variables and the values that it keeps across barriers. Without barriers,
//! packets take turns with a single record.

use cranelift_codegen::entity::SecondaryMap;
use ferrocl_abi::frame::MAX_GROUP_SIZE;
use ferrocl_abi::protocol::MemoryNeeds;
use ferrocl_abi::specialization::GroupShape;
use rustc_hash::{FxHashMap, FxHashSet};

use super::carry::{Carry, Keep};
use crate::analysis::{Order, Packet};
use crate::ir::*;

const CACHE_LINE: u64 = 64;
/// No allocation of this size succeeds, and sums of such sizes do not wrap.
const TOO_LARGE: u64 = 1 << 48;

pub struct Layout {
    /// In the local block, or in a record.
    pub storage: SecondaryMap<Storage, u64>,
    /// In a record.
    pub slots: FxHashMap<Value, u64>,
    /// In a record: for each lane, the region that it waits for.
    pub waiting: u64,
    pub first_record: u64,
    /// Zero if there is only one.
    pub record_stride: u64,
    pub needs: MemoryNeeds,
}

#[derive(Default)]
struct Packer {
    end: u64,
    align: u64,
}

impl Packer {
    fn place(&mut self, bytes: u64, align: u64) -> u64 {
        let start = self.end.next_multiple_of(align);
        self.end = start.saturating_add(bytes).min(TOO_LARGE);
        self.align = self.align.max(align);
        start
    }

    /// Places vectors so that none straddles a cache line needlessly.
    fn place_lanes(&mut self, bytes: u64, lanes: u64, align: u64) -> u64 {
        let total = bytes.saturating_mul(lanes).min(TOO_LARGE);
        self.place(total, align.max(total.next_power_of_two().min(CACHE_LINE).min(8 * lanes)))
    }
}

/// The type in which a kept value is stored.
pub fn stored_type(ty: Type) -> Type {
    match ty {
        Type::Int(bits) if !ty.is_native() => Type::Int(bits.next_power_of_two().max(32)),
        _ => ty,
    }
}

impl Layout {
    pub fn new(kernel: &Function, carry: &Carry, packet: Packet, groups: GroupShape) -> Self {
        let used: FxHashSet<Op> = (kernel.blocks.keys().flat_map(|block| kernel.operands(block)))
            .map(|value| kernel[value].op)
            .collect();
        let lanes = u64::from(packet.lanes());
        let (mut local, mut record) = (Packer::default(), Packer { end: 0, align: 1 });
        let mut storage = SecondaryMap::new();
        // In this order the local variables need no padding, as the signature assumes.
        let mut variables: Vec<_> =
            kernel.storage.iter().filter(|v| used.contains(&Op::Storage(v.0))).collect();
        variables.sort_by_key(|variable| std::cmp::Reverse(variable.1.align));
        for (variable, data) in variables {
            storage[variable] = match data.lane_bytes() {
                None => local.place(data.bytes, data.align),
                Some(step) => {
                    record.place_lanes(data.bytes.max(1).next_multiple_of(step), lanes, data.align)
                }
            };
        }
        let mut slots = FxHashMap::default();
        for (&value, &keep) in &carry.kept {
            let copies = match keep {
                Keep::Once => continue,
                Keep::PerRow { .. } => packet.rows.into(),
                Keep::PerLane => lanes,
            };
            slots.insert(
                value,
                record.place_lanes(stored_type(kernel[value].ty).bytes().into(), copies, 1),
            );
        }
        let waiting = if carry.tracks_returns { record.place_lanes(4, lanes, 4) } else { 0 };
        let record_bytes = record.end.next_multiple_of(record.align);

        let (items, packets) = match groups {
            GroupShape::Exact(size) => {
                (size.map(u64::from).iter().product(), Some(packet_count(size, packet)))
            }
            GroupShape::Typical(_) => (MAX_GROUP_SIZE, None),
        };
        let scratch =
            if used.contains(&Op::Query(Query::GroupScratch)) { 8 * items + 64 } else { 0 };
        let first_record = scratch.next_multiple_of(record.align);
        let record_stride = if carry.starts.len() > 1 { record_bytes } else { 0 };
        let (more_records, private_per_item) = match packets {
            Some(packets) => (record_stride.saturating_mul(packets - 1), 0),
            None => (0, record_stride.div_ceil(lanes)),
        };
        let private_fixed = (first_record + record_bytes).saturating_add(more_records);
        let needs = MemoryNeeds { private_fixed, private_per_item, stack: 0 };
        Self { storage, slots, waiting, first_record, record_stride, needs }
    }
}

fn packet_count(size: [u32; 3], packet: Packet) -> u64 {
    let (size, columns) = (size.map(u64::from), u64::from(packet.columns()));
    match packet.order {
        Order::Linear => size.iter().product::<u64>().div_ceil(columns),
        Order::Grid([along, down, across]) => {
            size[along].div_ceil(columns) * size[down].div_ceil(packet.rows.into()) * size[across]
        }
    }
}
