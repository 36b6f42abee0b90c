//! Runs checked code, and reports the faults that it finds.
//!
//! The code tests bounds by itself, and follows unwritten values through private memory. It tells a
//! `Watcher` of each failure, of each barrier, and of accesses to local and global memory.
//!
//! | Lives as long as | Modules |
//! |---|---|
//! | a thread's share of a launch | `watcher`, with `barriers` and `races` |
//! | a launch | `objects`, `global`, `global_races` |
//! | a memory object | `shadow` |
//! | the process | `host`, `order`, `leaks` |

mod barriers;
mod cells;
mod global;
mod global_races;
mod host;
mod leaks;
mod objects;
mod order;
mod races;
pub mod report;
mod shadow;
mod watcher;

use std::collections::{BTreeMap, HashSet};
use std::ffi::c_char;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use blake3::Hash;
use ferrocl_abi::check::{Action, Site, Watch};

use self::global::GlobalMemory;
pub use self::host::Checked;
use self::host::Mapping;
pub(crate) use self::objects::Objects;
use self::order::Order;
use self::report::{Entry, Fault, FaultKind, Step, WorkItem};
pub(crate) use self::shadow::Shadow;
pub(crate) use self::watcher::{Access, Observer, Place};
use self::watcher::{Audience, Watcher, checked_host_call};
use super::Launch;
use super::report_file::ReportFile;
use crate::config::CONFIG;
use crate::devices::cpu::allocation::OutOfMemory;
use crate::devices::cpu::execution::{Call, Executor};
use crate::devices::cpu::geometry::volume;
use crate::devices::cpu::guard::{self, Incident};
use crate::devices::cpu::pool::{Chunks, Runner};
use crate::process::{announce, nanoseconds};
use crate::runtime::Failure;
use crate::runtime::objects::program::KernelCode;
use crate::sync::lock;

const CHUNKS_PER_THREAD: u64 = 64;

/// Says what the checks find, each thing once.
pub(crate) struct Checker {
    report: ReportFile,
    /// What has been said of each program, so that it is said once.
    told: Mutex<HashSet<(Option<Hash>, String)>>,
    order: Mutex<Order>,
    maps: Mutex<Arc<Vec<Mapping>>>,
    /// How many objects of each kind the application has references to.
    held: Mutex<BTreeMap<&'static str, i64>>,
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
        let report = ReportFile(config.check_report.clone());
        config.check.then(|| Self {
            report,
            told: Mutex::default(),
            order: Mutex::default(),
            maps: Mutex::default(),
            held: Mutex::default(),
        })
    }

    fn is_news(&self, kernel: Option<&KernelCode>, subject: String) -> bool {
        lock(&self.told).insert((kernel.map(|it| it.tiers.ir().hash()), subject))
    }
}

/// A run of checked code that is not the application's.
pub(crate) struct Survey {
    pub groups: Range<u64>,
    /// What each group finds in every byte of its local and private memory.
    pub filler: u8,
    pub limit: Option<Duration>,
}

