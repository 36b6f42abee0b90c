//! Which thread runs which chunk of a job.
//!
//! The chunks are cut into one *segment* for each thread, with a counter each. A thread starts on
//! the segment that belongs to its CPU, and CPUs that share a NUMA node or a cache have neighbouring
//! segments. So each part of a buffer is first touched, and then used, by the same node.
//!
//! A thread that has finished its segment steals from the next ones on its own node, and then from
//! other nodes. Each starts at a different place, so that thieves do not queue for one counter.
//!
//! The leader alone starts on the first segment and goes on in order. So the lowest unfinished chunk
//! is always being run, and a kernel whose groups wait for earlier groups finishes.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::Padded;
use crate::devices::cpu::topology::Locality;
use crate::sync::atomic::{AtomicBool, AtomicU64};

struct Segment {
    next: AtomicU64,
    end: u64,
    has_owner: AtomicBool,
}

/// The chunks of one job.
pub(super) struct Segments {
    all: SmallVec<[Padded<Segment>; 4]>,
    /// A bit for each segment whose last chunk has been claimed. A thief reads these, and not a
    /// cache line of every other thread's.
    finished: SmallVec<[AtomicU64; 2]>,
    /// The segment of the leader's CPU, which it leaves to the thread of the first.
    left_by_leader: usize,
}

impl Segments {
    /// Cuts `count` chunks into `parts` segments, for a leader on this CPU.
    pub fn new(count: u64, parts: usize, locality: &Locality, cpu: usize) -> Self {
        let bound = |part: usize| (u128::from(count) * part as u128 / parts as u128) as u64;
        let segment = |part| {
            let (next, has_owner) = (AtomicU64::new(bound(part)), AtomicBool::new(part == 0));
            Padded(Segment { next, end: bound(part + 1), has_owner })
        };
        Self {
            all: (0..parts).map(segment).collect(),
            finished: (0..parts.div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            left_by_leader: locality.share_of(cpu, parts).0,
        }
    }

    /// Returns the chunks that the leader gets.
    pub fn for_leader(&self) -> Chunks<'_> {
        self.along(Route { first: 0, near: 0..self.all.len(), parts: self.all.len() })
    }

    /// Returns the chunks that a thread on this CPU gets.
    pub fn for_member(&self, locality: &Locality, cpu: usize) -> Chunks<'_> {
        let parts = self.all.len();
        let (own, near) = locality.share_of(cpu, parts);
        let route = Route { first: own, near, parts };
        let wanted = if own == 0 { self.left_by_leader } else { own };
        let take = |&index: &usize| !self.all[index].0.has_owner.swap(true, Relaxed);
        let mut candidates = std::iter::once(wanted).chain((1..parts).map(|step| route.at(step)));
        let current = candidates.find(take).unwrap_or(own);
        Chunks(Claims::Shared { segments: self, route, current, step: 0 })
    }

    fn along(&self, route: Route) -> Chunks<'_> {
        Chunks(Claims::Shared { segments: self, current: route.first, route, step: 1 })
    }

    /// Returns true if some chunk has not been claimed.
    pub fn has_chunks(&self) -> bool {
        self.all.iter().any(|Padded(segment)| segment.next.load(Relaxed) < segment.end)
    }

    /// Drops the chunks that nobody has claimed.
    pub fn cancel(&self) {
        self.all
            .iter()
            .for_each(|Padded(segment)| _ = segment.next.fetch_max(segment.end, Relaxed));
    }

    #[inline]
    fn claim(&self, index: usize) -> Option<u64> {
        let Segment { next, end, .. } = &self.all[index].0;
        let chunk = (next.load(Relaxed) < *end).then(|| next.fetch_add(1, Relaxed))?;
        if chunk + 1 == *end {
            self.finished[index / 64].fetch_or(1 << (index % 64), Relaxed);
        }
        (chunk < *end).then_some(chunk)
    }

    fn is_finished(&self, index: usize) -> bool {
        self.finished[index / 64].load(Relaxed) >> (index % 64) & 1 != 0
    }
}

/// The order in which one thread visits all segments.
struct Route {
    first: usize,
    /// The segments of its NUMA node, which include the first.
    near: Range<usize>,
    parts: usize,
}

impl Route {
    fn at(&self, step: usize) -> usize {
        let Self { first, ref near, parts } = *self;
        let place = first - near.start + step;
        if step < near.len() {
            near.start + place % near.len()
        } else {
            (near.end + (place - near.len()) % (parts - near.len())) % parts
        }
    }
}

/// The numbers of the chunks that one thread gets to run.
pub struct Chunks<'a>(Claims<'a>);

enum Claims<'a> {
    /// The thread is alone.
    All(Range<u64>),
    /// `step` is the next place on the route to look at.
    Shared { segments: &'a Segments, route: Route, current: usize, step: usize },
}

impl Chunks<'_> {
    pub(super) fn all(count: u64) -> Self {
        Self(Claims::All(0..count))
    }

    /// Returns true once the iterator has ended.
    pub(super) fn has_ended(&self) -> bool {
        matches!(&self.0, Claims::All(left) if left.is_empty())
    }
}

impl Iterator for Chunks<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        let (segments, route, current, step) = match &mut self.0 {
            Claims::All(left) => return left.next(),
            Claims::Shared { segments, route, current, step } => (*segments, route, current, step),
        };
        loop {
            if let Some(chunk) = segments.claim(*current) {
                return Some(chunk);
            }
            let Some(found) = (*step..route.parts).find(|&it| !segments.is_finished(route.at(it)))
            else {
                self.0 = Claims::All(0..0);
                return None;
            };
            (*current, *step) = (route.at(found), found + 1);
        }
    }
}
