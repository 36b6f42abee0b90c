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
    /// Two work-items use the same local memory with no barrier between.
    DataRace {
        /// Words for the argument or variable.
        object: String,
        /// The later access's first byte, from the object's start.
        offset: i64,
        /// The earlier access.
        other: Step,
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
