//! The second step of a launch, its decisions: its code, its groups, and how many threads it is worth.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use ferrocl_abi::protocol::Tiling;
use ferrocl_abi::specialization::{GroupShape, SMALL_ID_LIMIT, Specialization};

use super::{LaunchError, Range, Snapshot, host_call};
use crate::devices::cpu::execution::Call;
use crate::devices::cpu::geometry::{self, Grid, volume};
use crate::devices::cpu::pool::threads_worth;
use crate::devices::limits;
use crate::jit::tiers::{CYCLES_PER_NANOSECOND, Choice};
use crate::runtime::objects::program::KernelCode;
use crate::sync::assert_no_lock_held;

/// A launch of fewer nanoseconds than this is over before a second thread could help.
pub(super) const ALONE: u64 = 12_000;
/// The nanoseconds of a chunk: many times the cost of claiming it.
const CHUNK: u64 = 8_000;
const LEAST_CHUNKS_PER_THREAD: u64 = 2;
pub(super) const MOST_CHUNKS_PER_THREAD: u64 = 256;

/// How a launch will run. Running it changes only its statistics.
pub struct Plan {
    pub(super) kernel: Arc<KernelCode>,
    pub(super) range: Range,
    pub(super) items: u64,
    threads: u64,
    of_arguments: Specialization,
    pub(super) choice: Choice,
    pub(super) call: Call,
    pub(super) grid: Grid,
    pub(super) pace: Pace,
    /// The nanoseconds, summed over threads, that it was cut for.
    expected: Option<u64>,
    /// The nanoseconds of its latest timed run, or zero.
    pub(super) measured: AtomicU64,
    pub(super) runs: AtomicU32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// On one thread.
    Alone,
    /// In this many chunks, each a run of groups, on at most this many threads.
    Shared { chunks: u64, threads: u64 },
    /// Nothing is known, so one work-item runs first to show whether quick code will do.
    Probed,
}

impl Plan {
    /// Chooses code, and waits for the compiler if there is none. `measured` is the nanoseconds that
    /// this very launch took before, if it has run.
    pub(super) fn new(snapshot: Snapshot, measured: Option<u64>) -> Result<Self, LaunchError> {
        assert_no_lock_held("a launch is planned");
        let Snapshot {
            kernel,
            range,
            items,
            threads,
            block,
            local_bytes,
            facts: of_arguments,
            host,
        } = snapshot;
        let signature = kernel.signature();
        let globals = kernel.globals_address()?;

        let cut_for = |chunks_per_thread, tiling| {
            geometry::tile(range.global, threads, chunks_per_thread, tiling)
        };
        let is_free = !signature.observes_groups;
        let local = if is_free {
            // The compiler may want its rows along dimension 1, so it is told all there is.
            let [x, _, z] = cut_for(MOST_CHUNKS_PER_THREAD, Tiling::default());
            [x, range.global[1], z]
        } else {
            range.local_size(signature, threads)
        };
        let facts = Specialization {
            groups: match !is_free && range.is_divided_by(local) {
                true => GroupShape::Exact(local.map(|size| size as u32)),
                false => GroupShape::typical(local),
            },
            small_ids: (0..3).all(|axis| range.offset[axis] + range.global[axis] <= SMALL_ID_LIMIT),
            zero_offset: range.offset == [0; 3],
            // A program's variables may hold pointers from earlier launches.
            disjoint: of_arguments.disjoint && globals == 0,
            ..of_arguments.clone()
        };
        let choice = kernel.tiers.choose(facts, items, &block)?;

        let code = &choice.code().facts;
        let guess = || items.saturating_mul(code.item_cost) / CYCLES_PER_NANOSECOND;
        let predicted = measured.or_else(|| kernel.tiers.predict_nanoseconds(items));
        let time = predicted.or((!code.has_loops).then(guess));
        let team = time.map_or(threads, |time| threads_worth(time, threads));
        let chunks_per_thread = time.map_or(MOST_CHUNKS_PER_THREAD, |time| {
            (time / team / CHUNK).clamp(LEAST_CHUNKS_PER_THREAD, MOST_CHUNKS_PER_THREAD)
        });
        let may_be_slow = choice.is_quick() && choice.better.is_some();
        let pace = match time {
            Some(..ALONE) => Pace::Alone,
            None if is_free && may_be_slow && items > 1 => Pace::Probed,
            _ => Pace::Shared { chunks: chunks_per_thread * team, threads: team },
        };
        let grid = range.cut(match pace {
            Pace::Alone if is_free && !code.has_loops => {
                geometry::tile(range.global, 1, 1, code.tiling)
            }
            _ if is_free => cut_for(chunks_per_thread, code.tiling),
            _ => local,
        });

        let private_bytes = code.memory.private_bytes(grid.local).unwrap_or(u64::MAX);
        if private_bytes > limits::PRIVATE_BYTES {
            return Err(LaunchError::PrivateMemory(private_bytes));
        }
        let zeroes_local = kernel.tiers.ir().zeroed.local && local_bytes > 0;
        let call = Call { arguments: block, globals, local_bytes, zeroes_local, host_call, host };
        Ok(Self {
            kernel,
            range,
            items,
            threads,
            of_arguments,
            choice,
            call,
            grid,
            pace,
            expected: time,
            measured: AtomicU64::new(0),
            runs: AtomicU32::new(0),
        })
    }

