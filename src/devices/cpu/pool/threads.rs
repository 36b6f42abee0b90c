//! What the pool needs of the operating system: threads, their stacks, and ways to wait briefly.
//! `model.rs` has the same items for tests that choose how threads interleave.

use std::sync::Arc;
pub(super) use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{MAX_JOB_STACK, PoolError};
use crate::devices::cpu::topology;
pub(super) use crate::devices::cpu::topology::current_cpu;
use crate::process::{spawn_thread, stack_left};

/// How long a thread without work keeps its core: a few times the cost of waking it again.
const SPIN: Duration = Duration::from_micros(150);
/// After this long, a spinning thread lets other runnable threads have its core.
const YIELD_AFTER: Duration = Duration::from_micros(20);
/// Room for the driver's frames, and for the thread-local storage that glibc puts on the stack.
const OWN_STACK: usize = 2 << 20;
/// Room for the driver's frames and for a signal handler, beyond what a job asks for.
const STACK_MARGIN: usize = 64 << 10;

/// The workers of one pool. Those with nothing to do sleep in Rayon.
pub(super) struct Workers(rayon::ThreadPool);

impl Workers {
    /// Starts as many of `count` threads as the system allows.
    pub fn start(cpus: &Arc<[usize]>, mut count: usize, pinned: bool) -> Result<Self, PoolError> {
        loop {
            let started = rayon::ThreadPoolBuilder::new()
                .num_threads(count)
                .panic_handler(drop)
                .spawn_handler(|thread| {
                    let (cpus, index) = (Arc::clone(cpus), thread.index());
                    let name = format!("ferrocl-{index}");
                    spawn_thread(&name, MAX_JOB_STACK + OWN_STACK, move || {
                        // The thread that started the pool may itself be bound to one CPU.
                        let own = cpus.get(index..=index).filter(|_| pinned);
                        topology::confine_thread(own.unwrap_or(&cpus));
                        thread.run();
                    })
                })
                .build();
            match started {
                Ok(pool) => return Ok(Self(pool)),
                Err(error) if count == 1 => return Err(PoolError::NoThreads(error.to_string())),
                Err(_) => count /= 2,
            }
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Has a sleeping worker call `body`.
    pub fn wake(&self, body: impl FnOnce() + Send + 'static) {
        self.0.spawn(body);
    }

    pub fn include_this_thread(&self) -> bool {
        self.0.current_thread_index().is_some()
    }
}

/// Returns true if this thread can run a job that needs so many bytes of stack.
#[inline]
pub fn fits_stack(stack: usize) -> bool {
    stack_left() >= stack + STACK_MARGIN
}

/// A bounded busy wait.
#[derive(Default)]
pub(super) struct Spin {
    since: Option<Instant>,
}

impl Spin {
    /// Pauses briefly. Returns false once it is time to sleep instead.
    pub fn again(&mut self) -> bool {
        self.again_within(SPIN)
    }

    /// Pauses briefly. Returns false once the pauses add up to `limit`.
    pub fn again_within(&mut self, limit: Duration) -> bool {
        let spent = self.since.get_or_insert_with(Instant::now).elapsed();
        if spent < YIELD_AFTER {
            (0..4).for_each(|_| std::hint::spin_loop());
        } else {
            std::thread::yield_now();
        }
        spent < limit
    }
}
