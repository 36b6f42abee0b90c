//! What the cache remembers of how a program's kernels were launched.
//!
//! Exit waits for nothing, so the records are written as they grow, from a background thread. They
//! only guide compilation: a record that is lost, stale or wrong costs time and nothing else.

use std::sync::Mutex;

use blake3::Hash;
use ferrocl_abi::specialization::Specialization;
use ferrocl_abi::target::Target;
use serde::{Deserialize, Serialize};

use crate::config::CONFIG;
use crate::jit::toolchain::{Ir, Toolchain};
use crate::sync::lock;

/// Of more records than this, those of the most missed versions are kept.
const MOST_RECORDS: usize = 512;

/// One optimized version of a kernel that some process wanted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub kernel: String,
    pub assumptions: Specialization,
    /// Whether it has the values of scalar arguments, which the next run may not share.
    pub is_steady: bool,
    /// The width, if it is not the compiler's choice.
    pub width: Option<u32>,
    /// The busy nanoseconds that launches of all processes have spent without it.
    pub missed: u64,
    pub progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Progress {
    /// It has not been missed for long enough.
    Wanted,
    /// It was ordered, and the process ended first.
    Due,
    /// It is in the cache, unless it was evicted.
    Made,
    /// It is a rival that has proved faster.
    Won,
    /// It is a rival that has not.
    Lost,
    /// The compiler failed on it.
    Failed,
}

/// The records of one program on one target.
pub struct History {
    key: Option<Hash>,
    /// Whether no process had this program before.
    pub is_new: bool,
    records: Mutex<Vec<Record>>,
}

impl History {
    /// Reads a program's records, or starts them.
    pub fn open(ir: &Ir, target: &Target) -> Self {
        let toolchain = Toolchain::current();
        let key = toolchain.map(|it| it.key("history", (ir.hash(), target, CONFIG.jit.width)));
        let mut history = Self { key, is_new: false, records: Mutex::default() };
        match history.stored() {
            Some(records) => history.records = records.into(),
            None => {
                history.is_new = true;
                history.store(&[]);
            }
        }
        history
    }

    /// The records of one kernel, at the widths that the compiler chose.
    pub fn of_kernel(&self, kernel: &str) -> Vec<Record> {
        lock(&self.records)
            .iter()
            .filter(|it| it.kernel == kernel && it.width.is_none())
            .cloned()
            .collect()
    }

    /// How long one version has been missed, and how far it got.
    pub fn recall(
        &self,
        kernel: &str,
        assumptions: &Specialization,
        width: Option<u32>,
    ) -> Option<(u64, Progress)> {
        let records = lock(&self.records);
        let record = records.iter().find(|record| record.is_of(kernel, assumptions, width))?;
        Some((record.missed, record.progress))
    }

    /// Adds to the records in memory.
    pub fn note(&self, record: Record) {
        merge(&mut lock(&self.records), record);
    }

    /// Writes the records, with what other processes have added meanwhile.
    pub fn save(&self) {
        let mut records = self.stored().unwrap_or_default();
        lock(&self.records).iter().for_each(|record| merge(&mut records, record.clone()));
        self.store(&records);
    }

    fn stored(&self) -> Option<Vec<Record>> {
        Toolchain::current()?.cache()?.get(&self.key?)
    }

    fn store(&self, records: &[Record]) {
        if let Some((cache, key)) = Toolchain::current().and_then(Toolchain::cache).zip(self.key) {
            cache.put(&key, &records);
        }
    }
}

impl Record {
    fn is_of(&self, kernel: &str, assumptions: &Specialization, width: Option<u32>) -> bool {
        self.kernel == kernel && self.assumptions == *assumptions && self.width == width
    }
}

fn merge(records: &mut Vec<Record>, new: Record) {
    if let Some(old) =
        records.iter_mut().find(|old| old.is_of(&new.kernel, &new.assumptions, new.width))
    {
        old.missed = old.missed.max(new.missed);
        old.progress = old.progress.max(new.progress);
        return;
    }
    records.push(new);
    if records.len() > MOST_RECORDS {
        records.sort_by_key(|record| std::cmp::Reverse(record.missed));
        records.pop();
    }
}
