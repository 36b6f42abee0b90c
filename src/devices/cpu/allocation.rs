//! Host memory for buffers, images and shared allocations.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::devices::limits::BUFFER_ALIGNMENT;

const HUGE_PAGE: usize = 2 << 20;
const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0} bytes could not be allocated")]
pub struct OutOfMemory(pub usize);

/// Uninitialized memory. Addresses are exposed, since kernels and applications use them freely.
pub struct Allocation {
    address: usize,
    source: Source,
}

enum Source {
    Heap(Layout),
    Mapping { start: usize, bytes: usize },
}

impl Allocation {
    /// `alignment` is a power of two, or 0 for that of a buffer.
    pub fn new(bytes: usize, alignment: usize) -> Result<Self, OutOfMemory> {
        let alignment = alignment.max(BUFFER_ALIGNMENT);
        let allocation = if bytes >= HUGE_PAGE / 2 && alignment <= HUGE_PAGE {
            Self::on_huge_pages(bytes, alignment)
        } else {
            Self::on_heap(bytes, alignment)
        };
        allocation.ok_or(OutOfMemory(bytes))
    }

    pub fn zeroed(bytes: usize, alignment: usize) -> Result<Self, OutOfMemory> {
        let allocation = Self::new(bytes, alignment)?;
        if matches!(allocation.source, Source::Heap(_)) {
            // SAFETY: the bytes were just allocated.
            unsafe {
                ptr::with_exposed_provenance_mut::<u8>(allocation.address).write_bytes(0, bytes)
            };
        }
        Ok(allocation)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    fn on_heap(bytes: usize, alignment: usize) -> Option<Self> {
        // Whole cache lines, so that no two allocations share one.
        let layout = Layout::from_size_align(bytes.max(1), alignment).ok()?.pad_to_align();
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc(layout) }.expose_provenance();
        (address != 0).then(|| Self { address, source: Source::Heap(layout) })
    }

    fn on_huge_pages(bytes: usize, alignment: usize) -> Option<Self> {
        // Equal indices of buffers that all began a huge page would share their cache sets.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let colour = COUNT.fetch_add(1, Ordering::Relaxed) * 5 % 16;
        let offset = (colour * (PAGE + 256)).next_multiple_of(alignment);

        // A last huge page is worth its waste when at least half of it is used.
        let used = bytes.checked_add(offset)?.checked_next_multiple_of(PAGE)?;
        let huge = used.checked_add(HUGE_PAGE / 2)? / HUGE_PAGE * HUGE_PAGE;
        let mapped = used.max(huge).checked_add(HUGE_PAGE)?;
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), mapped, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return None;
        }
        let aligned = start.expose_provenance().next_multiple_of(HUGE_PAGE);
        // SAFETY: the range lies in the mapping. Where the advice is refused, small pages serve.
        unsafe { libc::madvise(start.with_addr(aligned), huge, libc::MADV_HUGEPAGE) };
        let source = Source::Mapping { start: start.addr(), bytes: mapped };
        Some(Self { address: aligned + offset, source })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match self.source {
            // SAFETY: allocated with this layout, and freed once.
            Source::Heap(layout) => unsafe {
                alloc::dealloc(ptr::with_exposed_provenance_mut(self.address), layout);
            },
            // SAFETY: the whole of a mapping that nothing else owns.
            Source::Mapping { start, bytes } => unsafe {
                libc::munmap(ptr::with_exposed_provenance_mut(start), bytes);
            },
        }
    }
}
