//! The threads of a device: a private Rayon pool, and the application's threads while they wait.
//!
//! A *task* is a command that is ready to run. A *job* is the chunks of a running task, open to
//! every thread. Three rules keep launches cheap:
//!
//! - A small task wakes nobody. It lies in the list for the thread that will wait for it, and one
//!   worker, the watcher, looks between naps for a task that was left lying.
//! - A thread that finishes a task goes straight on to the task that this made ready, and the
//!   others spin for a moment, so that back-to-back launches see no sleep and no wake-up.
//! - Waiting threads count against the device's cores, so that a worker steps back for them.

mod job;
mod segments;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
#[cfg_attr(feature = "model-check", path = "model.rs")]
mod threads;
mod worker;

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};

pub use self::segments::Chunks;
pub use self::threads::fits_stack;
use self::threads::{Spin, Workers};

use super::float_environment::DefaultFloats;
use super::topology::Locality;
use crate::process::PerProcess;
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use crate::sync::{Condvar, Guard, Lock, rank};

/// The most stack that a job may ask for.
pub const MAX_JOB_STACK: usize = 8 << 20;

/// One thread wakes at most this many, which each wake more. A wake-up is a system call, and a
/// leader that made a hundred would start on its own chunks half a millisecond late.
const FAN_OUT: usize = 4;
/// With fewer nanoseconds of work than this, a thread costs a job more than it gives.
const LEAST_SHARE: u64 = 6_000;

/// Returns how many of `threads` a job of so many nanoseconds, summed over threads, should be
/// shared among, if it is shared at all.
pub fn threads_worth(nanoseconds: u64, threads: u64) -> u64 {
    (nanoseconds / LEAST_SHARE).max(2).min(threads)
}

/// Returns how many sleeping workers one thread wakes for a job with so many vacancies.
fn wake_ups(vacancies: usize, idle_workers: usize, free_cores: usize) -> usize {
    vacancies.saturating_sub(idle_workers).min(free_cores).min(FAN_OUT)
}

/// Why the pool could not run something.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PoolError {
    /// The system refused even one thread.
    #[error("no worker thread could be started: {0}")]
    NoThreads(String),
    /// A job asked for more than [`MAX_JOB_STACK`].
    #[error("{0} bytes of stack are needed, the limit is {MAX_JOB_STACK}")]
    Stack(usize),
    /// A fault of the driver's was caught.
    #[error("the driver panicked while running a command")]
    Panicked,
}

/// What the pool runs, without knowing about commands.
pub trait Runnable: Send + Sync {
    /// Runs it. May return a task for the same pool that became ready.
    fn run(self: Arc<Self>, runner: &Runner) -> Option<Task>;
}

/// Something that is ready to run.
pub struct Task {
    /// What runs.
    pub body: Arc<dyn Runnable>,
    /// Which waiting thread may run it.
    pub ticket: Ticket,
    /// Whether it is too brief to be worth waking a thread for.
    pub small: bool,
}

/// A task's place in a stream of tasks, by which a waiting thread knows its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticket {
    /// Any number that tells streams apart.
    pub stream: usize,
    /// Its place in the stream.
    pub position: u64,
}

/// The tasks that a thread waits for.
pub struct Awaited {
    /// The stream that they are in.
    pub stream: usize,
    /// Their places in it.
    pub positions: RangeInclusive<u64>,
}

impl Awaited {
    fn includes(&self, ticket: Ticket) -> bool {
        self.stream == ticket.stream && self.positions.contains(&ticket.position)
    }
}

/// A running task's access to the other threads.
pub struct Runner<'a> {
    shared: &'a Arc<Shared>,
    ticket: Ticket,
    most_threads: usize,
}

/// The threads of one device.
pub struct Pool {
    cpus: Arc<[usize]>,
    threads: usize,
    /// Each worker keeps to one CPU, and waiting threads do not help.
    pinned: bool,
    shared: PerProcess<Arc<Shared>>,
}

/// Keeps a value that threads poll away from values that they write.
#[repr(align(128))]
#[derive(Default)]
struct Padded<T>(T);

