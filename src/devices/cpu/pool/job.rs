//! Jobs: the chunks of a running task, which other threads may join.
//!
//! The thread that runs the task is the job's *leader*. It posts the job on a board, runs chunks
//! itself, and waits for the *members* who joined. Sleeping workers are woken along a tree: the
//! leader wakes a few, and so does each member while there is room for more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use super::segments::{Chunks, Segments};
use super::threads::{Spin, Workers, current_cpu, fits_stack, sleep};
use super::{Awaited, MAX_JOB_STACK, Padded, PoolError, Runner, Shared, Ticket};
use crate::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use crate::sync::{Condvar, Lock, rank};

const SLOTS: usize = 32;

/// In a slot's state, above its number of members.
const OPEN: usize = 1 << 30;
const LEADER_SLEEPS: usize = 1 << 29;
const MEMBERS: usize = LEADER_SLEEPS - 1;

struct Job<'a> {
    body: &'a (dyn Fn(&mut Chunks) + Sync),
    segments: Segments,
    /// How many more members may join.
    vacancies: AtomicUsize,
    ticket: Ticket,
    stack: usize,
    panicked: AtomicBool,
}

impl Job<'_> {
    /// Takes a place, and returns how many are left, or none if the job is full.
    fn admit(&self) -> Option<usize> {
        self.vacancies.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)).ok().map(|it| it - 1)
    }

    fn take_part(&self, mut chunks: Chunks) {
        if catch_unwind(AssertUnwindSafe(|| (self.body)(&mut chunks))).is_err() {
            self.panicked.store(true, Relaxed);
        }
        // A body that gave up leaves chunks that nobody should wait for.
        if !chunks.has_ended() {
            self.segments.cancel();
        }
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

impl Shared {
    /// Runs chunks of one open job, if there is one for this thread, after calling `on_joining`.
    /// Returns true if there was one.
    pub(super) fn join_any(
        self: &Arc<Self>,
        awaited: Option<&Awaited>,
        on_joining: impl Fn(),
    ) -> bool {
        let board = &self.jobs;
        let mut inviting = board.inviting.0.load(Relaxed);
        while inviting != 0 {
            let index = inviting.trailing_zeros() as usize;
            inviting &= inviting - 1;
            let slot = &board.slots[index].0;
            let mut joined = false;
            if slot.state.fetch_add(1, Acquire) & OPEN != 0 {
                // SAFETY: the leader keeps the job alive until the slot is closed and empty.
                let job = unsafe { &*slot.job.load(Relaxed).cast::<Job>() };
                if awaited.is_none_or(|it| it.includes(job.ticket) && fits_stack(job.stack)) {
                    joined = self.join(job, index, &on_joining);
                }
            }
            if slot.state.fetch_sub(1, Release) == LEADER_SLEEPS + 1 {
                drop(board.sleeping_leaders.lock());
                board.member_left.notify_all();
            }
            if joined {
                return true;
            }
        }
        false
    }

    /// Returns false if the job in this slot is full.
    fn join(self: &Arc<Self>, job: &Job, slot: usize, on_joining: impl Fn()) -> bool {
        let vacancies = job.admit();
        if vacancies.is_none_or(|left| left == 0) {
            self.jobs.stop_inviting(slot);
        }
        let Some(vacancies) = vacancies else { return false };
        on_joining();
        self.recruit(vacancies);
        job.take_part(job.segments.for_member(self.locality(), current_cpu()));
        if vacancies > 0 {
            self.jobs.stop_inviting(slot);
        }
        true
    }
}

impl Board {
    fn stop_inviting(&self, slot: usize) {
        self.inviting.0.fetch_and(!(1 << slot), SeqCst);
    }

    pub fn any_open(&self) -> bool {
        self.inviting.0.load(SeqCst) != 0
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
        board.stop_inviting(index);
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
    /// Returns the most threads that take part in a job.
    pub fn threads(&self) -> usize {
        self.shared.threads().clamp(1, self.most_threads)
    }

    /// Returns a runner whose jobs are open to at most this many threads, the leader included.
    pub fn with_threads(&self, threads: usize) -> Self {
        Self { most_threads: threads.clamp(1, self.most_threads), ..*self }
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
            body(&mut Chunks::all(count));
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
        // Without a leader, only one segment keeps the chunks in order.
        let parts = if takes_part { threads } else { 1 };
        let job = Job {
            body,
            segments: Segments::new(count, parts, self.shared.locality(), current_cpu()),
            vacancies: AtomicUsize::new(threads - usize::from(takes_part)),
            ticket: self.ticket,
            stack,
            panicked: AtomicBool::new(false),
        };

        if takes_part {
            // With no slot free, there are leaders enough to fill the cores.
            let _posting = self.shared.jobs.post(&job);
            self.shared.recruit(threads - 1);
            job.take_part(job.segments.for_leader());
        } else {
            self.delegate(&job)?;
        }
        if job.panicked.into_inner() { Err(PoolError::Panicked) } else { Ok(()) }
    }

    /// Has the workers run a job that does not fit on this thread's stack.
    #[cold]
    fn delegate(&self, job: &Job) -> Result<(), PoolError> {
        let shared = self.shared;
        if shared.workers.get().is_none_or(Workers::include_this_thread) {
            return Err(PoolError::Stack(job.stack));
        }
        shared.helpers.0.fetch_sub(1, SeqCst);
        let mut posting = None;
        let mut pause = Duration::from_micros(20);
        while job.segments.has_chunks() {
            posting = posting.or_else(|| shared.jobs.post(job));
            shared.recruit(job.vacancies.load(Relaxed));
            sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(2));
        }
        drop(posting);
        shared.helpers.0.fetch_add(1, SeqCst);
        Ok(())
    }
}
