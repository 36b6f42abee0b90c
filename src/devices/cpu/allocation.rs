//! Host memory for buffers, images and shared allocations.

use std::alloc::{self, Layout};
use std::cmp::Reverse;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::topology::memory_bytes;
use crate::devices::limits::BUFFER_ALIGNMENT;
use crate::process::PerProcess;
use crate::sync::{Lock, rank};

const HUGE_PAGE: usize = 2 << 20;
const PAGE: usize = 4096;
/// The bytes that one thread zeroes at a time: whole pages of every size that Linux uses.
const PIECE: usize = 256 << 10;

/// Equal indices of buffers that all began a huge page would share their cache sets, so each
/// starts at one of this many offsets.
const COLOURS: usize = 16;
const COLOUR_STEP: usize = PAGE + 256;

/// Array libraries make and drop a buffer for each operation, and clearing fresh pages takes as
/// long as a simple kernel does. So the latest mappings are kept, up to these limits.
fn spare_bytes() -> usize {
    (memory_bytes() / 16) as usize
}
const SPARE_COUNT: usize = 16;
static SPARES: PerProcess<Lock<Vec<Mapping>, rank::Leaf>> = PerProcess::new();

/// The system refused an allocation of this many bytes.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0} bytes could not be allocated")]
pub struct OutOfMemory(pub usize);

/// Memory that may hold anything until it is zeroed. Addresses are exposed, since kernels and applications use them freely.
pub struct Allocation {
    address: usize,
    size: usize,
    source: Option<Source>,
}

enum Source {
    Heap(Layout),
    Mapping { mapping: Mapping, is_recycled: bool },
}

impl Allocation {
    /// Allocates memory and does not touch it. `alignment` is a power of two, or 0 for that of a buffer.
    pub fn new(bytes: usize, alignment: usize) -> Result<Self, OutOfMemory> {
        let alignment = alignment.max(BUFFER_ALIGNMENT);
        let is_large = bytes >= HUGE_PAGE / 2 && alignment <= HUGE_PAGE;
        let attempt = || {
            if is_large { Self::mapped(bytes, alignment) } else { Self::on_heap(bytes, alignment) }
        };
        let without_spares = || {
            spares(Vec::clear);
            attempt()
        };
        attempt().or_else(without_spares).ok_or(OutOfMemory(bytes))
    }

    /// Allocates memory, and fills it with zeros on this thread.
    pub fn zeroed(bytes: usize, alignment: usize) -> Result<Self, OutOfMemory> {
        let allocation = Self::new(bytes, alignment)?;
        // SAFETY: nobody else has the address yet.
        (0..allocation.stale_pieces()).for_each(|piece| unsafe { allocation.zero_piece(piece) });
        Ok(allocation)
    }

    /// Returns the address of the first byte.
    pub fn address(&self) -> usize {
        self.address
    }

    /// Returns the number of bytes that were asked for.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Returns the number of pieces that [`Self::zero_piece`] must be called for before the memory
    /// reads as zero. A fresh mapping has none.
    pub fn stale_pieces(&self) -> u64 {
        match &self.source {
            Some(Source::Heap(_)) => 1,
            Some(Source::Mapping { mapping, is_recycled: true }) => {
                (self.address + self.size - mapping.aligned()).div_ceil(PIECE) as u64
            }
            _ => 0,
        }
    }

    /// Fills one of the stale pieces with zeros.
    ///
    /// # Safety
    ///
    /// Nothing else uses the piece meanwhile.
    pub unsafe fn zero_piece(&self, piece: u64) {
        assert!(piece < self.stale_pieces());
        let (start, bytes) = match &self.source {
            Some(Source::Mapping { mapping, .. }) => {
                let start = mapping.aligned() + piece as usize * PIECE;
                // SAFETY: a mapping's room is whole pieces, and the caller's promise passes on.
                if unsafe { discard_if_absent(start) } {
                    return;
                }
                (start, PIECE.min(self.address + self.size - start))
            }
            _ => (self.address, self.size),
        };
        // SAFETY: the bytes lie in this allocation's memory, which nothing else uses.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(start).write_bytes(0, bytes) };
    }

    fn on_heap(bytes: usize, alignment: usize) -> Option<Self> {
        // Whole cache lines, so that no two allocations share one.
        let layout = Layout::from_size_align(bytes.max(1), alignment).ok()?.pad_to_align();
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc(layout) }.expose_provenance();
        (address != 0).then(|| Self { address, size: bytes, source: Some(Source::Heap(layout)) })
    }

    fn mapped(bytes: usize, alignment: usize) -> Option<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let colour = COUNT.fetch_add(1, Ordering::Relaxed) * 5 % COLOURS;
        let offset = colour * COLOUR_STEP / alignment * alignment;
        let room =
            bytes.checked_add(COLOURS * COLOUR_STEP)?.checked_next_multiple_of(HUGE_PAGE / 2)?;
        let spare = spares(|spares| {
            let index = best_fit(spares.iter().map(|spare| spare.room), room)?;
            Some(spares.remove(index))
        });
        let is_recycled = spare.is_some();
        let mapping = spare.or_else(|| Mapping::new(room))?;
        Some(Self {
            address: mapping.aligned() + offset,
            size: bytes,
            source: Some(Source::Mapping { mapping, is_recycled }),
        })
    }
}