#[derive(Default)]
struct Shared {
    workers: OnceLock<Workers>,
    cpus: Arc<[usize]>,
    /// Read for the first job that is shared.
    locality: OnceLock<Locality>,
    state: Padded<Lock<State, rank::PoolState>>,
    /// Ends the watcher's nap.
    alarm: Condvar,
    /// Tasks ever put in the list. Written under the lock, like `urgent` and `awake`.
    listed: Padded<AtomicU64>,
    /// Small tasks ever noted as following another.
    backlog: Padded<AtomicU64>,
    /// Whether workers should take tasks at once. False while the list is empty.
    urgent: Padded<AtomicBool>,
    /// Workers that are running or looking for work, or were called to.
    awake: AtomicUsize,
    /// Those of them that have no work.
    idle: AtomicUsize,
    /// Application threads that are helping.
    helpers: Padded<AtomicUsize>,
    jobs: job::Board,
}

#[derive(Default)]
struct State {
    /// Each with the value that `listed` had.
    tasks: VecDeque<(u64, Task)>,
    watcher: Watcher,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Watcher {
    #[default]
    Absent,
    Napping,
    Called,
}

impl Pool {
    /// Makes a pool of `threads` workers on these CPUs. It starts none yet.
    pub fn new(cpus: Arc<[usize]>, threads: usize, pinned: bool) -> Self {
        Self { cpus, threads, pinned, shared: PerProcess::new() }
    }

    #[inline]
    fn shared(&self) -> &Arc<Shared> {
        self.shared
            .get_or_init(|| Arc::new(Shared { cpus: Arc::clone(&self.cpus), ..Shared::default() }))
    }

    /// Starts the workers if this process has none yet.
    #[inline]
    pub fn start(&self) -> Result<(), PoolError> {
        let shared = self.shared();
        if shared.workers.get().is_none() {
            let _one_at_a_time = shared.state();
            if shared.workers.get().is_none() {
                _ = shared.workers.set(Workers::start(&self.cpus, self.threads, self.pinned)?);
            }
        }
        Ok(())
    }

    /// Adds a task. The pool has been started.
    #[inline]
    pub fn submit(&self, mut task: Task) {
        task.small &= !self.pinned;
        self.shared().submit(task);
    }

    /// Tells of a task that is not ready yet, since it follows another.
    #[inline]
    pub fn note_backlog(&self, small: bool) {
        let shared = self.shared();
        if small {
            // Only a hint, so a count lost to a race does no harm.
            shared.backlog.0.store(shared.backlog.0.load(Relaxed) + 1, Relaxed);
        } else {
            // It should not be held up by a small task that lies waiting.
            shared.flush();
        }
    }

    /// Has the workers take small tasks now, since no thread may come to wait for them.
    pub fn flush(&self) {
        self.shared().flush();
    }

    /// The threads that are working or looking for work, those of the application included.
    pub fn occupied(&self) -> usize {
        self.shared().occupied()
    }

    /// Lets the calling thread run jobs outside any task.
    pub fn lead<T>(&self, body: impl FnOnce(&Runner) -> T) -> Result<T, PoolError> {
        self.start()?;
        let shared = self.shared();
        let _seat = shared.seat_helper();
        Ok(body(&shared.runner(Ticket::default())))
    }

    /// Works on awaited tasks until `done`, or until the caller had better sleep.
    pub fn help(&self, awaited: &Awaited, done: impl Fn() -> bool) {
        if !self.pinned {
            self.shared().help(awaited, done);
        }
    }
}

impl Shared {
    fn state(&self) -> Guard<'_, State> {
        self.state.0.lock()
    }

    fn threads(&self) -> usize {
        self.workers.get().map_or(0, Workers::count)
    }

