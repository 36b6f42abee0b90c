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
#[cfg(test)]
mod tests;
#[cfg_attr(feature = "model-check", path = "model.rs")]
mod threads;
mod worker;

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};

pub use self::job::Chunks;
pub use self::threads::fits_stack;
use self::threads::{Spin, Workers};

use super::float_environment::DefaultFloats;
use crate::process::PerProcess;
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use crate::sync::{Condvar, Guard, Lock, rank};

/// The most stack that a job may ask for.
pub const MAX_JOB_STACK: usize = 8 << 20;

#[derive(Clone, Debug, thiserror::Error)]
pub enum PoolError {
    #[error("no worker thread could be started: {0}")]
    NoThreads(String),
    #[error("{0} bytes of stack are needed, the limit is {MAX_JOB_STACK}")]
    Stack(usize),
    #[error("the driver panicked while running a command")]
    Panicked,
}

/// What the pool runs, without knowing about commands.
pub trait Runnable: Send + Sync {
    /// May return a task for the same pool that became ready.
    fn run(self: Arc<Self>, runner: &Runner) -> Option<Task>;
}

pub struct Task {
    pub body: Arc<dyn Runnable>,
    pub ticket: Ticket,
    /// Not worth waking a thread for.
    pub small: bool,
}

/// A task's place in a stream of tasks, by which a waiting thread knows its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticket {
    pub stream: usize,
    pub position: u64,
}

/// The tasks that a thread waits for.
pub struct Awaited {
    pub stream: usize,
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
}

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
    /// Starts no thread.
    pub fn new(cpus: Arc<[usize]>, threads: usize, pinned: bool) -> Self {
        Self { cpus, threads, pinned, shared: PerProcess::new() }
    }

    #[inline]
    fn shared(&self) -> &Arc<Shared> {
        self.shared.get_or_init(Arc::default)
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
        Ok(body(&Runner { shared, ticket: Ticket::default() }))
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

    /// The threads that are using a core.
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
            self.call_worker(state);
        }
    }

    /// Returns false if all workers are awake.
    fn call_worker(self: &Arc<Self>, state: &mut State) -> bool {
        let Some(workers) = self.workers.get() else { return false };
        if self.awake.load(Relaxed) >= workers.count() {
            return false;
        }
        self.awake.fetch_add(1, SeqCst);
        self.idle.fetch_add(1, SeqCst);
        if state.watcher == Watcher::Napping {
            state.watcher = Watcher::Called;
            self.alarm.notify_one();
        } else {
            let shared = Arc::clone(self);
            workers.wake(move || shared.work());
        }
        true
    }

    /// Calls workers until `wanted` are idle or no core is free.
    fn recruit(self: &Arc<Self>, wanted: usize) {
        let is_short = || self.idle.load(SeqCst) < wanted && self.occupied() < self.threads();
        if is_short() {
            let mut state = self.state();
            for _ in 0..wanted {
                if !is_short() || !self.call_worker(&mut state) {
                    break;
                }
            }
        }
    }

    /// Runs a task and those that it makes ready, as far as they are `awaited`.
    fn run_chain(self: &Arc<Self>, mut task: Task, awaited: Option<&Awaited>) {
        /// A worker gives other streams a turn after this many tasks.
        const TURN: u32 = 256;
        for count in 1u32.. {
            let runner = Runner { shared: self, ticket: task.ticket };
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
            if self.jobs.join_any(Some(awaited), || {}) {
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
