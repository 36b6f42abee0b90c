//! What the checks found, for people and as JSON.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::tools::names::readable;

/// A line of the file that `FERROCL_CHECK_REPORT` names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// A kernel of this name is launched for the first time.
    Kernel(String),
    /// A fault is found for the first time.
    Fault(Box<Fault>),
    /// A command that is no kernel has a fault, for the first time.
    CommandFault(Box<CommandFault>),
    /// The process ends with so many objects of this kind that it never released.
    Leak(String, u64),
}

/// One kind of misbehaviour at one line of a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    /// The kernel's name.
    pub kernel: String,
    /// The access or barrier, by the lowest work-item that it happened to.
    #[serde(flatten)]
    pub step: Step,
    /// What is wrong with it.
    #[serde(flatten)]
    pub kind: FaultKind,
    /// How often it happened in the launch that showed it first.
    pub times: u64,
}

/// Misbehaviour of a copy or a fill.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandFault {
    /// The command in words.
    pub command: String,
    /// `read` or `write`.
    pub action: String,
    /// What is wrong with it.
    #[serde(flatten)]
    pub kind: FaultKind,
}

/// What one work-item did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// A word or two, such as `read` or `barrier`.
    pub action: String,
    /// Who did it.
    pub work_item: WorkItem,
    /// The source file's name.
    pub file: String,
    /// The line's number, or zero if it is unknown.
    pub line: u32,
    /// The line's text, if the program's source is known.
    pub source: Option<String>,
}

/// A work-item's ids, with one number for each dimension.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WorkItem {
    /// The global id.
    pub global: Vec<u64>,
    /// The local id; none if the kernel cannot tell its groups, so that the driver chose others.
    pub local: Option<Vec<u64>>,
    /// The group's id; none where `local` is.
    pub group: Option<Vec<u64>>,
}

/// The kinds of [`Fault`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum FaultKind {
    /// An access leaves the argument or variable that its pointer came from.
    OutOfBounds {
        /// Words for that argument or variable.
        object: String,
        /// The access's first byte, from the object's start.
        offset: i64,
        /// The size of the access.
        bytes: u64,
        /// The size of the object.
        object_bytes: u64,
    },
    /// An access is in the first page.
    NullPointer {
        /// The access's first byte.
        address: u64,
        /// The size of the access.
        bytes: u64,
    },
    /// Two work-items use the same local or global memory with no barrier between.
    DataRace {
        /// Words for the argument or variable.
        object: String,
        /// The later access's first byte, from the object's start.
        offset: i64,
        /// The earlier access.
        other: Step,
    },
    /// A work-item reads what another wrote before a barrier that does not order that memory.
    MissingFence {
        /// Words for the argument or variable.
        object: String,
        /// The read's first byte, from the object's start.
        offset: i64,
        /// The write.
        other: Step,
        /// The flag that the barrier lacks.
        flag: String,
    },
    /// A value that was never written decides a branch or an address.
    Unwritten {
        /// Where the value lay, and where that memory came from.
        memory: String,
        /// The read of it, or the declaration of its variable.
        other: Step,
    },
    /// A kernel writes to an object that is `CL_MEM_READ_ONLY`.
    ReadOnly {
        /// Words for the argument.
        object: String,
        /// The write's first byte, from the object's start.
        offset: i64,
    },
    /// A command writes a region that is mapped, or reads one that is mapped for writing.
    MappedRegion {
        /// Words for the argument or memory object.
        object: String,
        /// The first such byte, from the object's start.
        offset: i64,
    },
    /// Commands of two queues use the same bytes, one of them writes, and nothing orders them.
    QueueConflict {
        /// Words for the argument or memory object.
        object: String,
        /// The first such byte, from the object's start.
        offset: i64,
        /// The other command in words.
        other: String,
    },
    /// Only part of a group reaches a barrier.
    DivergentBarrier {
        /// How many work-items reach it.
        arrived: u64,
        /// How many the group has.
        group_size: u64,
        /// The first that does not reach it.
        absent: WorkItem,
    },
}

impl FaultKind {
    /// The other step that takes part in it.
    pub fn other_step(&mut self) -> Option<&mut Step> {
        match self {
            Self::DataRace { other, .. }
            | Self::MissingFence { other, .. }
            | Self::Unwritten { other, .. } => Some(other),
            _ => None,
        }
    }

    /// What faults at one place must have in common for one report to cover them.
    pub(super) fn subject(&self) -> String {
        match self {
            Self::OutOfBounds { object, .. } | Self::DataRace { object, .. } => object.clone(),
            Self::MissingFence { object, .. } => format!("fence {object}"),
            Self::ReadOnly { object, .. } => format!("read-only {object}"),
            Self::MappedRegion { object, .. } => format!("mapped {object}"),
            Self::QueueConflict { object, other, .. } => format!("conflict {object} {other}"),
            Self::Unwritten { other, .. } => format!("unwritten {}:{}", other.file, other.line),
            Self::NullPointer { .. } | Self::DivergentBarrier { .. } => String::new(),
        }
    }

