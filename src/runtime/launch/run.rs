//! Carries out a plan, times it, and changes to better code between groups.

use std::iter::{Chain, Once};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::bouts::Bouts;
use super::plan::{ALONE, MOST_CHUNKS_PER_THREAD, Pace, Plan};
use crate::devices::cpu::allocation::OutOfMemory;
use crate::devices::cpu::execution::{Executor, LoadedCode};
use crate::devices::cpu::pool::{Chunks, Runner, fits_stack, threads_worth};
use crate::devices::limits;
use crate::process::nanoseconds;
use crate::runtime::graph::error::Failure;

/// About how often, in nanoseconds, a thread looks for better code.
const LOOK_EVERY: u64 = 500_000;
/// A first work-item that takes less may only have paid for page faults.
const TELLING_PROBE: u64 = 200_000;
/// The pace of a running launch is trusted after this many nanoseconds.
const TELLING_START: u64 = 1_000_000;
/// A launch of fewer nanoseconds than this is timed once in `TIMED_EVERY` runs.
const BRIEF: u64 = 2_000;
const TIMED_EVERY: u32 = 16;

/// The numbers of the chunks that one thread runs: at least one.
type Claims<'a, 'b> = Chain<Once<u64>, &'a mut Chunks<'b>>;

/// One run of a plan.
struct Run<'a> {
    plan: &'a Plan,
    runner: &'a Runner<'a>,
    /// Nanoseconds, summed over threads.
    busy: AtomicU64,
    /// The part of `busy` that was spent waiting for better code.
    waited: AtomicU64,
    /// The part of `busy` that the better version has heard of.
    told: AtomicU64,
    shortage: OnceLock<OutOfMemory>,
}

impl Plan {
    #[inline]
    pub(super) fn run(&self, runner: &Runner) -> Result<(), Failure> {
        if self.skips_timing() && self.run_untimed() {
            return Ok(());
        }
        self.run_timed(runner)
    }

    /// Reading the clock is a good part of a brief launch, so only some of its runs are timed.
    #[inline]
    fn skips_timing(&self) -> bool {
        // A count that is lost to a race does no harm.
        let runs = self.runs.load(Relaxed);
        self.runs.store(runs.wrapping_add(1), Relaxed);
        !runs.is_multiple_of(TIMED_EVERY)
            && self.is_small()
            && !self.choice.code().facts.has_loops
            && self.kernel.tiers.predict_nanoseconds(self.items).is_some_and(|time| time < BRIEF)
    }

    /// Returns false, having run nothing, if this thread lacks the stack or the memory.
    #[inline]
    fn run_untimed(&self) -> bool {
        let code = self.best_code();
        if !fits_stack(code.stack_bytes()) {
            return false;
        }
        let Ok(mut executor) = Executor::new(&self.call, &self.grid, code) else { return false };
        executor.run(0..self.groups());
        if let Some(better) = &self.choice.better {
            better.note_launch(BRIEF);
        }
        true
    }

    pub(super) fn run_timed(&self, runner: &Runner) -> Result<(), Failure> {
        let run = Run::new(self, runner);
        match self.pace {
            Pace::Alone => {
                let next = run.begin_alone()?;
                run.share_widely(next)?;
            }
            Pace::Shared { chunks, threads } => run.share_as_planned(chunks, threads as usize)?,
            Pace::Probed => {
                run.probe()?;
                if let Some(mut better) = self.for_better_code() {
                    // With this pace the new plan skips the work-item that has run.
                    better.pace = Pace::Probed;
                    let rest = Run::new(&better, runner);
                    return rest.share_widely(0).map(|()| rest.finish());
                }
                run.share_widely(0)?;
            }
        }
        run.finish();
        Ok(())
    }

    #[inline]
    fn best_code(&self) -> &LoadedCode {
        self.choice.better_code().filter(|code| self.fits(code)).unwrap_or(self.choice.code())
    }