/// Zeroes a piece without committing it, and returns true, if none of its pages is in memory. Such
/// a page was never touched, or was reclaimed, or is in swap; after this it is zero in each case.
///
/// # Safety
///
/// The piece at `start` lies in a private anonymous mapping, and nobody needs its contents.
unsafe fn discard_if_absent(start: usize) -> bool {
    let (start, mut resident) = (ptr::with_exposed_provenance_mut(start), [0u8; PIECE / PAGE]);
    // SAFETY: no page is smaller than `PAGE`, so each has its byte. The caller vouches for the rest.
    unsafe {
        libc::mincore(start, PIECE, resident.as_mut_ptr()) == 0
            && resident.iter().all(|page| page & 1 == 0)
            && libc::madvise(start, PIECE, libc::MADV_DONTNEED) == 0
    }
}

/// Returns the index of the least room that suffices and wastes at most a third. Of equals, the latest.
fn best_fit(rooms: impl Iterator<Item = usize>, needed: usize) -> Option<usize> {
    let fitting =
        rooms.enumerate().filter(|&(_, room)| room >= needed && room - needed <= room / 3);
    fitting.min_by_key(|&(index, room)| (room, Reverse(index))).map(|(index, _)| index)
}

fn spares<T>(action: impl FnOnce(&mut Vec<Mapping>) -> T) -> T {
    action(&mut SPARES.get_or_init(Lock::default).lock())
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match self.source.take() {
            // SAFETY: allocated with this layout, and freed once.
            Some(Source::Heap(layout)) => unsafe {
                alloc::dealloc(ptr::with_exposed_provenance_mut(self.address), layout);
            },
            Some(Source::Mapping { mapping, .. }) if mapping.room <= spare_bytes() => {
                // The system takes the pages back if it runs short.
                mapping.advise(mapping.room, libc::MADV_FREE);
                spares(|spares| {
                    spares.push(mapping);
                    while spares.len() > SPARE_COUNT
                        || spares.iter().map(|spare| spare.room).sum::<usize>() > spare_bytes()
                    {
                        spares.remove(0);
                    }
                });
            }
            _ => {}
        }
    }
}

/// Anonymous memory with `room` bytes from the start of a huge page.
struct Mapping {
    start: usize,
    room: usize,
}

impl Mapping {
    fn new(room: usize) -> Option<Self> {
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let bytes = room.checked_add(HUGE_PAGE)?;
        // SAFETY: a new anonymous mapping overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, protection, flags, -1, 0) };
        let mapping =
            (start != libc::MAP_FAILED).then(|| Self { start: start.expose_provenance(), room })?;
        // A last huge page is left out unless at least half of it is used.
        mapping.advise(room / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE);
        Some(mapping)
    }

    fn aligned(&self) -> usize {
        self.start.next_multiple_of(HUGE_PAGE)
    }

    /// Advice that the system refuses only costs time.
    fn advise(&self, bytes: usize, advice: libc::c_int) {
        // SAFETY: the range lies in the mapping, whose contents nobody needs at this point.
        unsafe { libc::madvise(ptr::with_exposed_provenance_mut(self.aligned()), bytes, advice) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the whole of a mapping that nothing else owns.
        unsafe {
            libc::munmap(ptr::with_exposed_provenance_mut(self.start), self.room + HUGE_PAGE)
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spare_serves_if_it_is_only_a_little_too_large() {
        let fit = |needed| best_fit([12, 9, 30, 9].into_iter(), needed);
        assert_eq!([5, 6, 9, 10, 13, 31].map(fit), [None, Some(3), Some(3), Some(0), None, None]);
    }

    #[test]
    fn large_allocations_are_aligned_and_start_in_different_cache_sets() {
        let allocations = [(); 4].map(|()| Allocation::new(4 << 20, 0).unwrap());
        let mut offsets = allocations.each_ref().map(|allocation| allocation.address() % PAGE);
        offsets.sort_unstable();
        assert!(offsets.windows(2).all(|pair| pair[0] < pair[1]));
        assert!(offsets.iter().all(|offset| offset % BUFFER_ALIGNMENT == 0));
        assert_eq!(Allocation::new(4 << 20, 1 << 16).unwrap().address() % (1 << 16), 0);
        assert!(Allocation::new(usize::MAX - PAGE, 0).is_err());
    }
}
