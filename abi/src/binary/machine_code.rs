//! The machine code section: a header that never changes, then entries of the header's version.
//!
//! The version covers the layout of the entries, the meaning of their assumptions, and
//! [`crate::frame`], by which the driver calls their code.

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::{BinaryError, Generator, MachineCode, Requirements, decoded, encoded};
use crate::protocol::{Code, MemoryNeeds, Tier, Tiling};
use crate::specialization::Specialization;
use crate::target::Variant;

/// The section with no version counts as version 1.
pub(super) const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Section<'a> {
    pub version: u32,
    pub release: &'a str,
    pub llvm: (u32, u32),
    #[serde(borrow)]
    pub entries: &'a Bytes,
}

/// One kernel for one kind of CPU and one kind of launch.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub kernel: String,
    /// The name of a [`Variant`].
    pub variant: String,
    pub features: Vec<String>,
    pub assumes_small_ids: bool,
    pub assumes_small_objects: bool,
    pub object: ByteBuf,
    pub width: u32,
    pub transposed: bool,
    pub narrow: Option<u32>,
    pub private_fixed: u64,
    pub private_per_item: u64,
    pub stack: u64,
    pub item_cost: u64,
    pub has_loops: bool,
    pub flushes_denormals: bool,
    pub worth_fixing: Vec<u32>,
}

pub(super) fn encode(generator: &Generator, code: &[MachineCode]) -> Vec<u8> {
    let entries = encoded(&code.iter().filter_map(Entry::of).collect::<Vec<_>>());
    let Generator { release, llvm } = generator;
    encoded(&Section { version: VERSION, release, llvm: *llvm, entries: Bytes::new(&entries) })
}

/// A section of another version gives no code, so that the IR is used.
pub(super) fn decode(bytes: &[u8]) -> Result<(Generator, Vec<MachineCode>), BinaryError> {
    let section: Section = decoded(bytes)?;
    let entries: Vec<Entry> = match section.version {
        VERSION => decoded(section.entries)?,
        _ => Vec::new(),
    };
    let generator = Generator { release: section.release.into(), llvm: section.llvm };
    Ok((generator, entries.into_iter().filter_map(Entry::restore).collect()))
}

impl Entry {
    /// None if the code assumes something that an entry cannot state.
    fn of(machine_code: &MachineCode) -> Option<Self> {
        let MachineCode { kernel, target, specialization, code } = machine_code;
        let entry = Self {
            kernel: kernel.clone(),
            variant: target.variant.name().into(),
            features: target.features.clone(),
            assumes_small_ids: specialization.small_ids,
            assumes_small_objects: specialization.small_objects,
            object: code.object.clone(),
            width: code.width,
            transposed: code.tiling.transposed,
            narrow: code.tiling.narrow,
            private_fixed: code.memory.private_fixed,
            private_per_item: code.memory.private_per_item,
            stack: code.memory.stack,
            item_cost: code.item_cost,
            has_loops: code.has_loops,
            flushes_denormals: code.flushes_denormals,
            worth_fixing: code.worth_fixing.clone(),
        };
        (entry.assumptions() == *specialization).then_some(entry)
    }

    fn assumptions(&self) -> Specialization {
        Specialization {
            small_ids: self.assumes_small_ids,
            small_objects: self.assumes_small_objects,
            ..Specialization::default()
        }
    }

    /// None for a variant of a later release.
    pub(super) fn restore(self) -> Option<MachineCode> {
        Some(MachineCode {
            specialization: self.assumptions(),
            kernel: self.kernel,
            target: Requirements {
                variant: Variant::named(&self.variant)?,
                features: self.features,
            },
            code: Code {
                object: self.object,
                tier: Tier::Optimized,
                width: self.width,
                rivals: Vec::new(),
                tiling: Tiling { transposed: self.transposed, narrow: self.narrow },
                memory: MemoryNeeds {
                    private_fixed: self.private_fixed,
                    private_per_item: self.private_per_item,
                    stack: self.stack,
                },
                item_cost: self.item_cost,
                has_loops: self.has_loops,
                work: Vec::new(),
                worth_fixing: self.worth_fixing,
                follows_pointers: true,
                flushes_denormals: self.flushes_denormals,
                listings: None,
            },
        })
    }
}
