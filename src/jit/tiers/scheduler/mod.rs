//! Decides which versions are compiled when, and keeps two threads from compiling the same one.
//!
//! An *order* is a wish for a version, and a *job* a compile that is under way. Optional code is
//! compiled by background threads, which end when nothing is left to do. No lock is held during a
//! job, and all of this belongs to one process, so a forked child starts with no orders and no jobs.

mod admission;

use std::cell::Cell;
use std::ptr;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

pub use self::admission::Cause;
use self::admission::Load;
use super::Version;
use super::history::History;
use super::policy::MILLISECOND;
use crate::devices::Device;
use crate::devices::cpu::topology;
use crate::jit::compiler::Urgency;
use crate::jit::toolchain::BuildFailure;
use crate::process::{ForkGuard, PerProcess, nanoseconds, spawn_thread};
use crate::sync::lock;

const STACK_BYTES: usize = 1 << 20;
/// A guess starts no sooner than this, since a launch that follows at once tells more.
const GUESS_DELAY: u64 = MILLISECOND;
/// A guess that has found no idle core after this long is dropped.
const GUESS_LIFETIME: u64 = 10_000 * MILLISECOND;
/// A process stops guessing once it has spent this long on code that no launch had asked for.
const GUESS_BUDGET: u64 = 2000 * MILLISECOND;
const MOST_ORDERED_GUESSES: usize = 64;
/// The least time between two rounds of saving histories.
const SAVE_INTERVAL: u64 = 10 * MILLISECOND;
/// Bounds on how often the cores are looked at while orders wait for one.
const NAPS: (u64, u64) = (MILLISECOND, 50 * MILLISECOND);

#[derive(Default)]
struct Scheduler {
    state: Mutex<State>,
    /// Wakes the free thread.
    has_work: Condvar,
    job_ended: Condvar,
}

#[derive(Default)]
struct State {
    /// The oldest first.
    orders: Vec<Task>,
    jobs: Vec<Task>,
    unsaved: Vec<Arc<History>>,
    next_save: u64,
    /// Background threads that have no job.
    free_threads: usize,
    /// Threads of the application or of launches that wait for a job.
    waiting: usize,
    spent_on_guesses: u64,
}

/// An order or a job.
#[derive(Clone)]
pub struct Task {
    /// Weak, so that the code of a released program is not compiled.
    pub version: Weak<Version>,
    pub cause: Cause,
    /// When it was ordered or started.
    pub since: u64,
    /// Whether it is a guess that a launch has shown to be wrong.
    is_refuted: bool,
}

/// Where a version stands with the scheduler.
#[derive(Clone, Copy)]
pub enum Stage {
    Ordered(Cause),
    /// It has been compiling for this many nanoseconds.
    Compiling(u64),
}

fn scheduler() -> &'static Scheduler {
    static SCHEDULER: PerProcess<Scheduler> = PerProcess::new();
    SCHEDULER.get_or_init(Scheduler::default)
}

fn state() -> MutexGuard<'static, State> {
    lock(&scheduler().state)
}

/// Has a version compiled in the background, or raises the urgency of its order.
#[cold]
pub fn order(version: &Arc<Version>, cause: Cause) {
    state().order(version, cause);
}

/// Takes back a guess that has not started. One that has is stopped if it `is_refuted`.
pub fn withdraw_guess(version: &Version, is_refuted: bool) {
    let mut state = state();
    state.orders.retain(|order| !(order.is_for(version) && order.cause.is_guess()));
    if let Some(job) = state.jobs.iter_mut().find(|job| job.is_for(version)) {
        job.is_refuted = is_refuted;
    }
}

/// Has a history written soon.
pub fn save(history: &Arc<History>) {
    let mut state = state();
    if !state.unsaved.iter().any(|unsaved| Arc::ptr_eq(unsaved, history)) {
        state.unsaved.push(Arc::clone(history));
        state.call_thread();
    }
}

