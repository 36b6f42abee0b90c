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
    Fault(Box<Fault>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub kernel: String,
    #[serde(flatten)]
    pub step: Step,
    #[serde(flatten)]
    pub kind: FaultKind,
    /// How often it happened in the launch that showed it first.
    pub times: u64,
}

/// What one work-item did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub action: String,
    pub work_item: WorkItem,
    pub file: String,
    pub line: u32,
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WorkItem {
    pub global: Vec<u64>,
    /// None where the kernel cannot tell its groups, so that the driver chose others.
    pub local: Option<Vec<u64>>,
    pub group: Option<Vec<u64>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum FaultKind {
    OutOfBounds { object: String, offset: i64, bytes: u64, object_bytes: u64 },
    NullPointer { address: u64, bytes: u64 },
    DataRace { object: String, offset: i64, other: Step },
    DivergentBarrier { arrived: u64, group_size: u64, absent: WorkItem },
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
