//! Reads the machine code section that has no version. The stored types are released.
//!
//! The compiler that wrote this section drew wrong conclusions from two assumptions: with
//! `small_objects` it misplaced 32-bit indices that wrap, and with `disjoint` it overlooked
//! pointers that a kernel finds in memory. It also wrote each kernel with no assumptions, and only
//! that code is taken.

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::machine_code::Entry;
use super::{BinaryError, MachineCode, decoded};

/// A variant is stored as its place in this list.
const VARIANTS: [&str; 6] = ["sse2", "sse41", "avx", "avx2", "avx512", "neon"];

#[derive(Deserialize)]
struct StoredEntry {
    kernel: String,
    target: StoredTarget,
    assumptions: StoredAssumptions,
    code: StoredCode,
}

#[derive(Deserialize)]
struct StoredTarget {
    _triple: String,
    _cpu: String,
    _tune_cpu: String,
    features: Vec<String>,
    variant: u32,
    _contraction: u32,
}

#[derive(Deserialize)]
struct StoredAssumptions {
    groups: StoredGroups,
    small_ids: bool,
    zero_offset: bool,
    small_objects: bool,
    disjoint: bool,
    _exceeds_caches: bool,
    fixed: Vec<(u32, StoredFixed)>,
}

#[derive(Deserialize)]
enum StoredGroups {
    Exact { _size: [u32; 3] },
    Typical { _size: [u32; 3] },
}

#[derive(Deserialize)]
enum StoredFixed {
    Bits { _bits: u64 },
    ImageFormat { _channel_order: u32, _channel_type: u32 },
}

#[derive(Deserialize)]
struct StoredCode {
    object: ByteBuf,
    _tier: u32,
    width: u32,
    transposed: bool,
    narrow: Option<u32>,
    private_fixed: u64,
    private_per_item: u64,
    stack: u64,
    item_cost: u64,
    has_loops: bool,
    worth_fixing: Vec<u32>,
    /// Always none.
    _listings: Option<()>,
}

pub(super) fn decode(section: &[u8]) -> Result<Vec<MachineCode>, BinaryError> {
    let entries: Vec<StoredEntry> = decoded(section)?;
    let general = entries.into_iter().filter(|entry| entry.assumptions.are_none());
    Ok(general.filter_map(|entry| entry.migrate()?.restore()).collect())
}

impl StoredAssumptions {
    fn are_none(&self) -> bool {
        matches!(self.groups, StoredGroups::Typical { .. })
            && !(self.small_ids || self.zero_offset || self.small_objects || self.disjoint)
            && self.fixed.is_empty()
    }
}

impl StoredEntry {
    fn migrate(self) -> Option<Entry> {
        let Self { kernel, target, code, .. } = self;
        Some(Entry {
            kernel,
            variant: VARIANTS.get(target.variant as usize)?.to_string(),
            features: target.features,
            assumes_small_ids: false,
            assumes_small_objects: false,
            object: code.object,
            width: code.width,
            transposed: code.transposed,
            narrow: code.narrow,
            private_fixed: code.private_fixed,
            private_per_item: code.private_per_item,
            stack: code.stack,
            item_cost: code.item_cost,
            has_loops: code.has_loops,
            flushes_denormals: false,
            worth_fixing: code.worth_fixing,
        })
    }
}
