//! Compiles versions behind running kernels, on threads that end when nothing is left to do.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use super::Version;
use crate::devices::Device;
use crate::process::{PerProcess, spawn_thread};
use crate::sync::lock;

/// The compiler gets at most one core in this many, and one at least.
const CORES_PER_THREAD: usize = 4;
const STACK_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Orders {
    /// Weak, so that the code of a released program is not compiled.
    waiting: VecDeque<Weak<Version>>,
    threads: usize,
}

fn orders() -> &'static Mutex<Orders> {
    static ORDERS: PerProcess<Mutex<Orders>> = PerProcess::new();
    ORDERS.get_or_init(Mutex::default)
}

#[cold]
pub fn order(version: &Arc<Version>) {
    let cores = Device::root().map_or(1, |device| device.compute_units);
    let mut orders = lock(orders());
    orders.waiting.push_back(Arc::downgrade(version));
    // Where no thread can be had, the next order tries again.
    if orders.threads < cores.div_ceil(CORES_PER_THREAD)
        && spawn_thread("ferrocl-optimize", STACK_BYTES, work).is_ok()
    {
        orders.threads += 1;
    }
}

fn work() {
    while let Some(version) = next() {
        if let Some(version) = version.upgrade() {
            version.try_make();
        }
    }
}

fn next() -> Option<Weak<Version>> {
    let mut orders = lock(orders());
    let next = orders.waiting.pop_front();
    orders.threads -= usize::from(next.is_none());
    next
}