/// The methods that run groups need a launch whose `code` is checked.
impl Launch<'_> {
    /// Runs the launch on all threads, and reports its faults.
    pub fn check(&self, runner: &Runner, checker: &Checker) -> Result<(), Failure> {
        let name = &self.kernel.signature().name;
        if checker.is_news(Some(self.kernel), name.clone()) {
            checker.report.append(&Entry::Kernel(name.clone()));
        }
        let memory = GlobalMemory::new(checker, self);
        let call = self.checked_call(Some(&memory));
        let count = volume(self.grid.groups).min(runner.threads() as u64 * CHUNKS_PER_THREAD);
        let outcomes = Mutex::new(Vec::new());
        let work = |chunks: &mut Chunks| {
            let outcome = self.work(&call, &memory, chunks, count);
            lock(&outcomes).push(outcome);
        };
        let start = nanoseconds();
        self.guarded(runner, &call, || Ok(runner.run(count, self.code.stack_bytes(), work)?))?;
        let busy = (nanoseconds() - start) * count.min(runner.threads() as u64);
        self.kernel.tiers.record(volume(self.grid.global), busy);
        let found: Result<Vec<_>, _> = lock(&outcomes).drain(..).collect();
        let found = found.map_err(|shortage| self.out_of_memory(shortage))?;
        merge(found.into_iter().flatten()).for_each(|fault| self.publish(fault));
        Ok(())
    }

    /// Runs all groups as [`Self::survey_part`] does, and fails if the kernel has to be stopped.
    pub fn survey(
        &self,
        runner: &Runner,
        observer: &mut (dyn Observer + Send),
        filler: u8,
    ) -> Result<Vec<Fault>, Failure> {
        let survey = Survey { groups: 0..volume(self.grid.groups), filler, limit: None };
        match self.survey_part(runner, observer, survey)? {
            (faults, None) => Ok(faults),
            (_, Some(_)) => Err(Failure::Resources("checked code crashed".into())),
        }
    }

    /// Runs groups in order on one thread, with nothing printed, and returns their faults.
    /// `observer` hears of each loop, and of each access to local and global memory.
    pub fn survey_part(
        &self,
        runner: &Runner,
        observer: &mut (dyn Observer + Send),
        survey: Survey,
    ) -> Result<(Vec<Fault>, Option<Incident>), Failure> {
        let (call, observer) = (self.checked_call(None), Mutex::new(observer));
        let work = || -> Result<_, OutOfMemory> {
            let mut executor = Executor::new(&call, self.grid, self.code)?;
            let mut observer = lock(&observer);
            let mut watcher =
                Watcher::new(self, executor.scratch(), Audience::Survey(&mut **observer));
            for group in survey.groups.clone() {
                executor.fill_scratch(survey.filler);
                watcher.run_group(&mut executor, group);
            }
            Ok(watcher.faults.into_values().collect())
        };
        let outcome = Mutex::new(Ok(Vec::new()));
        let body = |chunks: &mut Chunks| chunks.for_each(|_| *lock(&outcome) = work());
        let (ran, incident) =
            guard::watch(&call, survey.limit, || runner.run(1, self.code.stack_bytes(), body));
        ran?;
        let faults = std::mem::replace(&mut *lock(&outcome), Ok(Vec::new()));
        let faults = faults.map_err(|shortage| self.out_of_memory(shortage))?;
        Ok((merge(faults.into_iter()).map(|fault| self.with_source(fault)).collect(), incident))
    }

    /// Describes what the work-item with this global id does at a place.
    pub fn step(&self, Place { action, file, line }: Place, id: [u64; 3]) -> Step {
        let action = match action {
            Action::Read => "read",
            Action::Write => "write",
            Action::Update | Action::OrderedUpdate | Action::Synchronize => "atomic access",
            Action::Barrier => "barrier",
            Action::Loop => "loop",
            Action::Branch => "branch",
            Action::Declaration => "declaration",
        };
        Step { action: action.into(), work_item: self.work_item(id), file, line, source: None }
    }

    fn work_item(&self, id: [u64; 3]) -> WorkItem {
        let (grid, has_groups) = (self.grid, self.kernel.signature().observes_groups);
        let axes = || 0..grid.dimensions as usize;
        let each = |part: fn(u64, u64) -> u64| {
            has_groups
                .then(|| axes().map(|it| part(id[it] - grid.offset[it], grid.local[it])).collect())
        };
        WorkItem {
            global: id[axes()].to_vec(),
            local: each(|a, b| a % b),
            group: each(|a, b| a / b),
        }
    }

    /// Adds the text of the step's line, where the program's source is known.
    pub fn add_source(&self, step: &mut Step) {
        let history = self.tools.histories.of(self.kernel.tiers.ir());
        step.source = history.and_then(|history| history.line(&step.file, step.line));
    }

    /// How many neighbouring work-items run in lock step, and so cannot race.
    pub fn lock_step(&self) -> u32 {
        let kernel = self.kernel.signature();
        if kernel.uses_sub_groups { kernel.sub_group_size() } else { 1 }
    }

    /// A survey, which has no `memory`, hears of every access and of loops.
    fn checked_call(&self, memory: Option<&GlobalMemory>) -> Call {
        let everything = std::ptr::from_ref::<Watch>(&Watch::All).expose_provenance();
        let extents = self.objects.0.iter().flat_map(|object| {
            let region = memory.and_then(|memory| memory.region_of(&object.span));
            let watch = region.map_or(everything, |region| region.watch_address());
            [object.extent.before, object.extent.size, watch as u64]
        });
        let mut arguments = self.call.arguments.clone();
        arguments.extend(extents.chain([memory.is_none().into()]).flat_map(u64::to_ne_bytes));
        Call { arguments, host_call: checked_host_call, ..*self.call }
    }

    fn out_of_memory(&self, shortage: OutOfMemory) -> Failure {
        let name = &self.kernel.signature().name;
        Failure::Resources(format!("kernel `{name}`: for its private memory, {shortage}"))
    }

    fn work(
        &self,
        call: &Call,
        memory: &GlobalMemory,
        chunks: &mut Chunks,
        count: u64,
    ) -> Result<Vec<Fault>, OutOfMemory> {
        let _span = tracing::info_span!("groups", name = self.kernel.signature().name);
        let mut executor = Executor::new(call, self.grid, self.code)?;
        let mut watcher = Watcher::new(self, executor.scratch(), Audience::Check(memory));
        let groups = u128::from(volume(self.grid.groups));
        let bound = |chunk: u64| (groups * u128::from(chunk) / u128::from(count)) as u64;
        for group in chunks.flat_map(|chunk| bound(chunk)..bound(chunk + 1)) {
            watcher.run_group(&mut executor, group);
        }
        Ok(watcher.faults.into_values().collect())
    }

    fn publish(&self, fault: Fault) {
        let Some(checker) = &self.tools.checker else { return };
        if checker.is_news(Some(self.kernel), subject(&fault)) {
            let fault = self.with_source(fault);
            announce(fault.to_string().trim_end());
            checker.report.append(&Entry::Fault(Box::new(fault)));
        }
    }

    fn with_source(&self, mut fault: Fault) -> Fault {
        self.add_source(&mut fault.step);
        if let Some(other) = fault.kind.other_step() {
            self.add_source(other);
        }
        fault
    }
}

/// Returns a key that is equal for faults that one report covers: a line's accesses of one kind to one object.
fn subject(fault: &Fault) -> String {
    let place = |step: &Step| format!("{}:{:010} {}", step.file, step.line, step.action);
    if let FaultKind::DataRace { object, other, .. } = &fault.kind {
        // Either of two accesses can be the earlier.
        let (one, two) = (place(&fault.step), place(other));
        return format!("{} {} {} {object}", fault.kernel, (&one).max(&two), (&one).min(&two));
    }
    format!("{} {} {}", fault.kernel, place(&fault.step), fault.kind.subject())
}

/// Merges faults with one subject, sorts them by line, and keeps each one's lowest work-item.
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