/// Returns none if the version is neither ordered nor being compiled.
pub fn stage(version: &Version) -> Option<Stage> {
    let state = state();
    let find = |tasks: &[Task]| tasks.iter().find(|task| task.is_for(version)).cloned();
    let compiling = find(&state.jobs).map(|job| Stage::Compiling(nanoseconds() - job.since));
    compiling.or_else(|| Some(Stage::Ordered(find(&state.orders)?.cause)))
}

/// The jobs, and then the orders.
pub fn tasks() -> [Vec<Task>; 2] {
    let state = state();
    [state.jobs.clone(), state.orders.clone()]
}

/// Has a version compiled at once, and sleeps until it is or `limit` nanoseconds have passed.
pub fn wait(version: &Arc<Version>, limit: u64) {
    let mut state = state();
    state.order(version, Cause::Awaited);
    state.waiting += 1;
    let is_pending = |state: &mut State| {
        let is_ordered = state.orders.iter().any(|order| order.is_for(version));
        state.is_compiling(version) || is_ordered && state.free_threads > 0
    };
    let waited =
        scheduler().job_ended.wait_timeout_while(state, Duration::from_nanos(limit), is_pending);
    waited.unwrap_or_else(PoisonError::into_inner).0.waiting -= 1;
}

/// Compiles a version on the calling thread, unless a job that is under way gives its code.
pub fn compile_now(version: &Arc<Version>) -> Result<(), BuildFailure> {
    let mut state = state();
    state.waiting += 1;
    let ended = scheduler().job_ended.wait_while(state, |state| state.is_compiling(version));
    let mut state = ended.unwrap_or_else(PoisonError::into_inner);
    let _job = Job::start(&mut state, version, Cause::Needed);
    drop(state);
    let _guard = ForkGuard::take();
    version.compile(Cause::Needed, Urgency::Needed)
}

impl Task {
    fn new(version: &Arc<Version>, cause: Cause) -> Self {
        Self { version: Arc::downgrade(version), cause, since: nanoseconds(), is_refuted: false }
    }

    fn is_for(&self, version: &Version) -> bool {
        ptr::eq(self.version.as_ptr(), version)
    }
}

impl State {
    fn is_compiling(&self, version: &Version) -> bool {
        self.jobs.iter().any(|job| job.is_for(version))
    }

    fn order(&mut self, version: &Arc<Version>, cause: Cause) {
        let mut tasks = self.jobs.iter_mut().chain(&mut self.orders);
        if let Some(task) = tasks.find(|task| task.is_for(version)) {
            task.cause = task.cause.max(cause);
        } else if version.is_pending() && (!cause.is_guess() || self.has_room_for_guess()) {
            self.orders.push(Task::new(version, cause));
        }
        self.call_thread();
    }

    fn has_room_for_guess(&self) -> bool {
        self.spent_on_guesses < GUESS_BUDGET
            && self.orders.iter().filter(|it| it.cause.is_guess()).count() < MOST_ORDERED_GUESSES
    }

    fn has_work(&self) -> bool {
        !self.orders.is_empty() || !self.unsaved.is_empty()
    }

    /// Sees to it that a free thread looks at the work. Where no thread can be had, the next call
    /// tries again.
    fn call_thread(&mut self) {
        if !self.has_work() {
        } else if self.free_threads > 0 {
            scheduler().has_work.notify_one();
        } else if spawn_thread("ferrocl-optimize", STACK_BYTES, work).is_ok() {
            self.free_threads += 1;
        }
    }

