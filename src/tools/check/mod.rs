//! Runs checked code, and reports the faults that it finds.
//!
//! The code tests bounds by itself. It tells a [`Watcher`] of each failure, of each access to local
//! memory and of each barrier.

mod barriers;
mod races;
pub mod report;
mod watcher;

use std::collections::{BTreeMap, HashSet};
use std::ffi::c_char;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use blake3::Hash;
use ferrocl_abi::check::{Extent, Site};

use self::report::{Entry, Fault, FaultKind, Step};
use self::watcher::{Watcher, checked_host_call};
use super::Tools;
use crate::config::CONFIG;
use crate::devices::cpu::allocation::OutOfMemory;
use crate::devices::cpu::execution::{Call, Executor, LoadedCode};
use crate::devices::cpu::geometry::{Grid, volume};
use crate::devices::cpu::pool::{Chunks, Runner};
use crate::process::announce;
use crate::runtime::objects::kernel::{Arguments, Binding};
use crate::runtime::objects::program::KernelCode;
use crate::runtime::{Failure, Kernel};
use crate::sync::lock;

const CHUNKS_PER_THREAD: u64 = 64;

pub struct Checker {
    report: Option<PathBuf>,
    /// What has been said of each program, so that it is said once.
    told: Mutex<HashSet<(Hash, String)>>,
}

/// Tells the faults of a launch apart, by the addresses of their sites and of their object's name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FaultKey([usize; 3]);

impl FaultKey {
    fn new(site: &Site, other: Option<&Site>, object: *const c_char) -> Self {
        let address = |site: &Site| std::ptr::from_ref(site).addr();
        Self([address(site), other.map_or(0, address), object.addr()])
    }
}

impl Checker {
    pub(super) fn from_environment() -> Option<Self> {
        let config = &*CONFIG.tools;
        config.check.then(|| Self { report: config.check_report.clone(), told: Mutex::default() })
    }

    fn is_news(&self, kernel: &KernelCode, subject: String) -> bool {
        lock(&self.told).insert((kernel.tiers.ir().hash(), subject))
    }

    fn append(&self, entry: &Entry) {
        let Some(path) = &self.report else { return };
        let line = serde_json::to_string(entry).unwrap_or_default() + "\n";
        let opened = OpenOptions::new().append(true).create(true).open(path);
        if let Err(error) = opened.and_then(|mut file| file.write_all(line.as_bytes())) {
            announce(format_args!("cannot write {}: {error}", path.display()));
        }
    }
}

/// The table that checked code expects after the argument block.
pub(crate) fn extents(kernel: &Kernel, given: &Arguments) -> Vec<u8> {
    let extent = |(argument, binding): (_, &Binding)| match binding {
        Binding::Memory { span, .. } => Extent { before: 0, size: span.len() as u64 },
        Binding::Local(size) => Extent { before: 0, size: *size },
        Binding::Address(_) => {
            let address = given.address(argument);
            let found = kernel.program.context.shared_memory.find(address);
            let (start, size) = found.map_or((0, usize::MAX), |(start, it)| (start, it.size));
            Extent { before: (address - start) as u64, size: size as u64 }
        }
        Binding::Unset | Binding::Plain | Binding::Sampler(_) => Extent::default(),
    };
    let extents = kernel.signature().arguments.iter().zip(&given.bindings).map(extent);
    extents.flat_map(|it| [it.before, it.size]).flat_map(u64::to_ne_bytes).collect()
}

pub(crate) struct CheckedLaunch<'a> {
    pub tools: &'a Tools,
    pub checker: &'a Checker,
    pub kernel: &'a KernelCode,
    pub code: &'a LoadedCode,
    pub call: &'a Call,
    pub grid: &'a Grid,
}

