//! The chunks of one task, shared among threads.
//!
//! The chunks are cut into one segment for each thread, with a counter each. A thread starts on
//! the segment that it had last time, whose data its cache may still hold, and then takes what is
//! left of the others, lowest first. The leader starts on the first segment, so the lowest
//! unfinished chunk is always being run: a kernel whose groups wait for earlier groups finishes.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use smallvec::SmallVec;

use super::threads::{Spin, Workers, fits_stack, sleep};
use super::{Awaited, MAX_JOB_STACK, Padded, PoolError, Runner, Ticket};
use crate::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use crate::sync::{Condvar, Lock, rank};

const SLOTS: usize = 32;
const MAX_SEGMENTS: usize = u64::BITS as usize;

/// In a slot's state, above its number of members.
const OPEN: usize = 1 << 30;
const LEADER_SLEEPS: usize = 1 << 29;
const MEMBERS: usize = LEADER_SLEEPS - 1;

type Segment = Padded<(AtomicU64, u64)>;

/// The numbers of the chunks that one thread gets to run.
pub struct Chunks<'a> {
    segments: &'a [Segment],
    current: usize,
    /// The segments below this are used up.
    lowest: usize,
}

impl Iterator for Chunks<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        loop {
            let (next, end) = &self.segments.get(self.current)?.0;
            if next.load(Relaxed) < *end {
                let chunk = next.fetch_add(1, Relaxed);
                if chunk < *end {
                    return Some(chunk);
                }
            }
            self.current = self.lowest;
            self.lowest += 1;
        }
    }
}

struct Job<'a> {
    body: &'a (dyn Fn(&mut Chunks) + Sync),
    segments: &'a [Segment],
    /// A bit for each segment that a thread has started on.
    homes: AtomicU64,
    ticket: Ticket,
    stack: usize,
    panicked: AtomicBool,
}

impl Job<'_> {
    fn choose_home(&self) -> usize {
        thread_local!(static LAST: Cell<usize> = const { Cell::new(1) });
        let mut home = LAST.get() % self.segments.len();
        loop {
            let taken = self.homes.fetch_or(1 << home, Relaxed);
            if taken & (1 << home) == 0 {
                LAST.set(home);
                return home;
            }
            home = taken.trailing_ones() as usize;
            if home >= self.segments.len() {
                return LAST.get() % self.segments.len();
            }
        }
    }

    fn take_part(&self, home: usize) {
        let mut chunks = Chunks { segments: self.segments, current: home, lowest: 0 };
        if catch_unwind(AssertUnwindSafe(|| (self.body)(&mut chunks))).is_err() {
            self.panicked.store(true, Relaxed);
        }
        // A body that gave up leaves chunks that nobody should wait for.
        self.segments.iter().map(|segment| &segment.0).for_each(|(next, end)| {
            if next.load(Relaxed) < *end {
                next.fetch_max(*end, Relaxed);
            }
        });
    }
}

#[derive(Default)]
struct Slot {
    state: AtomicUsize,
    /// A `Job` on its leader's stack, valid for whoever became a member while the slot was open.
    job: AtomicPtr<()>,
}

/// Where leaders post their jobs.
#[derive(Default)]
pub(super) struct Board {
    /// A bit for each slot that may have chunks left.
    inviting: Padded<AtomicU64>,
    /// A bit for each slot that has a leader.
    taken: Padded<AtomicU64>,
    slots: [Padded<Slot>; SLOTS],
    sleeping_leaders: Lock<(), rank::PoolLeaders>,
    member_left: Condvar,
}

impl Board {
    pub fn any_open(&self) -> bool {
        self.inviting.0.load(SeqCst) != 0
    }

    /// Runs chunks of one open job, if there is one for this thread, after calling `on_joining`.
    pub fn join_any(&self, awaited: Option<&Awaited>, on_joining: impl Fn()) -> bool {
        let mut inviting = self.inviting.0.load(Relaxed);
        while inviting != 0 {
            let index = inviting.trailing_zeros() as usize;
            inviting &= inviting - 1;
            let slot = &self.slots[index].0;
            let mut joined = false;
            if slot.state.fetch_add(1, Acquire) & OPEN != 0 {
                // SAFETY: the leader keeps the job alive until the slot is closed and empty.
                let job = unsafe { &*slot.job.load(Relaxed).cast::<Job>() };
                joined = awaited.is_none_or(|it| it.includes(job.ticket) && fits_stack(job.stack));
                if joined {
                    on_joining();
                    job.take_part(job.choose_home());
                    self.inviting.0.fetch_and(!(1 << index), SeqCst);
                }
            }
            if slot.state.fetch_sub(1, Release) == LEADER_SLEEPS + 1 {
                drop(self.sleeping_leaders.lock());
                self.member_left.notify_all();
            }
            if joined {
                return true;
            }
        }
        false
    }