    /// Writes the first lines for a fault that the host has a part in.
    fn write_misuse(&self, f: &mut fmt::Formatter, action: &str, place: &str) -> fmt::Result {
        match self {
            Self::ReadOnly { object, offset } => writeln!(
                f,
                "{action} of a read-only object in {place}\n  at offset {offset} of {object}, which is CL_MEM_READ_ONLY"
            ),
            Self::MappedRegion { object, offset } => writeln!(
                f,
                "{action} of a mapped region in {place}\n  at offset {offset} of {object}, which the host had not unmapped"
            ),
            Self::QueueConflict { object, offset, other } => {
                writeln!(
                    f,
                    "conflict between queues in {place}\n  {action} at offset {offset} of {object}"
                )?;
                writeln!(f, "  and {other} uses it on another queue, with no event between them")
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for CommandFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.kind.write_misuse(f, &self.action, &self.command)
    }
}

impl fmt::Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ids = |ids: &[u64]| ids.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "work-item ({})", ids(&self.global))?;
        match self.local.as_ref().zip(self.group.as_ref()) {
            Some((local, group)) => {
                write!(f, ", local id ({}) in group ({})", ids(local), ids(group))
            }
            None => Ok(()),
        }
    }
}

impl Step {
    /// Returns an indented line with the step's place and text, or nothing if its line is unknown.
    pub fn line_text(&self) -> String {
        match (self.line, &self.source) {
            (0, _) => String::new(),
            (line, None) => format!("    {}:{line}\n", self.file),
            (line, Some(source)) => format!("    {}:{line}: {source}\n", self.file),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kernel, Step { action, work_item, .. }) = (readable(&self.kernel), &self.step);
        match &self.kind {
            FaultKind::OutOfBounds { object, offset, bytes, object_bytes } => {
                writeln!(f, "out-of-bounds {action} in kernel `{kernel}`")?;
                writeln!(
                    f,
                    "  {bytes} bytes at offset {offset} of {object}, which has {object_bytes} bytes"
                )?;
                writeln!(f, "  by {work_item}")?;
            }
            FaultKind::NullPointer { address, bytes } => {
                writeln!(f, "{action} through a null pointer in kernel `{kernel}`")?;
                writeln!(f, "  {bytes} bytes at address {address:#x}\n  by {work_item}")?;
            }
            FaultKind::DataRace { object, offset, other } => {
                writeln!(f, "data race in kernel `{kernel}`\n  at offset {offset} of {object}")?;
                writeln!(f, "  {} by {}", other.action, other.work_item)?;
                f.write_str(&other.line_text())?;
                writeln!(f, "  and, with no barrier between, {action} by {work_item}")?;
            }
            FaultKind::MissingFence { object, offset, other, flag } => {
                writeln!(
                    f,
                    "barrier without {flag} in kernel `{kernel}`\n  at offset {offset} of {object}"
                )?;
                writeln!(f, "  {} by {}", other.action, other.work_item)?;
                f.write_str(&other.line_text())?;
                writeln!(f, "  and, with only such a barrier between, {action} by {work_item}")?;
            }
            FaultKind::Unwritten { memory, other } => {
                let what = if action == "branch" {
                    "a branch".into()
                } else {
                    let article = if action.starts_with('a') { "an" } else { "a" };
                    format!("the address of {article} {action}")
                };
                writeln!(f, "a value that was never written decides {what} in kernel `{kernel}`")?;
                writeln!(f, "  it comes from {memory}")?;
                f.write_str(&other.line_text())?;
                writeln!(f, "  and is used by {work_item}")?;
            }
            FaultKind::ReadOnly { .. }
            | FaultKind::MappedRegion { .. }
            | FaultKind::QueueConflict { .. } => {
                self.kind.write_misuse(f, action, &format!("kernel `{kernel}`"))?;
                writeln!(f, "  by {work_item}")?;
            }
            FaultKind::DivergentBarrier { arrived, group_size, absent } => {
                writeln!(f, "barrier that only part of a group reaches in kernel `{kernel}`")?;
                writeln!(f, "  {arrived} of {group_size} work-items reach it, but not {absent}")?;
                writeln!(f, "  reached by {work_item}")?;
            }
        }
        f.write_str(&self.step.line_text())?;
        if self.times > 1 {
            writeln!(f, "  {} times in this launch", self.times)?;
        }
        Ok(())
    }
}