    /// Whether this thread can run other code than the plan was made for.
    #[inline]
    pub(super) fn fits(&self, code: &LoadedCode) -> bool {
        let private_bytes = code.facts.memory.private_bytes(self.grid.local);
        private_bytes.is_some_and(|bytes| bytes <= limits::PRIVATE_BYTES)
            && fits_stack(code.stack_bytes())
    }
}

impl<'a> Run<'a> {
    #[inline]
    fn new(plan: &'a Plan, runner: &'a Runner<'a>) -> Self {
        let [busy, waited, told] = [0; 3].map(AtomicU64::new);
        Self { plan, runner, busy, waited, told, shortage: OnceLock::new() }
    }

    /// Tells the plan, the kernel and its better version how long the run took.
    #[inline]
    fn finish(self) {
        let plan = self.plan;
        let busy = self.busy.into_inner() - self.waited.into_inner();
        plan.kernel.tiers.record(plan.items, busy);
        plan.measured.store(busy, Relaxed);
        if let Some(better) = &plan.choice.better {
            better.note_launch(busy.saturating_sub(self.told.into_inner()));
        }
    }

    /// Runs groups on this thread while the launch is as small as predicted. Returns their number.
    #[inline]
    fn begin_alone(&self) -> Result<u64, Failure> {
        let (plan, groups) = (self.plan, self.plan.groups());
        let done = AtomicU64::new(groups);
        self.on_threads(self.runner, 1, |_, start| {
            let code = plan.best_code();
            let mut executor = Executor::new(&plan.call, &plan.grid, code)?;
            // With loops, this launch may be far longer than the last.
            let trial = if code.facts.has_loops { groups.div_ceil(8) } else { groups };
            executor.run(0..trial);
            if trial < groups && nanoseconds() - start < ALONE {
                executor.run(trial..groups);
            } else {
                done.store(trial, Relaxed);
            }
            Ok(())
        })?;
        Ok(done.into_inner())
    }

    fn probe(&self) -> Result<(), Failure> {
        let plan = self.plan;
        self.on_threads(self.runner, 1, |_, _| {
            Executor::new(&plan.call, &plan.grid.with_local([1; 3]), plan.choice.code())?.run(0..1);
            Ok(())
        })?;
        let time = self.busy.load(Relaxed);
        let ahead = time.saturating_mul(plan.items - 1) / self.runner.threads() as u64;
        if time >= TELLING_PROBE {
            plan.choice.wait_if_worth_it(self.runner.threads() as u64, ahead);
        }
        Ok(())
    }

    /// Runs all groups on as few threads as planned, unless the first of them take far longer.
    #[inline]
    fn share_as_planned(&self, chunks: u64, threads: usize) -> Result<(), Failure> {
        let (plan, team) = (self.plan, self.runner.with_threads(threads));
        let mut next = 0;
        // With loops, this launch may be far longer than the last.
        if threads < self.runner.threads() && plan.choice.code().facts.has_loops {
            next = plan.groups() / 8;
            self.share(&team, 0..next, chunks)?;
            if threads_worth(self.busy.load(Relaxed), u64::MAX) > threads as u64 {
                return self.share_widely(next);
            }
        }
        self.share(&team, next..plan.groups(), chunks)
    }

    /// Runs the groups from `first` on, whose time is unknown, on all threads.
    #[inline]
    fn share_widely(&self, first: u64) -> Result<(), Failure> {
        let chunks = self.runner.threads() as u64 * MOST_CHUNKS_PER_THREAD;
        self.share(self.runner, first..self.plan.groups(), chunks)
    }

    #[inline]
    fn share(&self, runner: &Runner, range: Range<u64>, chunks: u64) -> Result<(), Failure> {
        let (first, groups) = (range.start, range.end - range.start);
        if groups == 0 {
            return Ok(());
        }
        let count = chunks.min(groups);
        let bound =
            |chunk| first + (u128::from(groups) * u128::from(chunk) / u128::from(count)) as u64;
        self.on_threads(runner, count, |chunks, start| {
            self.work(chunks.map(|chunk| bound(chunk)..bound(chunk + 1)), start)
        })
    }