    fn post<'a>(&'a self, job: &'a Job) -> Option<Posting<'a>> {
        let with_lowest_free =
            |taken: u64| (taken.trailing_ones() < SLOTS as u32).then(|| taken | (taken + 1));
        let taken = self.taken.0.fetch_update(Acquire, Relaxed, with_lowest_free).ok()?;
        let index = taken.trailing_ones() as usize;
        let slot = &self.slots[index].0;
        slot.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
        slot.state.fetch_or(OPEN, Release);
        self.inviting.0.fetch_or(1 << index, SeqCst);
        Some(Posting { board: self, index })
    }
}

/// Dropping it closes the job and waits for its members.
struct Posting<'a> {
    board: &'a Board,
    index: usize,
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        let Self { board, index } = *self;
        let state = &board.slots[index].0.state;
        board.inviting.0.fetch_and(!(1 << index), SeqCst);
        state.fetch_and(!OPEN, AcqRel);
        let has_members = || state.load(Acquire) & MEMBERS != 0;
        let mut spin = Spin::default();
        while has_members() && spin.again() {}
        if has_members() {
            state.fetch_or(LEADER_SLEEPS, AcqRel);
            let guard = board.sleeping_leaders.lock();
            drop(board.member_left.wait_while(guard, |()| has_members()));
            state.fetch_and(!LEADER_SLEEPS, Relaxed);
        }
        board.taken.0.fetch_and(!(1 << index), Release);
    }
}

impl Runner<'_> {
    /// The most threads that take part in a job.
    pub fn threads(&self) -> usize {
        self.shared.threads().max(1)
    }

    /// Runs the chunks `0..count`, and returns when all are done.
    ///
    /// Each thread that takes part calls `body` once, with at least `stack` bytes of stack left,
    /// and the body runs the chunks that its iterator yields. If it returns before the iterator
    /// ends, the chunks that nobody has claimed are dropped. A single chunk wakes nobody.
    #[inline]
    pub fn run(
        &self,
        count: u64,
        stack: usize,
        body: impl Fn(&mut Chunks) + Sync,
    ) -> Result<(), PoolError> {
        if stack > MAX_JOB_STACK {
            return Err(PoolError::Stack(stack));
        }
        let takes_part = fits_stack(stack);
        if takes_part && (count <= 1 || self.threads() == 1) {
            let all = [Padded((AtomicU64::new(0), count))];
            body(&mut Chunks { segments: &all, current: 0, lowest: 1 });
            return Ok(());
        }
        self.share(count, stack, takes_part, &body)
    }

    fn share(
        &self,
        count: u64,
        stack: usize,
        takes_part: bool,
        body: &(dyn Fn(&mut Chunks) + Sync),
    ) -> Result<(), PoolError> {
        let threads = count.clamp(1, self.threads() as u64) as usize;
        let parts = if takes_part { threads.min(MAX_SEGMENTS) } else { 1 };
        let bound = |part: usize| (u128::from(count) * part as u128 / parts as u128) as u64;
        let segments: SmallVec<[Segment; 8]> =
            (0..parts).map(|part| Padded((AtomicU64::new(bound(part)), bound(part + 1)))).collect();
        let job = Job {
            body,
            segments: &segments,
            homes: AtomicU64::new(takes_part.into()),
            ticket: self.ticket,
            stack,
            panicked: AtomicBool::new(false),
        };

        if takes_part {
            // With no slot free, there are leaders enough to fill the cores.
            let _posting = self.shared.jobs.post(&job);
            self.shared.recruit(threads - 1);
            job.take_part(0);
        } else {
            self.delegate(&job, threads)?;
        }
        if job.panicked.into_inner() { Err(PoolError::Panicked) } else { Ok(()) }
    }

    /// Has the workers run a job that does not fit on this thread's stack.
    #[cold]
    fn delegate(&self, job: &Job, threads: usize) -> Result<(), PoolError> {
        let shared = self.shared;
        if shared.workers.get().is_none_or(Workers::include_this_thread) {
            return Err(PoolError::Stack(job.stack));
        }
        shared.helpers.0.fetch_sub(1, SeqCst);
        let mut posting = None;
        let mut pause = Duration::from_micros(20);
        let (next, end) = &job.segments[0].0;
        while next.load(Relaxed) < *end {
            posting = posting.or_else(|| shared.jobs.post(job));
            shared.recruit(threads);
            sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(2));
        }
        drop(posting);
        shared.helpers.0.fetch_add(1, SeqCst);
        Ok(())
    }
}