impl CheckedLaunch<'_> {
    pub fn run(&self, runner: &Runner, extents: &[u8]) -> Result<(), Failure> {
        let name = &self.kernel.signature().name;
        if self.checker.is_news(self.kernel, name.clone()) {
            self.checker.append(&Entry::Kernel(name.clone()));
        }
        let arguments = [&self.call.arguments[..], extents, &0u64.to_ne_bytes()].concat();
        let call = Call { arguments, host_call: checked_host_call, ..*self.call };
        let count = volume(self.grid.groups).min(runner.threads() as u64 * CHUNKS_PER_THREAD);
        let outcomes = Mutex::new(Vec::new());
        runner.run(count, self.code.stack_bytes(), |chunks| {
            let outcome = self.work(&call, chunks, count);
            lock(&outcomes).push(outcome);
        })?;
        let found: Result<Vec<_>, _> = lock(&outcomes).drain(..).collect();
        let found = found.map_err(|shortage| {
            Failure::Resources(format!("kernel `{name}`: for its private memory, {shortage}"))
        })?;
        merge(found.into_iter().flatten()).for_each(|fault| self.publish(fault));
        Ok(())
    }

    fn work(
        &self,
        call: &Call,
        chunks: &mut Chunks,
        count: u64,
    ) -> Result<Vec<Fault>, OutOfMemory> {
        let _span = tracing::info_span!("groups", name = self.kernel.signature().name);
        let mut executor = Executor::new(call, self.grid, self.code)?;
        let mut watcher = Watcher::new(self, executor.local_block());
        let groups = u128::from(volume(self.grid.groups));
        let bound = |chunk: u64| (groups * u128::from(chunk) / u128::from(count)) as u64;
        for group in chunks.flat_map(|chunk| bound(chunk)..bound(chunk + 1)) {
            watcher.begin_group(group);
            executor.set_host((&raw mut watcher).cast());
            executor.run(group..group + 1);
            watcher.end_group();
        }
        Ok(watcher.faults.into_values().collect())
    }

    fn publish(&self, mut fault: Fault) {
        if !self.checker.is_news(self.kernel, subject(&fault)) {
            return;
        }
        if let Some(history) = self.tools.histories.of(self.kernel.tiers.ir()) {
            let quote = |step: &mut Step| step.source = history.line(&step.file, step.line);
            quote(&mut fault.step);
            if let FaultKind::DataRace { other, .. } = &mut fault.kind {
                quote(other);
            }
        }
        announce(fault.to_string().trim_end());
        self.checker.append(&Entry::Fault(Box::new(fault)));
    }
}

/// The same for faults that one report covers: a line's accesses of one kind to one object.
fn subject(fault: &Fault) -> String {
    let place = |step: &Step| format!("{}:{:010} {}", step.file, step.line, step.action);
    let detail = match &fault.kind {
        FaultKind::OutOfBounds { object, .. } => object.clone(),
        FaultKind::DataRace { object, other, .. } => {
            // Either of two accesses can be the earlier.
            let (one, two) = (place(&fault.step), place(other));
            return format!("{} {} {} {object}", fault.kernel, (&one).max(&two), (&one).min(&two));
        }
        FaultKind::NullPointer { .. } | FaultKind::DivergentBarrier { .. } => String::new(),
    };
    format!("{} {} {detail}", fault.kernel, place(&fault.step))
}

/// In the order of their lines, and each with its first work-item, whichever thread ran that.
fn merge(faults: impl Iterator<Item = Fault>) -> impl Iterator<Item = Fault> {
    let mut faults: Vec<_> = faults.collect();
    faults.sort_by_cached_key(|fault| {
        let offset = match fault.kind {
            FaultKind::OutOfBounds { offset, .. } | FaultKind::DataRace { offset, .. } => offset,
            _ => 0,
        };
        (fault.step.work_item.global.iter().rev().copied().collect::<Vec<_>>(), offset)
    });
    let mut merged = BTreeMap::<String, Fault>::new();
    for fault in faults {
        let times = fault.times;
        merged.entry(subject(&fault)).and_modify(|first| first.times += times).or_insert(fault);
    }
    merged.into_values()
}