    /// One thread's part of a shared launch.
    fn work(&self, runs: impl Iterator<Item = Range<u64>>, start: u64) -> Result<(), OutOfMemory> {
        let plan = self.plan;
        let mut code = plan.best_code();
        let mut executor = Executor::new(&plan.call, &plan.grid, code)?;
        let mut watch = Watch { start, looked: start, groups: 0, stride: 1 };
        let mut bouts = Bouts::default();
        for mut groups in runs {
            if groups.start == 0 && plan.pace == Pace::Probed {
                for (cut, group) in plan.grid.rest_of_first_group() {
                    Executor::new(&plan.call, &cut, code)?.run(group..group + 1);
                }
                groups.start = 1;
            }
            while !groups.is_empty() {
                let may_improve =
                    plan.choice.better.is_some() && std::ptr::eq(code, plan.choice.code());
                let rival = || plan.choice.rival().filter(|(_, code)| plan.fits(code));
                if rival().is_some() {
                    drop(executor);
                    while let Some(rival) = rival().filter(|_| !groups.is_empty()) {
                        bouts.run_turn(plan, rival, &mut groups)?;
                    }
                    code = plan.best_code();
                    executor = Executor::new(&plan.call, &plan.grid, code)?;
                    continue;
                }
                let step = (groups.end - groups.start).min(if may_improve {
                    watch.stride
                } else {
                    u64::MAX
                });
                executor.run(groups.start..groups.start + step);
                groups.start += step;
                if may_improve
                    && self.look(&mut watch, step)
                    && !std::ptr::eq(code, plan.best_code())
                {
                    drop(executor);
                    code = plan.best_code();
                    executor = Executor::new(&plan.call, &plan.grid, code)?;
                }
            }
        }
        Ok(())
    }

    /// Counts `groups` more as run on the first code, and says whether to look for better.
    fn look(&self, watch: &mut Watch, groups: u64) -> bool {
        let (plan, now) = (self.plan, nanoseconds());
        watch.groups += groups;
        if now - watch.looked < LOOK_EVERY {
            watch.stride = watch.groups;
            return false;
        }
        let Some(better) = &plan.choice.better else { return false };
        self.told.fetch_add(now - watch.looked, Relaxed);
        better.note_time(now - watch.looked);
        let spent = now - watch.start;
        let per_group = (spent / watch.groups).max(1);
        let share = plan.groups() / self.runner.threads() as u64;
        let ahead = per_group.saturating_mul(share.saturating_sub(watch.groups));
        (watch.looked, watch.stride) = (now, (LOOK_EVERY / per_group).max(1));
        if spent >= TELLING_START {
            plan.choice.wait_if_worth_it(self.runner.threads() as u64, ahead);
            // A wait is no part of the kernel's pace.
            watch.looked = nanoseconds();
            watch.start += watch.looked - now;
            self.waited.fetch_add(watch.looked - now, Relaxed);
        }
        true
    }

    /// Calls `body` on each thread that takes part, with the time at which it began.
    #[inline]
    fn on_threads(
        &self,
        runner: &Runner,
        chunks: u64,
        body: impl Fn(Claims, u64) -> Result<(), OutOfMemory> + Sync,
    ) -> Result<(), Failure> {
        runner.run(chunks, self.plan.choice.code().stack_bytes(), |claims| {
            let Some(first) = claims.next() else { return };
            let _span = tracing::info_span!("groups", name = self.plan.kernel.signature().name);
            let start = nanoseconds();
            if let Err(shortage) = body(std::iter::once(first).chain(claims), start) {
                _ = self.shortage.set(shortage);
            }
            self.busy.fetch_add(nanoseconds() - start, Relaxed);
        })?;
        self.shortage.get().map_or(Ok(()), |shortage| {
            let name = &self.plan.kernel.signature().name;
            Err(Failure::Resources(format!("kernel `{name}`: for its private memory, {shortage}")))
        })
    }
}

/// How one thread is getting on with the code that it began on.
struct Watch {
    start: u64,
    looked: u64,
    groups: u64,
    /// How many groups to run before reading the clock again.
    stride: u64,
}
