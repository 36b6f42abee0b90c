//! What verifying a launch found, for people and as JSON.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::tools::names::readable;

/// A line of the file that `FERROCL_VERIFY_REPORT` names. Each launch has one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The kernel's name.
    pub kernel: String,
    /// The launch's number, counted from 1 in each process.
    pub launch: u64,
    /// How the two results compare.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// How the results of quick and of optimized code compare.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Verdict {
    /// Every byte is the same.
    Same,
    /// They differ, and OpenCL allows that.
    MayDiffer {
        /// Where they differ first.
        difference: Difference,
        /// What allows it.
        cause: Cause,
        /// The evidence, as a sentence.
        reason: String,
    },
    /// They differ, and nothing was found that allows it.
    Differs {
        /// Where they differ first.
        difference: Difference,
        /// The launch's capture, whose output is that of quick code. Only a kernel's first such
        /// launch gets one.
        capture: Option<PathBuf>,
    },
    /// Optimized code crashed or ran too long, quick code did not, and nothing was found that allows it.
    Fails {
        /// As for [`Self::Differs`].
        capture: Option<PathBuf>,
    },
    /// The launch ran as usual, and nothing is known of it.
    NotCompared {
        /// Why, as a sentence.
        reason: String,
    },
}

/// What allows two runs of a launch to give different results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Only the signs and payloads of NaNs differ.
    Nan,
    /// The kernel reads a clock.
    Clock,
    /// Work-items compete in atomics whose order shows.
    AtomicOrder,
    /// Work-items use the same memory with nothing to order them.
    Race,
    /// The result depends on local or private memory that was never written.
    Unwritten,
    /// The kernel goes out of bounds, only part of a group reaches a barrier, or a `restrict`
    /// argument overlaps another.
    Fault,
}

/// The first byte in which two results differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// Words for the memory, such as ``argument 1 (`out`)``.
    pub object: String,
    /// From the start of that memory.
    pub byte_offset: u64,
    /// The byte that quick code gives.
    pub quick: u8,
    /// The byte that optimized code gives.
    pub optimized: u8,
    /// How many bytes differ, in all of the launch's memory.
    pub bytes_that_differ: u64,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { object, byte_offset, quick, optimized, bytes_that_differ } = self;
        write!(
            f,
            "byte {byte_offset} of {object} is {optimized:#04x} in optimized code and {quick:#04x} \
             in quick code"
        )?;
        match bytes_that_differ {
            1 => Ok(()),
            count => write!(f, "; {count} bytes differ"),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "launch {} (`{}`) ", self.launch, readable(&self.kernel))?;
        match &self.verdict {
            Verdict::Same => write!(f, "gives the same result in quick and in optimized code"),
            Verdict::MayDiffer { difference, reason, .. } => {
                write!(f, "differs, and may rightly: {reason}\n  {difference}")
            }
            Verdict::Differs { difference, capture } => {
                write!(f, "DIFFERS between quick and optimized code\n  {difference}")?;
                capture.iter().try_for_each(|it| write!(f, "\n  captured in {}", it.display()))
            }
            Verdict::Fails { capture } => {
                write!(f, "FAILS in optimized code, and not in quick code")?;
                capture.iter().try_for_each(|it| write!(f, "\n  captured in {}", it.display()))
            }
            Verdict::NotCompared { reason } => write!(f, "could not be compared: {reason}"),
        }
    }
}
