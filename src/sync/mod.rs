//! Locks with a rank, which survive a panic: every entry point catches panics, and the driver
//! carries on.
//!
//! A thread takes locks in the order of [`rank`], and holds none while the application's code or
//! the compiler runs. Debug builds check both. With the feature `model-check`, the primitives are
//! Shuttle's, so that tests can choose how threads interleave.

pub mod rank;

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
#[cfg(not(feature = "model-check"))]
use std::sync as primitives;
use std::sync::PoisonError;
use std::time::Duration;

pub use primitives::atomic;
#[cfg(feature = "model-check")]
use shuttle::sync as primitives;

pub use self::rank::assert_no_lock_held;
use self::rank::{Held, Rank};

/// Locks a mutex that has no rank.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A mutex whose place in the lock order is `R`.
pub struct Lock<T, R>(primitives::Mutex<T>, PhantomData<R>);

/// Access to the value of a [`Lock`], which is released when this is dropped.
pub struct Guard<'a, T> {
    inner: primitives::MutexGuard<'a, T>,
    held: Held,
    #[cfg(feature = "model-check")]
    mutex: &'a primitives::Mutex<T>,
}

impl<T, R: Rank> Lock<T, R> {
    /// Makes an unlocked mutex.
    pub const fn new(value: T) -> Self {
        Self(primitives::Mutex::new(value), PhantomData)
    }

    /// Blocks until this thread has the lock.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> Guard<'_, T> {
        Guard {
            held: Held::new::<R>(),
            inner: self.0.lock().unwrap_or_else(PoisonError::into_inner),
            #[cfg(feature = "model-check")]
            mutex: &self.0,
        }
    }
}

impl<T: Default, R: Rank> Default for Lock<T, R> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

/// A condition variable for a [`Lock`].
#[derive(Default)]
pub struct Condvar(primitives::Condvar);

impl Condvar {
    /// Releases the lock and sleeps for as long as `condition` holds.
    pub fn wait_while<'a, T>(
        &self,
        guard: Guard<'a, T>,
        condition: impl FnMut(&mut T) -> bool,
    ) -> Guard<'a, T> {
        let inner = self.0.wait_while(guard.inner, condition);
        Guard { inner: inner.unwrap_or_else(PoisonError::into_inner), ..guard }
    }

    /// Releases the lock and sleeps for as long as `condition` holds, but at most for `limit`.
    #[cfg(not(feature = "model-check"))]
    pub fn wait_timeout_while<'a, T>(
        &self,
        guard: Guard<'a, T>,
        limit: Duration,
        condition: impl FnMut(&mut T) -> bool,
    ) -> Guard<'a, T> {
        let woken = self.0.wait_timeout_while(guard.inner, limit, condition);
        Guard { inner: woken.unwrap_or_else(PoisonError::into_inner).0, held: guard.held }
    }

    /// Lets other threads run. Shuttle has no clock, so the limit may expire at any point.
    #[cfg(feature = "model-check")]
    pub fn wait_timeout_while<'a, T>(
        &self,
        guard: Guard<'a, T>,
        _limit: Duration,
        _condition: impl FnMut(&mut T) -> bool,
    ) -> Guard<'a, T> {
        let Guard { inner, held, mutex } = guard;
        drop(inner);
        shuttle::thread::yield_now();
        Guard { inner: mutex.lock().unwrap_or_else(PoisonError::into_inner), held, mutex }
    }

    /// Wakes one thread that waits.
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Wakes every thread that waits.
    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
