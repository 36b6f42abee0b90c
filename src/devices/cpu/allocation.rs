//! Host memory for buffers, images and shared allocations.

use std::alloc::{self, Layout};
use std::cmp::Reverse;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::topology::memory_bytes;
use crate::devices::limits::BUFFER_ALIGNMENT;
use crate::process::PerProcess;
use crate::sync::lock;

const HUGE_PAGE: usize = 2 << 20;
const PAGE: usize = 4096;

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
static SPARES: PerProcess<Mutex<Vec<Mapping>>> = PerProcess::new();

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0} bytes could not be allocated")]
pub struct OutOfMemory(pub usize);

/// Uninitialized memory. Addresses are exposed, since kernels and applications use them freely.
pub struct Allocation {
    address: usize,
    size: usize,
    source: Option<Source>,
}

enum Source {
    Heap(Layout),
    Mapping(Mapping),
}

impl Allocation {
    /// `alignment` is a power of two, or 0 for that of a buffer.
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

    pub fn zeroed(bytes: usize, alignment: usize) -> Result<Self, OutOfMemory> {
        let allocation = Self::new(bytes, alignment)?;
        // SAFETY: the bytes were just allocated.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(allocation.address).write_bytes(0, bytes) };
        Ok(allocation)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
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
        let mapping = spare.or_else(|| Mapping::new(room))?;
        Some(Self {
            address: mapping.aligned() + offset,
            size: bytes,
            source: Some(Source::Mapping(mapping)),
        })
    }
}

/// The index of the least room that suffices and wastes at most a third. Of equals, the latest.
fn best_fit(rooms: impl Iterator<Item = usize>, needed: usize) -> Option<usize> {
    let fitting =
        rooms.enumerate().filter(|&(_, room)| room >= needed && room - needed <= room / 3);
    fitting.min_by_key(|&(index, room)| (room, Reverse(index))).map(|(index, _)| index)
}

fn spares<T>(action: impl FnOnce(&mut Vec<Mapping>) -> T) -> T {
    action(&mut lock(SPARES.get_or_init(Mutex::default)))
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match self.source.take() {
            // SAFETY: allocated with this layout, and freed once.
            Some(Source::Heap(layout)) => unsafe {
                alloc::dealloc(ptr::with_exposed_provenance_mut(self.address), layout);
            },
            Some(Source::Mapping(mapping)) if mapping.room <= spare_bytes() => {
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