    fn runner(self: &Arc<Self>, ticket: Ticket) -> Runner<'_> {
        Runner { shared: self, ticket, most_threads: usize::MAX }
    }

    fn locality(&self) -> &Locality {
        self.locality.get_or_init(|| Locality::of(&self.cpus))
    }

    /// Returns the number of threads that are using a core.
    fn occupied(&self) -> usize {
        self.awake.load(SeqCst) + self.helpers.0.load(SeqCst)
    }

    fn submit(self: &Arc<Self>, task: Task) {
        let mut state = self.state();
        if !task.small {
            self.urgent.0.store(true, SeqCst);
        }
        let serial = self.listed.0.load(Relaxed);
        state.tasks.push_back((serial, task));
        self.listed.0.store(serial + 1, Relaxed);
        self.attend(&mut state);
    }

    fn flush(self: &Arc<Self>) {
        let mut state = self.state();
        if !state.tasks.is_empty() {
            self.urgent.0.store(true, SeqCst);
            self.attend(&mut state);
        }
    }

    /// Sees to it that some worker will come to the tasks in the list.
    fn attend(self: &Arc<Self>, state: &mut State) {
        if state.tasks.is_empty() {
            if self.urgent.0.load(Relaxed) {
                self.urgent.0.store(false, SeqCst);
            }
            return;
        }
        let watched = state.watcher == Watcher::Napping && !self.urgent.0.load(Relaxed);
        if !watched && self.idle.load(SeqCst) == 0 {
            self.wake(self.call_workers(state, 1));
        }
    }

    /// Counts up to `wanted` more workers as awake and idle, the watcher first. Returns how many of
    /// them the caller must [wake](Self::wake).
    fn call_workers(&self, state: &mut State, wanted: usize) -> usize {
        let called = wanted.min(self.threads().saturating_sub(self.awake.load(Relaxed)));
        if called == 0 {
            return 0;
        }
        self.awake.fetch_add(called, SeqCst);
        self.idle.fetch_add(called, SeqCst);
        if state.watcher != Watcher::Napping {
            return called;
        }
        state.watcher = Watcher::Called;
        self.alarm.notify_one();
        called - 1
    }

    fn wake(self: &Arc<Self>, count: usize) {
        for workers in std::iter::repeat_n(self.workers.get(), count).flatten() {
            let shared = Arc::clone(self);
            workers.wake(move || shared.work());
        }
    }

    /// Wakes this thread's share of the workers for a job with so many vacancies.
    fn recruit(self: &Arc<Self>, vacancies: usize) {
        let free_cores = || self.threads().saturating_sub(self.occupied());
        let wanted = || wake_ups(vacancies, self.idle.load(SeqCst), free_cores());
        if vacancies > 0 && wanted() > 0 {
            let mut state = self.state();
            let count = self.call_workers(&mut state, wanted());
            drop(state);
            self.wake(count);
        }
    }

    /// Runs a task and those that it makes ready, as far as they are `awaited`.
    fn run_chain(self: &Arc<Self>, mut task: Task, awaited: Option<&Awaited>) {
        /// A worker gives other streams a turn after this many tasks.
        const TURN: u32 = 256;
        for count in 1u32.. {
            let runner = self.runner(task.ticket);
            let Some(next) = task.body.run(&runner) else { return };
            task = next;
            match awaited {
                Some(awaited) if !awaited.includes(task.ticket) => break,
                None if count % TURN == 0 && !self.state().tasks.is_empty() => {
                    task.small = false;
                    break;
                }
                _ if count == u32::MAX - 1 => break,
                _ => {}
            }
        }
        self.submit(task);
    }

    fn take_awaited(self: &Arc<Self>, awaited: &Awaited) -> Option<Task> {
        /// Looking further would make many waits on a long list quadratic.
        const REACH: usize = 64;
        let mut state = self.state();
        let mut tickets = state.tasks.iter().take(REACH).map(|(_, task)| task.ticket);
        let index = tickets.position(|ticket| awaited.includes(ticket));
        let task = index.and_then(|index| state.tasks.remove(index));
        if task.is_none() && !state.tasks.is_empty() {
            // What the caller waits for may depend on them.
            self.urgent.0.store(true, SeqCst);
        }
        self.attend(&mut state);
        task.map(|(_, task)| task)
    }

    fn help(self: &Arc<Self>, awaited: &Awaited, done: impl Fn() -> bool) {
        let _seat = self.seat_helper();
        let mut spin = Spin::default();
        let mut searched = None;
        while !done() {
            let listed = Some(self.listed.0.load(Relaxed));
            if searched != listed {
                if let Some(task) = self.take_awaited(awaited) {
                    self.run_chain(task, Some(awaited));
                    spin = Spin::default();
                    continue;
                }
                searched = listed;
            }
            if self.occupied() > self.threads() && self.idle.load(SeqCst) == 0 {
                break;
            }
            if self.join_any(Some(awaited), || {}) {
                spin = Spin::default();
            } else if !spin.again() {
                break;
            }
        }
    }

    fn seat_helper(self: &Arc<Self>) -> Seat<'_> {
        self.helpers.0.fetch_add(1, SeqCst);
        Seat(self, DefaultFloats::isolate())
    }
}

/// An application thread's claim on a core. The exception flags that kernels raise there do not
/// reach the application.
struct Seat<'a>(&'a Arc<Shared>, #[allow(dead_code)] DefaultFloats);

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.helpers.0.fetch_sub(1, SeqCst);
        if self.0.jobs.any_open() {
            self.0.recruit(1);
        }
    }
}
