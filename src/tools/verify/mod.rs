//! Runs each launch on quick and on optimized code from the same memory, and compares the results.
//!
//! 1. All memory that the launch can write is copied. If the kernel follows pointers that are not
//!    its arguments, a run of checked code finds that memory first.
//! 2. Quick code runs with nothing printed, and what it changed is kept and undone.
//! 3. Optimized code runs as it would without this tool.
//! 4. If the two differ, more runs of checked code look for something that allows it. The
//!    application then goes on with the result of quick code.

mod discovery;
mod order;
mod reference;
mod regions;
pub mod report;
mod snapshot;

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use blake3::Hash;
use ferrocl_abi::protocol::Tier;
use ferrocl_abi::signature::{Argument, ArgumentKind};

use self::discovery::Discovery;
use self::order::RaceDetector;
use self::reference::{Reference, References};
use self::regions::Region;
use self::report::{Cause, Entry, Verdict};
use self::snapshot::{Changes, Snapshot};
use super::capture::{CaptureError, Description, Recorder};
use super::check::report::FaultKind;
use super::check::{Access, Observer};
use super::report_file::ReportFile;
use super::{Launch, Tools};
use crate::config::CONFIG;
use crate::devices::cpu::guard;
use crate::devices::cpu::pool::Runner;
use crate::object::Ref;
use crate::process::{PerProcess, announce};
use crate::runtime::launch::Range;
use crate::runtime::objects::context::Context;
use crate::runtime::objects::kernel::Arguments;
use crate::runtime::objects::program::KernelCode;
use crate::runtime::{Failure, Kernel};
use crate::sync::lock;

/// What the verified launches of a process share.
pub(crate) struct Verifier {
    recorder: Recorder,
    report: ReportFile,
    references: References,
    launches: AtomicU64,
    /// The kinds of verdict that have been announced, by program and kernel.
    told: Mutex<HashSet<(Hash, String, Discriminant<Verdict>)>>,
    turn: PerProcess<Mutex<()>>,
}

/// A launch that is enqueued, and will be verified when it runs.
pub(crate) struct Verification {
    verifier: &'static Verifier,
    reference: Arc<Reference>,
    context: Ref<Context>,
    regions: Vec<Region>,
    /// Whether an argument points to memory whose size is unknown.
    has_unknown_memory: bool,
    description: Result<Description, CaptureError>,
}

/// The result of quick code, which has been undone.
struct QuickRun {
    regions: Vec<Region>,
    snapshot: Snapshot,
    changes: Changes,
    reads_clock: bool,
    /// False if the kernel has no quick code, so that general optimized code stood in.
    is_quick: bool,
}

impl Verifier {
    pub(super) fn from_environment() -> Option<Self> {
        Some(Self {
            recorder: Recorder::new(CONFIG.tools.verify.clone()?),
            report: ReportFile(CONFIG.tools.verify_report.clone()),
            references: References::default(),
            launches: AtomicU64::new(0),
            told: Mutex::default(),
            turn: PerProcess::new(),
        })
    }

    /// Waits until no other command runs. What one wrote during a launch would be undone with it.
    pub fn take_turn(&self) -> MutexGuard<'_, ()> {
        lock(self.turn.get_or_init(Mutex::default))
    }

    fn publish(&self, kernel: &KernelCode, launch: u64, verdict: Verdict) {
        let entry = Entry { kernel: kernel.signature().name.clone(), launch, verdict };
        let subject =
            || (kernel.tiers.ir().hash(), entry.kernel.clone(), discriminant(&entry.verdict));
        if !matches!(entry.verdict, Verdict::Same) && lock(&self.told).insert(subject()) {
            announce(&entry);
        }
        self.report.append(&entry);
    }
}

