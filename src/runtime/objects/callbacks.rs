//! Functions of the application that the driver calls back.
//!
//! Event callbacks have a thread of their own. On a thread that waits they could deadlock on a lock
//! that the application holds there, and on a worker a slow one would hold up commands.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::devices::cpu::float_environment::DefaultFloats;
use crate::process::{PerProcess, spawn_thread};
use crate::sync::lock;

/// A function of the application, with its arguments.
pub struct Callback(Box<dyn FnOnce() + Send>);

impl Callback {
    /// Wraps a closure that calls the application.
    pub fn new(function: impl FnOnce() + Send + 'static) -> Self {
        Self(Box::new(function))
    }

    /// Calls the application on this thread.
    pub fn call(self) {
        call_application(self.0);
    }
}

/// Runs code of the application, and undoes what that does to the floating-point modes.
pub fn call_application(function: impl FnOnce()) {
    let _floats = DefaultFloats::isolate();
    function();
}

/// Runs its callbacks when it is dropped, the newest first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn push(&self, callback: Callback) {
        lock(&self.0).push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *lock(&self.0));
        callbacks.into_iter().rev().for_each(Callback::call);
    }
}

#[derive(Default)]
struct Courier {
    /// With whether the thread was started.
    waiting: Mutex<(VecDeque<Callback>, bool)>,
    arrived: Condvar,
    delivered_one: Condvar,
    announced: AtomicU64,
    delivered: AtomicU64,
    /// The value of `delivered` while a callback has outlasted a thread's patience, plus one.
    stuck_at: AtomicU64,
}

static COURIER: PerProcess<Courier> = PerProcess::new();
thread_local!(static IS_COURIER: Cell<bool> = const { Cell::new(false) });

fn courier() -> &'static Courier {
    COURIER.get_or_init(Courier::default)
}

/// Starts the thread if this process has none. Comes before any [`post`].
pub fn start() -> std::io::Result<()> {
    let courier = courier();
    let mut waiting = lock(&courier.waiting);
    if !waiting.1 {
        spawn_thread("ferrocl-events", 8 << 20, || courier.deliver())?;
        waiting.1 = true;
    }
    Ok(())
}

/// Makes a change and posts the callbacks for it, so that whoever sees the change can [`settle`].
pub fn post(callbacks: Vec<Callback>, change: impl FnOnce()) {
    let courier = courier();
    courier.announced.fetch_add(callbacks.len() as u64, Ordering::SeqCst);
    change();
    lock(&courier.waiting).0.extend(callbacks);
    courier.arrived.notify_one();
}

/// Gives the callbacks posted so far a moment to finish. Many programs expect that of a wait,
/// though the specification does not promise it; others hold a lock that a callback needs.
#[inline]
pub fn settle() {
    const PATIENCE: Duration = Duration::from_millis(50);
    let Some(courier) = COURIER.get() else { return };
    let announced = courier.announced.load(Ordering::SeqCst);
    let delivered = || courier.delivered.load(Ordering::SeqCst);
    let is_stuck = courier.stuck_at.load(Ordering::Relaxed) == delivered() + 1;
    if delivered() < announced && !is_stuck && !IS_COURIER.get() {
        let waiting = lock(&courier.waiting);
        drop(
            courier
                .delivered_one
                .wait_timeout_while(waiting, PATIENCE, |_| delivered() < announced),
        );
        if delivered() < announced {
            courier.stuck_at.store(delivered() + 1, Ordering::Relaxed);
        }
    }
}

impl Courier {
    fn deliver(&self) {
        IS_COURIER.set(true);
        let mut waiting = lock(&self.waiting);
        loop {
            let Some(callback) = waiting.0.pop_front() else {
                waiting = self.arrived.wait(waiting).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            drop(waiting);
            callback.call();
            waiting = lock(&self.waiting);
            self.delivered.fetch_add(1, Ordering::SeqCst);
            self.delivered_one.notify_all();
        }
    }
}
