//! New memory reads as zero, and never shows what the process had there before.
//!
//! A fresh mapping is zero already. Memory from the heap or from a recycled mapping is *stale*. A
//! shared allocation is zeroed when it is made, since the application uses it without a command. A
//! memory object is zeroed by its first use: making one costs nothing, and neither does zeroing if
//! the first command overwrites it all.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Context;
use crate::devices::cpu::allocation::{Allocation, OutOfMemory};
use crate::devices::cpu::pool::{Runner, fits_stack};
use crate::sync::{Lock, rank};

/// Fewer pieces than this are done before a second thread could help.
const LEAST_SHARED_PIECES: u64 = 8;

/// Whether a memory object has yet to be zeroed.
pub struct Staleness {
    is_stale: AtomicBool,
    /// Holds back other users until the zeros are there.
    zeroing: Lock<(), rank::Zeroing>,
}

impl Staleness {
    /// Starts the record of a new object.
    pub fn new(is_stale: bool) -> Self {
        Self { is_stale: AtomicBool::new(is_stale), zeroing: Lock::default() }
    }

    /// Calls `initialize` unless that was done before, and returns once any such call has ended.
    #[inline]
    pub fn resolve(&self, initialize: impl FnOnce()) {
        if self.is_stale.load(Ordering::Acquire) {
            let _zeroing = self.zeroing.lock();
            if self.is_stale.load(Ordering::Relaxed) {
                initialize();
                self.is_stale.store(false, Ordering::Release);
            }
        }
    }
}

/// Allocates memory that is zero at once.
pub fn allocate_zeroed(
    context: &Context,
    bytes: usize,
    alignment: usize,
) -> Result<Allocation, OutOfMemory> {
    let allocation = Allocation::new(bytes, alignment)?;
    // SAFETY: nobody else has the address yet.
    unsafe { zero(&allocation, context, None) };
    Ok(allocation)
}

/// Fills a new allocation with zeros. `runner` is that of the command, inside one.
///
/// # Safety
///
/// Nothing else uses the allocation meanwhile.
#[cold]
pub unsafe fn zero(allocation: &Allocation, context: &Context, runner: Option<&Runner>) {
    let pieces = allocation.stale_pieces();
    // SAFETY: the caller's promise passes on, and each piece has one thread.
    let zero_piece = |piece| unsafe { allocation.zero_piece(piece) };
    let share = |runner: &Runner| runner.run(pieces, 0, |it| it.for_each(zero_piece)).is_ok();
    // A thread that is short of stack would leave the job to workers, who may be waiting for it.
    let is_shared = pieces >= LEAST_SHARED_PIECES
        && fits_stack(0)
        && match (runner, context.devices.first()) {
            (Some(runner), _) => share(runner),
            (None, device) => device.is_some_and(|it| it.pool.lead(share).unwrap_or(false)),
        };
    if !is_shared {
        (0..pieces).for_each(zero_piece);
    }
}
