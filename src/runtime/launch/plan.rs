//! The decisions about a launch: its code, its groups, and how many threads it is worth.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use ferrocl_abi::protocol::Tiling;
use ferrocl_abi::specialization::{GroupShape, SMALL_ID_LIMIT, Specialization};

use super::{LaunchError, Range, host_call};
use crate::devices::cpu::execution::Call;
use crate::devices::cpu::geometry::{self, Grid, volume};
use crate::devices::limits;
use crate::jit::tiers::{Choice, optimizing_cycles};
use crate::runtime::objects::kernel::Arguments;
use crate::runtime::objects::program::KernelCode;

/// A launch of fewer nanoseconds than this is over before a second thread could help.
pub(super) const ALONE: u64 = 12_000;
/// The nanoseconds of a chunk: many times the cost of claiming it.
const CHUNK: u64 = 8_000;
const LEAST_CHUNKS_PER_THREAD: u64 = 2;
pub(super) const MOST_CHUNKS_PER_THREAD: u64 = 256;
const CYCLES_PER_NANOSECOND: u64 = 3;
/// With fewer nanoseconds of quick work ahead, a thread never waits for the optimizer.
pub(super) const WORTH_WAITING: u64 = 150_000_000;

pub struct Plan {
    pub(super) kernel: Arc<KernelCode>,
    range: Range,
    pub(super) items: u64,
    pub(super) choice: Choice,
    pub(super) call: Call,
    pub(super) grid: Grid,
    pub(super) pace: Pace,
    pub(super) runs: AtomicU32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// On one thread.
    Alone,
    /// In this many chunks, each a run of groups.
    Shared(u64),
    /// Nothing is known, so one work-item runs first to show whether quick code will do.
    Probed,
}

impl Plan {
    pub(super) fn new(
        kernel: &Arc<KernelCode>,
        arguments: &Arguments,
        range: &Range,
        threads: u64,
    ) -> Result<Self, LaunchError> {
        let signature = kernel.signature();
        let items = range.count_items()?;
        range.check_local_size(signature)?;
        let (block, local_bytes) = arguments.lay_out(signature)?;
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
        let of_arguments = arguments.facts(items);
        let facts = Specialization {
            groups: match !is_free && range.is_divided_by(local) {
                true => GroupShape::Exact(local.map(|size| size as u32)),
                false => GroupShape::typical(local),
            },
            small_ids: (0..3).all(|axis| range.offset[axis] + range.global[axis] <= SMALL_ID_LIMIT),
            zero_offset: range.offset == [0; 3],
            // A program's variables may hold pointers from earlier launches.
            disjoint: of_arguments.disjoint && globals == 0,
            ..of_arguments
        };
        let choice = kernel.tiers.choose(facts, items, &block)?;

        let code = &choice.code().facts;
        let guess = || items.saturating_mul(code.item_cost) / CYCLES_PER_NANOSECOND;
        let time = kernel.tiers.predict_nanoseconds(items).or((!code.has_loops).then(guess));
        let chunks_per_thread = time.map_or(MOST_CHUNKS_PER_THREAD, |time| {
            (time / threads / CHUNK).clamp(LEAST_CHUNKS_PER_THREAD, MOST_CHUNKS_PER_THREAD)
        });
        let may_be_slow = choice.is_quick() && choice.better.is_some();
        let pace = match time {
            Some(..ALONE) => Pace::Alone,
            None if is_free && may_be_slow && items > 1 => Pace::Probed,
            _ => Pace::Shared(chunks_per_thread * threads),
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
        let call = Call { arguments: block, globals, local_bytes, host_call };
        let (kernel, runs) = (Arc::clone(kernel), AtomicU32::new(0));
        Ok(Self { kernel, range: *range, items, choice, call, grid, pace, runs })
    }

    /// Only for a small launch is making a plan a cost worth saving.
    #[inline]
    pub(super) fn serves_again(&self, kernel: &Arc<KernelCode>, range: &Range) -> bool {
        self.is_small()
            && Arc::ptr_eq(&self.kernel, kernel)
            && self.range == *range
            && self.choice.better_code().is_none()
            && kernel.tiers.predict_nanoseconds(self.items).is_none_or(|time| time < ALONE)
    }

    /// Whether a thread with so many nanoseconds of work ahead should leave its core to the optimizer.
    pub(super) fn is_worth_waiting(&self, ahead: u64) -> bool {
        let optimizing = optimizing_cycles(self.choice.code()) / CYCLES_PER_NANOSECOND;
        self.choice.is_quick() && ahead >= WORTH_WAITING.max(optimizing)
    }

    pub(super) fn is_small(&self) -> bool {
        self.pace == Pace::Alone
    }

    pub(super) fn groups(&self) -> u64 {
        volume(self.grid.groups)
    }
}