    /// The most urgent order, if it may start. Of equally urgent ones, that of the hottest kernel.
    fn next_order(&mut self, now: u64) -> Option<(Arc<Version>, Cause)> {
        let may_guess = self.spent_on_guesses < GUESS_BUDGET;
        self.orders.retain(|order| {
            let is_stale =
                order.cause.is_guess() && (!may_guess || now - order.since > GUESS_LIFETIME);
            !is_stale && order.version.strong_count() > 0
        });
        let (version, cause) = (self.orders.iter().rev())
            .filter(|order| !order.cause.is_guess() || now - order.since >= GUESS_DELAY)
            .filter_map(|order| Some((order.version.upgrade()?, order.cause)))
            .max_by_key(|(version, cause)| (*cause, version.heat()))?;
        let device = Device::root().ok()?;
        let load = Load {
            cores: device.compute_units,
            occupied: device.pool.occupied(),
            waiting: self.waiting,
            jobs: self.jobs.iter().map(|job| (job.cause, now - job.since)).collect(),
        };
        load.admits(cause).then_some((version, cause))
    }
}

/// A job's entry in the list, which goes even if the job panics.
struct Job<'a> {
    version: &'a Arc<Version>,
    is_needed: bool,
}

impl<'a> Job<'a> {
    fn start(state: &mut State, version: &'a Arc<Version>, cause: Cause) -> Self {
        state.orders.retain(|order| !order.is_for(version));
        state.jobs.push(Task::new(version, cause));
        Self { version, is_needed: cause == Cause::Needed }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        let mut state = state();
        state.waiting -= usize::from(self.is_needed);
        let job = state.jobs.extract_if(.., |job| job.is_for(self.version)).last();
        if let Some(guess) = job.filter(|job| job.cause.is_guess()) {
            state.spent_on_guesses += nanoseconds() - guess.since;
        }
        scheduler().job_ended.notify_all();
    }
}

/// The life of a background thread, which was counted as free.
fn work() {
    // The thread that started this one may be bound to one CPU, and compilers would inherit that.
    Device::root().iter().for_each(|device| topology::confine_thread(&device.cpus));
    let mut state = state();
    loop {
        let now = nanoseconds();
        if let Some((version, cause)) = state.next_order(now) {
            let job = Job::start(&mut state, &version, cause);
            state.free_threads -= 1;
            state.call_thread();
            drop(state);
            compile_optional(job, cause);
            drop(version);
            state = self::state();
            state.free_threads += 1;
        } else if now >= state.next_save && !state.unsaved.is_empty() {
            state.next_save = now + SAVE_INTERVAL;
            let unsaved = std::mem::take(&mut state.unsaved);
            drop(state);
            let guard = ForkGuard::take();
            unsaved.iter().for_each(|history| history.save());
            drop(guard);
            state = self::state();
        } else if state.has_work() && state.free_threads == 1 {
            let newest = state.orders.last().map_or(now, |order| order.since);
            let nap = Duration::from_nanos(((now - newest) / 16).clamp(NAPS.0, NAPS.1));
            let woken = scheduler().has_work.wait_timeout(state, nap);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        } else {
            state.free_threads -= 1;
            return state.call_thread();
        }
    }
}

fn compile_optional(job: Job, cause: Cause) {
    // A guess is given up when it is refuted, its program is released, or it has used up the budget.
    // Other code is still worth having in the cache.
    let was_wanted = Cell::new(true);
    let is_wanted = || {
        let state = state();
        let mut guesses = state.jobs.iter().filter(|task| task.cause.is_guess());
        was_wanted.set(guesses.find(|task| task.is_for(job.version)).is_none_or(|guess| {
            !guess.is_refuted
                && Arc::strong_count(job.version) > 1
                && nanoseconds() - guess.since < GUESS_BUDGET
        }));
        was_wanted.get()
    };
    let urgency = Urgency::Optional { is_awaited: cause == Cause::Awaited, is_wanted: &is_wanted };
    let _guard = ForkGuard::take();
    match job.version.compile(cause, urgency) {
        Ok(()) => job.version.save_outcome(),
        Err(failure) if was_wanted.get() => job.version.give_up(&failure),
        Err(_) => job.version.note_abandoned(),
    }
}