impl Verification {
    /// Returns none if the tool is off.
    pub fn prepare(
        tools: &'static Tools,
        kernel: &Kernel,
        code: &Arc<KernelCode>,
        arguments: &Arguments,
        range: &Range,
    ) -> Option<Self> {
        let verifier = tools.verifier.as_ref()?;
        let reference = verifier.references.of(code);
        // Like all code, this is compiled at enqueue.
        _ = reference.quick(code);
        let (regions, has_unknown_memory) = Region::of_arguments(kernel, arguments);
        Some(Self {
            verifier,
            reference,
            context: kernel.program.context.clone(),
            regions,
            has_unknown_memory,
            description: Description::new(tools, kernel, code, arguments, range),
        })
    }

    /// `launch` has the optimized code, and `run_optimized` runs it.
    pub fn run(
        &self,
        runner: &Runner,
        launch: &Launch,
        run_optimized: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let _turn = self.verifier.take_turn();
        let number = self.verifier.launches.fetch_add(1, Relaxed) + 1;
        guard::turn_on();
        let quick = self.run_quick(runner, launch);
        let mut outcome = run_optimized();
        let verdict = match quick {
            Ok(quick) if outcome.is_ok() => self.judge(runner, launch, number, &quick),
            Ok(quick) => {
                let verdict = self.judge_failure(runner, launch, number, &quick);
                outcome = outcome
                    .or_else(|it| matches!(verdict, Verdict::Fails { .. }).then_some(()).ok_or(it));
                verdict
            }
            Err(reason) => Verdict::NotCompared { reason },
        };
        self.verifier.publish(launch.kernel, number, verdict);
        outcome
    }

    fn run_quick(&self, runner: &Runner, launch: &Launch) -> Result<QuickRun, String> {
        let is_pipe = |argument: &Argument| matches!(argument.kind, ArgumentKind::Pipe { .. });
        if launch.kernel.signature().arguments.iter().any(is_pipe) {
            return Err("it uses a pipe, whose packets have no specified order".into());
        }
        if launch.kernel.signature().uses_device_queues {
            return Err("it uses device-side queues, and what it enqueues cannot be undone".into());
        }
        let code = self.reference.quick(launch.kernel)?;
        let mut regions = self.regions.clone();
        let globals =
            launch.call.globals..launch.call.globals + launch.kernel.globals_bytes() as usize;
        regions.push(Region::untyped("the program-scope variables".into(), globals));
        if self.has_unknown_memory || launch.code.facts.follows_pointers {
            regions.extend(self.discover(runner, launch, &regions)?);
        }
        let snapshot = take_snapshot(&regions)?;
        let ran = reference::run_muted(runner, code, launch.call, launch.grid);
        let (changes, is_quick) = (snapshot.revert(), code.facts.tier == Tier::Quick);
        Ok(QuickRun { regions, snapshot, changes, reads_clock: ran?, is_quick })
    }

    /// Finds the regions, beyond the `known` ones, that the launch writes.
    fn discover(
        &self,
        runner: &Runner,
        launch: &Launch,
        known: &[Region],
    ) -> Result<Vec<Region>, String> {
        let code = self.reference.checked(launch.kernel)?;
        if code.facts.follows_pointers {
            return Err("it follows pointers in functions that are too large to watch".into());
        }
        let (snapshot, mut discovery) = (take_snapshot(known)?, Discovery::new(known));
        let faults = Launch { code, ..*launch }.survey(runner, &mut discovery, 0);
        let found = discovery.undo(&self.context.shared_memory);
        snapshot.revert();
        faults.map(|_| found).map_err(|failure| failure.to_string())
    }

