//! The items of `threads.rs` on Shuttle, which runs one thread at a time and has no clock.

use std::sync::Arc;
use std::time::Duration;

use shuttle::rand::RngCore;
use shuttle::thread;

use super::PoolError;

pub(super) struct Workers(usize);

impl Workers {
    pub fn start(_cpus: &Arc<[usize]>, count: usize, _pinned: bool) -> Result<Self, PoolError> {
        Ok(Self(count))
    }

    pub fn count(&self) -> usize {
        self.0
    }

    pub fn wake(&self, body: impl FnOnce() + Send + 'static) {
        thread::Builder::new().name("worker".into()).spawn(body).expect("a model has room");
    }

    pub fn include_this_thread(&self) -> bool {
        thread::current().name() == Some("worker")
    }
}

/// Returns one of a few CPUs at random, since a thread may be moved at any time.
pub(super) fn current_cpu() -> usize {
    shuttle::rand::thread_rng().next_u32() as usize % 3
}

pub(super) fn sleep(_: Duration) {
    thread::yield_now();
}

/// Returns true for a worker. Other threads have room only for a job that asks for no stack.
pub fn fits_stack(stack: usize) -> bool {
    stack == 0 || Workers(0).include_this_thread()
}

/// Gives up after so few turns that many schedules reach the code that sleeps.
#[derive(Default)]
pub(super) struct Spin {
    turns: u32,
}

impl Spin {
    pub fn again(&mut self) -> bool {
        self.turns += 1;
        self.turns < 3
    }

    pub fn again_within(&mut self, _limit: Duration) -> bool {
        self.again()
    }
}