    /// Returns what the plan was made from, for making another.
    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot {
            kernel: Arc::clone(&self.kernel),
            range: self.range,
            items: self.items,
            threads: self.threads,
            block: self.call.arguments.clone(),
            local_bytes: self.call.local_bytes,
            facts: self.of_arguments.clone(),
            host: self.call.host,
        }
    }

    /// Returns the nanoseconds of its latest timed run.
    pub(super) fn measured(&self) -> Option<u64> {
        Some(self.measured.load(Relaxed)).filter(|&time| time > 0)
    }

    /// Returns true if a plan that is kept for many runs should be made again: better code has
    /// come, or the launch takes far more or less time than it was cut for.
    #[inline]
    pub(super) fn is_outdated(&self) -> bool {
        let is_far_off = |measured: u64| {
            self.expected.is_none_or(|expected| {
                let (shorter, longer) = (expected.min(measured), expected.max(measured));
                longer >= ALONE && longer / 2 > shorter
            })
        };
        self.choice.better_code().is_some() || self.measured().is_some_and(is_far_off)
    }

    /// Returns true if the plan suits another launch with the same arguments. Only for a small launch
    /// is making a plan a cost worth saving.
    #[inline]
    pub(super) fn serves_again(
        &self,
        kernel: &Arc<KernelCode>,
        range: &Range,
        threads: u64,
    ) -> bool {
        self.is_small()
            && Arc::ptr_eq(&self.kernel, kernel)
            && self.range == *range
            && self.threads == threads
            && self.choice.better_code().is_none()
            && kernel.tiers.predict_nanoseconds(self.items).is_none_or(|time| time < ALONE)
    }

    /// Leaves the cores to the compiler before a run, if its code is likely to repay that. Returns
    /// a new plan if better code has come, since the tiles and the pace belong to the code.
    pub(super) fn await_better_code(&self) -> Option<Self> {
        let (code, threads) = (self.choice.code(), self.threads.min(self.groups()));
        let busy = self.kernel.tiers.estimate_nanoseconds(code, self.items, &self.call.arguments);
        self.choice.wait_before_launch(threads, busy);
        self.for_better_code()
    }

    /// Returns a new plan if better code has come.
    pub(super) fn for_better_code(&self) -> Option<Self> {
        self.choice.better_code()?;
        Self::new(self.snapshot(), None).ok()
    }

    pub(super) fn is_small(&self) -> bool {
        self.pace == Pace::Alone
    }

    pub(super) fn groups(&self) -> u64 {
        volume(self.grid.groups)
    }
}
