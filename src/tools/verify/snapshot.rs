//! A copy of the memory that a launch can write, from which each run's changes are found and undone.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;

use crate::devices::cpu::allocation::OutOfMemory;

/// Memory is compared, kept and written back in chunks of this size. A chunk that a run has not
/// changed is never written, since it may be mapped for reading only.
pub const CHUNK_BYTES: usize = 4096;

/// What a run left in each chunk that it changed, by the chunk's address.
#[derive(Default, PartialEq, Eq)]
pub struct Changes(BTreeMap<usize, Box<[u8]>>);

/// Ranges of memory that do not touch, each by its address and with what it held.
pub struct Snapshot(BTreeMap<usize, Vec<u8>>);

impl Changes {
    /// The addresses of the chunks.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|(&start, bytes)| start..start + bytes.len())
    }
}

impl Snapshot {
    /// # Safety
    ///
    /// The spans are valid to read for as long as the snapshot lives, and valid to write wherever
    /// their contents change.
    pub unsafe fn take(spans: impl Iterator<Item = Range<usize>>) -> Result<Self, OutOfMemory> {
        let mut blocks = BTreeMap::new();
        for span in merge(spans) {
            let mut copy = Vec::new();
            copy.try_reserve_exact(span.len()).map_err(|_| OutOfMemory(span.len()))?;
            // SAFETY: the caller vouches for the span.
            copy.extend_from_slice(unsafe { bytes_at(span.start, span.len()) });
            blocks.insert(span.start, copy);
        }
        Ok(Self(blocks))
    }

    /// Finds what has changed since the snapshot was taken.
    pub fn changes(&self) -> Changes {
        let changed = self.chunks().filter_map(|(address, before)| {
            // SAFETY: `take` was promised that the memory stays readable.
            let now = unsafe { bytes_at(address, before.len()) };
            (now != before).then(|| (address, now.into()))
        });
        Changes(changed.collect())
    }

    /// Puts the memory back as it was, and returns what had changed.
    pub fn revert(&self) -> Changes {
        let changes = self.changes();
        for span in changes.spans() {
            // SAFETY: the chunk has changed, so it can be written.
            unsafe { write(span.start, self.before(span)) };
        }
        changes
    }

    /// Makes the changes of a run again. They came from this snapshot.
    pub fn apply(&self, changes: &Changes) {
        for (&address, bytes) in &changes.0 {
            assert_eq!(self.before(address..address + bytes.len()).len(), bytes.len());
            // SAFETY: the chunk lies in the snapshot and has changed before, so it can be written.
            unsafe { write(address, bytes) };
        }
    }

    /// The addresses of the bytes in which the results of two runs differ, in order.
    pub fn differences<'a>(&'a self, runs: [&'a Changes; 2]) -> impl Iterator<Item = usize> {
        let chunks = self.chunks().map(move |(address, before)| {
            (address, runs.map(|run| run.0.get(&address).map_or(before, |after| after)))
        });
        let differing = chunks.filter(|(_, [one, other])| !ptr::eq(*one, *other) && one != other);
        differing.flat_map(|(address, [one, other])| {
            (0..one.len()).filter(move |&at| one[at] != other[at]).map(move |at| address + at)
        })
    }

    /// A byte as a run left it, or none outside the snapshot.
    pub fn byte_after(&self, run: &Changes, address: usize) -> Option<u8> {
        let changed = run.0.range(..=address).next_back().and_then(|(at, it)| it.get(address - at));
        changed.or_else(|| self.before(address..address + 1).first()).copied()
    }

    /// What the span held, or nothing if it does not lie in the snapshot.
    fn before(&self, span: Range<usize>) -> &[u8] {
        let block = self.0.range(..=span.start).next_back();
        block.and_then(|(at, it)| it.get(span.start - at..span.end - at)).unwrap_or_default()
    }

    fn chunks(&self) -> impl Iterator<Item = (usize, &[u8])> {
        (self.0.iter()).flat_map(|(&start, bytes)| {
            (start..).step_by(CHUNK_BYTES).zip(bytes.chunks(CHUNK_BYTES))
        })
    }
}

/// Sorts spans, and joins those that overlap or touch.
pub fn merge(spans: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = spans.filter(|span| !span.is_empty()).collect();
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    spans
}

/// # Safety
///
/// The bytes are valid to read, and nothing writes them while the result is used.
pub unsafe fn bytes_at<'a>(address: usize, length: usize) -> &'a [u8] {
    // SAFETY: the caller vouches for the bytes.
    unsafe { std::slice::from_raw_parts(ptr::with_exposed_provenance(address), length) }
}

/// # Safety
///
/// So many bytes at `address` are valid to write.
pub unsafe fn write(address: usize, bytes: &[u8]) {
    let place = ptr::with_exposed_provenance_mut::<u8>(address);
    // SAFETY: the caller vouches for the place, and `bytes` is a copy elsewhere.
    unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_undone_compared_and_made_again() {
        let mut memory = vec![7u8; 3 * CHUNK_BYTES];
        let start = memory.as_mut_ptr().expose_provenance();
        let spans = [start + 1..start + 5000, start + 4000..start + 9000];
        // SAFETY: `memory` outlives the snapshot, and each write is inside it.
        unsafe {
            let snapshot = Snapshot::take(spans.into_iter()).unwrap();
            write(start + 10, &[1, 2]);
            let first = snapshot.revert();
            write(start + 10, &[1, 3]);
            write(start + 8999, &[4]);
            let second = snapshot.revert();
            assert!(bytes_at(start, memory.len()).iter().all(|&byte| byte == 7));

            let differing: Vec<_> = snapshot.differences([&first, &second]).collect();
            assert_eq!(differing, [start + 11, start + 8999]);
            assert_eq!(snapshot.byte_after(&first, start + 8999), Some(7));
            assert_eq!(snapshot.byte_after(&second, start + 9000), None);
            snapshot.apply(&first);
        }
        assert_eq!(memory[9..13], [7, 1, 2, 7]);
    }
}
