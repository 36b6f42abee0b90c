//! The life of a worker: work, spin, watch for a while, then sleep in Rayon.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use super::threads::Spin;
use super::{Shared, Task, Watcher};

/// A worker leaves a new task alone this long, for an application that waits right away.
const GRACE: Duration = Duration::from_micros(2);
/// A small task that nobody waits for starts after one or two of these.
const NAP: Duration = Duration::from_micros(250);
/// An application that enqueues this many small tasks during a nap is about to wait for them. A
/// worker on its heels would only slow it, by fighting over cache lines and the allocator.
const BURST: u64 = 200;
/// The watcher leaves a burst alone for at most this many naps.
const BURST_NAPS: u32 = 8;
/// The watcher goes to sleep after this many naps in which nothing was submitted.
const QUIET_NAPS: u32 = 16;

impl Shared {
    /// The Rayon job of a worker that was counted as awake and idle.
    pub(super) fn work(self: &Arc<Self>) {
        let mut spin = Spin::default();
        let mut was_busy = true;
        loop {
            if let Some(task) = self.take_urgent(was_busy) {
                self.run_chain(task, None);
            } else if self.is_surplus() || !self.join_any(None, || self.leave_idle()) {
                was_busy = false;
                // One core is kept for the application, or for the thread that leads a job.
                let needed = !self.is_surplus() && self.idle.load(Relaxed) < self.threads();
                if needed && spin.again() {
                    continue;
                }
                if !self.rest() {
                    return;
                }
                (spin, was_busy) = (Spin::default(), true);
                continue;
            }
            self.idle.fetch_add(1, SeqCst);
            (spin, was_busy) = (Spin::default(), true);
        }
    }

    fn is_surplus(&self) -> bool {
        self.occupied() > self.threads()
    }

    /// The last idle worker to join a job has another look after the list.
    fn leave_idle(self: &Arc<Self>) {
        if self.idle.fetch_sub(1, SeqCst) == 1 {
            self.attend(&mut self.state());
        }
    }

    fn take_urgent(self: &Arc<Self>, at_once: bool) -> Option<Task> {
        if !self.urgent.0.load(SeqCst) {
            return None;
        }
        if !at_once {
            let mut spin = Spin::default();
            while spin.again_within(GRACE) {
                if !self.urgent.0.load(Relaxed) {
                    return None;
                }
            }
        }
        let mut state = self.state();
        let (_, task) = state.tasks.pop_front()?;
        self.idle.fetch_sub(1, SeqCst);
        self.attend(&mut state);
        Some(task)
    }

    /// Gives up the core. Returns true if the worker is awake and idle again.
    fn rest(&self) -> bool {
        let mut state = self.state();
        self.idle.fetch_sub(1, SeqCst);
        self.awake.fetch_sub(1, SeqCst);
        let rise = || {
            self.awake.fetch_add(1, SeqCst);
            self.idle.fetch_add(1, SeqCst);
            true
        };
        let has_job = || self.jobs.any_open() && self.occupied() < self.threads();
        if self.urgent.0.load(SeqCst) || has_job() {
            return rise();
        }
        if state.watcher != Watcher::Absent {
            return false;
        }

        let (mut quiet_naps, mut burst_naps) = (0, 0);
        while quiet_naps < QUIET_NAPS {
            state.watcher = Watcher::Napping;
            let listed_before = self.listed.0.load(Relaxed);
            let backlog_before = self.backlog.0.load(Relaxed);
            state = self.alarm.wait_timeout_while(state, NAP, |it| it.watcher == Watcher::Napping);
            if std::mem::take(&mut state.watcher) == Watcher::Called {
                return true;
            }
            let is_overdue = state.tasks.front().is_some_and(|(serial, _)| *serial < listed_before);
            let is_burst = self.backlog.0.load(Relaxed) >= backlog_before + BURST;
            burst_naps = if is_overdue { burst_naps + 1 } else { 0 };
            if is_overdue && (!is_burst || burst_naps > BURST_NAPS) {
                self.urgent.0.store(true, SeqCst);
                return rise();
            }
            let is_quiet = state.tasks.is_empty() && self.listed.0.load(Relaxed) == listed_before;
            quiet_naps = if is_quiet { quiet_naps + 1 } else { 0 };
        }
        false
    }
}