    /// Compares the memory as it is with the result of quick code, and leaves the latter in it.
    fn judge(&self, runner: &Runner, launch: &Launch, number: u64, quick: &QuickRun) -> Verdict {
        let QuickRun { regions, snapshot, changes, .. } = quick;
        let optimized = snapshot.changes();
        let Some((difference, only_nans)) =
            regions::compare(regions, snapshot, [changes, &optimized])
        else {
            let reason = "it has no quick code, since it uses sub-groups or was built with -g";
            return if quick.is_quick {
                Verdict::Same
            } else {
                Verdict::NotCompared { reason: reason.into() }
            };
        };
        snapshot.revert();
        let mut is_first = false;
        let cause = if only_nans {
            Some((Cause::Nan, "the sign and the payload of a NaN are not specified".into()))
        } else if quick.reads_clock {
            Some((Cause::Clock, "it reads the clock".into()))
        } else {
            let look = || {
                is_first = true;
                self.find_cause(runner, launch, snapshot, [changes, &optimized])
                    .or_else(|| Some((Cause::Fault, regions::broken_restrict(regions)?)))
            };
            self.reference.cause.get_or_init(look).clone()
        };
        let capture = (is_first && cause.is_none()).then(|| self.capture(launch, number, quick));
        snapshot.apply(changes);
        match cause {
            Some((cause, reason)) => Verdict::MayDiffer { difference, cause, reason },
            None => Verdict::Differs { difference, capture: capture.flatten() },
        }
    }

    /// Judges a launch whose optimized code failed, and leaves the result of quick code in memory.
    fn judge_failure(
        &self,
        runner: &Runner,
        launch: &Launch,
        number: u64,
        quick: &QuickRun,
    ) -> Verdict {
        let partial = quick.snapshot.revert();
        let mut is_first = false;
        let cause = self.reference.cause.get_or_init(|| {
            is_first = true;
            self.find_cause(runner, launch, &quick.snapshot, [&quick.changes, &partial])
        });
        let capture = (is_first && cause.is_none()).then(|| self.capture(launch, number, quick));
        quick.snapshot.apply(&quick.changes);
        match cause {
            Some((_, cause)) => Verdict::NotCompared {
                reason: format!("optimized code failed, and may rightly: {cause}"),
            },
            None => Verdict::Fails { capture: capture.flatten() },
        }
    }

    /// Looks for something in the launch that allows two `runs` to differ. The memory is as the
    /// snapshot has it, before and after.
    fn find_cause(
        &self,
        runner: &Runner,
        launch: &Launch,
        snapshot: &Snapshot,
        runs: [&Changes; 2],
    ) -> Option<(Cause, String)> {
        let checked = Launch { code: self.reference.checked(launch.kernel).ok()?, ..*launch };
        let changing = runs.into_iter().flat_map(Changes::spans);
        let mut detector = RaceDetector::new(changing, checked.lock_step());
        let faults = checked.survey(runner, &mut detector, 0);
        let from_zeros = snapshot.revert();
        if let Some(fault) = faults.ok()?.first() {
            let is_race = matches!(fault.kind, FaultKind::DataRace { .. });
            let cause = if is_race { Cause::Race } else { Cause::Fault };
            return Some((cause, fault.to_string().trim_end().into()));
        }
        detector.found.or_else(|| {
            let faults = checked.survey(runner, &mut NoObserver, u8::MAX);
            let from_ones = snapshot.revert();
            let reason = "its result depends on local or private memory that was never written";
            (faults.is_ok() && from_ones != from_zeros).then(|| (Cause::Unwritten, reason.into()))
        })
    }

    /// Saves the launch with the output of quick code. The memory is as the snapshot has it.
    fn capture(&self, launch: &Launch, number: u64, quick: &QuickRun) -> Option<PathBuf> {
        let (recorder, name) = (&self.verifier.recorder, &launch.kernel.signature().name);
        let description =
            self.description.as_ref().inspect_err(|it| recorder.give_up(number, name, it));
        let apply = || {
            quick.snapshot.apply(&quick.changes);
            Ok::<_, ()>(())
        };
        recorder.record(number, description.ok()?, apply).1
    }
}

/// An observer for a run of which only the result matters.
struct NoObserver;

impl Observer for NoObserver {
    fn access(&mut self, _: Access) {}
}

fn take_snapshot(regions: &[Region]) -> Result<Snapshot, String> {
    // SAFETY: the launch holds its memory objects and its program until it ends. The application
    // must do so for shared allocations, and for any other memory that the kernel writes.
    unsafe { Snapshot::take(regions.iter().map(|region| region.span.clone())) }
        .map_err(|shortage| format!("for a copy of its memory, {shortage}"))
}
