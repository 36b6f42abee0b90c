//! Keeps the driver usable in a forked child, which has none of its parent's other threads.
//!
//! Two means cover every lock and once-cell that a thread of the driver can hold:
//!
//! - What belongs to threads or descriptors is a [`PerProcess`] value, which the child makes anew.
//! - A thread that works in the background on anything else holds a [`ForkGuard`], and `fork` waits
//!   for it. The thread sets the guard aside, with no lock held, while it waits for the compiler.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::sync::lock;

/// `fork` waits no longer than this, since a guard's holder may be waiting for the forking thread.
const LONGEST_DELAY: Duration = Duration::from_secs(2);

static FORKS: AtomicU32 = AtomicU32::new(0);
static GATE: PerProcess<Gate> = PerProcess::new();
thread_local!(static GUARDS: Cell<u32> = const { Cell::new(0) });

/// A number that differs between a process and each of its ancestors.
#[inline]
pub fn generation() -> u32 {
    FORKS.load(Ordering::Relaxed)
}

/// A value that each process makes for itself. A forked child leaks its parent's, whose threads
/// are gone and whose locks may be held.
pub struct PerProcess<T> {
    current: AtomicPtr<(u32, T)>,
    owns: PhantomData<T>,
}

impl<T> PerProcess<T> {
    /// Holds no value yet.
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    /// The value, if this process has made it.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: a published value is freed only when `self` is dropped.
        let (forks, value) = unsafe { self.current.load(Ordering::Acquire).as_ref() }?;
        (*forks == generation()).then_some(value)
    }

    /// Racing threads may each call `make`; one result is kept.
    #[inline]
    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        loop {
            let stale = self.current.load(Ordering::Acquire);
            match self.get() {
                Some(value) => return value,
                None => self.replace(stale, make()),
            }
        }
    }

    #[cold]
    fn replace(&self, stale: *mut (u32, T), value: T) {
        watch_forks();
        let fresh = Box::into_raw(Box::new((generation(), value)));
        if self.current.compare_exchange(stale, fresh, Ordering::AcqRel, Ordering::Acquire).is_err()
        {
            // SAFETY: `fresh` was never published.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: it came from `Box::into_raw`, and no borrow of `self` remains.
            drop(unsafe { Box::from_raw(*self.current.get_mut()) });
        }
    }
}

/// While one lives, `fork` waits on every other thread. A thread may hold several.
pub struct ForkGuard(PhantomData<*const ()>);

impl ForkGuard {
    /// Waits for a `fork` that is under way.
    pub fn take() -> Self {
        if GUARDS.replace(GUARDS.get() + 1) == 0 {
            gate().enter();
        }
        Self(PhantomData)
    }

    /// Lets `fork` go ahead during a long wait. The caller holds no lock that a child would use.
    pub fn set_aside<T>(wait: impl FnOnce() -> T) -> T {
        struct Aside(u32);
        impl Drop for Aside {
            fn drop(&mut self) {
                gate().enter();
                GUARDS.set(self.0);
            }
        }
        let _aside = (GUARDS.get() > 0).then(|| {
            gate().leave();
            Aside(GUARDS.replace(0))
        });
        wait()
    }
}

impl Drop for ForkGuard {
    fn drop(&mut self) {
        if GUARDS.replace(GUARDS.get() - 1) == 1 {
            gate().leave();
        }
    }
}

#[derive(Default)]
struct Gate {
    counts: Mutex<Counts>,
    changed: Condvar,
}

#[derive(Default)]
struct Counts {
    guarded_threads: usize,
    forks: usize,
}

fn gate() -> &'static Gate {
    GATE.get_or_init(Gate::default)
}

impl Gate {
    fn enter(&self) {
        let counts = self.changed.wait_while(lock(&self.counts), |counts| counts.forks > 0);
        counts.unwrap_or_else(PoisonError::into_inner).guarded_threads += 1;
    }

    fn leave(&self) {
        let mut counts = lock(&self.counts);
        // A guard that a signal handler carried into a child was counted by the parent's gate.
        counts.guarded_threads = counts.guarded_threads.saturating_sub(1);
        if counts.forks > 0 {
            self.changed.notify_all();
        }
    }
}

/// Takes no lock, since a `fork` could catch it held.
fn watch_forks() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.swap(true, Ordering::Relaxed) {
        // SAFETY: the handlers do not unwind, and the library is never unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
    }
}

extern "C" fn before_fork() {
    let (gate, own) = (gate(), usize::from(GUARDS.get() > 0));
    let mut counts = lock(&gate.counts);
    counts.forks += 1;
    drop(gate.changed.wait_timeout_while(counts, LONGEST_DELAY, |it| it.guarded_threads > own));
}

extern "C" fn in_parent() {
    let gate = gate();
    lock(&gate.counts).forks -= 1;
    gate.changed.notify_all();
}

extern "C" fn in_child() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}
