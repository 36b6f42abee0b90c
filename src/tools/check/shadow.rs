//! What the checks remember of a buffer or an image from one command to the next.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::cells::Cells;
use crate::sync::lock;

/// The states of a byte.
const AS_CREATED: u8 = 0;
const WRITTEN: u8 = 1;
const GIVEN_UNWRITTEN: u8 = 2;

/// The shadows of the driver's own allocations, by their first addresses.
static ALLOCATED: Mutex<BTreeMap<usize, Weak<Shadow>>> = Mutex::new(BTreeMap::new());

/// Why bytes count as never written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unwritten {
    SinceCreation,
    /// What was written there had itself never been written.
    Copied,
}

/// Belongs to a memory object and to all views of it. Its methods take addresses.
pub struct Shadow {
    pub span: Range<usize>,
    /// What it is, such as `a buffer of 64 bytes`.
    pub words: String,
    bytes: Cells<AtomicU8>,
    /// No byte before this offset is [`AS_CREATED`] and unwritten.
    written_up_to: AtomicUsize,
    was_given_unwritten: AtomicBool,
    /// For each word, the numbers of the commands that last wrote it and last read it.
    commands: OnceLock<[Cells<AtomicU32>; 2]>,
}

impl Shadow {
    /// `is_new` is false for the application's own memory, which counts as written.
    pub fn new(span: Range<usize>, is_image: bool, is_new: bool) -> Arc<Self> {
        let shadow = Arc::new(Self {
            words: format!(
                "{} of {} bytes",
                if is_image { "an image" } else { "a buffer" },
                span.len()
            ),
            bytes: Cells::new(span.len()),
            written_up_to: AtomicUsize::new(if is_new { 0 } else { span.len() }),
            was_given_unwritten: AtomicBool::new(false),
            commands: OnceLock::new(),
            span,
        });
        if is_new {
            lock(&ALLOCATED).insert(shadow.span.start, Arc::downgrade(&shadow));
        }
        shadow
    }

    /// The shadow of an address that a kernel has reached without an argument for it.
    pub fn find(address: usize) -> Option<Arc<Self>> {
        let found = lock(&ALLOCATED).range(..=address).next_back()?.1.upgrade();
        found.filter(|shadow| shadow.span.contains(&address))
    }

    /// Returns true if no read can find anything.
    pub fn is_all_written(&self) -> bool {
        let known = self.written_up_to.load(Relaxed);
        let rest = self.bytes.get(known..).unwrap_or_default();
        let blank = rest.iter().position(|byte| byte.load(Relaxed) == AS_CREATED);
        self.written_up_to.fetch_max(blank.map_or(self.span.len(), |it| known + it), Relaxed);
        blank.is_none() && !self.was_given_unwritten.load(Relaxed)
    }

    /// Says why, if none of the bytes was ever written.
    #[inline]
    pub fn unwritten(&self, addresses: Range<usize>) -> Option<Unwritten> {
        let is_new = addresses.start - self.span.start >= self.written_up_to.load(Relaxed);
        if !is_new && !self.was_given_unwritten.load(Relaxed) {
            return None;
        }
        let state = |byte: &AtomicU8| match byte.load(Relaxed) {
            AS_CREATED if is_new => Some(Unwritten::SinceCreation),
            GIVEN_UNWRITTEN => Some(Unwritten::Copied),
            _ => None,
        };
        self.bytes_at(addresses).iter().map(state).try_fold(None, |_, state| state.map(Some))?
    }

    /// Notes a write, of a value that was itself written or not.
    #[inline]
    pub fn note_write(&self, addresses: Range<usize>, is_written: bool) {
        if !is_written {
            self.was_given_unwritten.store(true, Relaxed);
        } else if !self.was_given_unwritten.load(Relaxed) {
            let known = self.written_up_to.load(Relaxed);
            if addresses.end - self.span.start <= known {
                return;
            } else if addresses == self.span {
                return self.written_up_to.store(self.span.len(), Relaxed);
            }
        }
        let state = if is_written { WRITTEN } else { GIVEN_UNWRITTEN };
        self.bytes_at(addresses).iter().for_each(|byte| byte.store(state, Relaxed));
    }

    /// The last writer and the last reader of each whole word among `addresses`, with its address.
    pub fn commands(
        &self,
        addresses: Range<usize>,
    ) -> impl Iterator<Item = (usize, [&AtomicU32; 2])> {
        const WORD: usize = size_of::<u32>();
        let make = || [(); 2].map(|()| Cells::new(self.span.len() / WORD));
        let ([writers, readers], start) = (self.commands.get_or_init(make), self.span.start);
        let words = (addresses.start - start).div_ceil(WORD)..(addresses.end - start) / WORD;
        words.filter_map(move |word| {
            Some((start + word * WORD, [writers.get(word)?, readers.get(word)?]))
        })
    }

    #[inline]
    fn bytes_at(&self, Range { start, end }: Range<usize>) -> &[AtomicU8] {
        self.bytes.get(start - self.span.start..end - self.span.start).unwrap_or_default()
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        let mut allocated = lock(&ALLOCATED);
        // Another object may have the address by now.
        if allocated.get(&self.span.start).is_some_and(|it| it.strong_count() == 0) {
            allocated.remove(&self.span.start);
        }
    }
}
