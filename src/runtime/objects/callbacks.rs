//! Functions of the application that the driver calls back.
//!
//! Event callbacks have a thread of their own. On a thread that waits they could deadlock on a lock
//! that the application holds there, and on a worker a slow one would hold up commands.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::devices::cpu::float_environment::DefaultFloats;
use crate::process::{PerProcess, spawn_thread};
use crate::sync::{Condvar, Lock, assert_no_lock_held, rank};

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
    assert_no_lock_held("the application runs");
    let _floats = DefaultFloats::isolate();
    function();
}

/// Runs its callbacks when it is dropped, the newest first.
#[derive(Default)]
pub struct Destructors(Lock<Vec<Callback>, rank::Leaf>);

impl Destructors {
    /// Adds a callback.
    pub fn push(&self, callback: Callback) {
        self.0.lock().push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *self.0.lock());
        callbacks.into_iter().rev().for_each(Callback::call);
    }
}

/// The thread that runs event callbacks.
#[derive(Default)]
struct CallbackThread {
    queue: Lock<CallbackQueue, rank::CallbackQueue>,
    arrived: Condvar,
    one_returned: Condvar,
    /// The callbacks ever posted, or about to be.
    posted: AtomicU64,
    /// The callbacks that have returned.
    returned: AtomicU64,
    /// One more than `returned` while a callback has outlasted a waiting thread's patience.
    stuck_at: AtomicU64,
}

#[derive(Default)]
struct CallbackQueue {
    callbacks: VecDeque<Callback>,
    has_thread: bool,
}

static THREAD: PerProcess<CallbackThread> = PerProcess::new();
thread_local!(static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) });

fn thread() -> &'static CallbackThread {
    THREAD.get_or_init(CallbackThread::default)
}

/// Starts the callback thread if this process has none. Comes before any [`post`].
pub fn start() -> std::io::Result<()> {
    let thread = thread();
    let mut queue = thread.queue.lock();
    if !queue.has_thread {
        spawn_thread("ferrocl-events", 8 << 20, || thread.run())?;
        queue.has_thread = true;
    }
    Ok(())
}

/// Makes a change and posts the callbacks for it, so that whoever sees the change can
/// [`wait_for_posted`].
pub fn post(callbacks: Vec<Callback>, change: impl FnOnce()) {
    let thread = thread();
    thread.posted.fetch_add(callbacks.len() as u64, Ordering::SeqCst);
    change();
    thread.queue.lock().callbacks.extend(callbacks);
    thread.arrived.notify_one();
}

/// Gives the callbacks posted so far a moment to finish. Many programs expect that of a wait,
/// though the specification does not promise it; others hold a lock that a callback needs.
#[inline]
pub fn wait_for_posted() {
    const PATIENCE: Duration = Duration::from_millis(50);
    let Some(thread) = THREAD.get() else { return };
    let posted = thread.posted.load(Ordering::SeqCst);
    let returned = || thread.returned.load(Ordering::SeqCst);
    let is_stuck = thread.stuck_at.load(Ordering::Relaxed) == returned() + 1;
    if returned() < posted && !is_stuck && !IS_CALLBACK_THREAD.get() {
        let queue = thread.queue.lock();
        drop(thread.one_returned.wait_timeout_while(queue, PATIENCE, |_| returned() < posted));
        if returned() < posted {
            thread.stuck_at.store(returned() + 1, Ordering::Relaxed);
        }
    }
}

impl CallbackThread {
    fn run(&self) {
        IS_CALLBACK_THREAD.set(true);
        let mut queue = self.queue.lock();
        loop {
            queue = self.arrived.wait_while(queue, |queue| queue.callbacks.is_empty());
            let next = queue.callbacks.pop_front();
            drop(queue);
            next.into_iter().for_each(Callback::call);
            queue = self.queue.lock();
            self.returned.fetch_add(1, Ordering::SeqCst);
            self.one_returned.notify_all();
        }
    }
}
