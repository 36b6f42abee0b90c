//! Locks that survive a panic: every entry point catches panics, and the driver carries on.
//!
//! Lock order: a queue's order, its batch or an event's links, then a pool's state or the callback
//! thread's list. No other lock is held while one is taken, and none while application code runs.
//!
//! Before those come a kernel's arguments, a program's variables, a kernel's versions or the making
//! of one, and then a program's builds, the compiler's pool or the background orders.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
