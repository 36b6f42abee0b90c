//! The local and private memory of the work-groups that one thread runs.

use std::cell::Cell;
use std::ptr;

use ferrocl_abi::frame::BLOCK_MARGIN;

use super::allocation::{Allocation, OutOfMemory};

/// A thread keeps its memory for the next launch unless it is larger than this.
const KEPT_BYTES: usize = 16 << 20;

/// A thread's local and private blocks, with a margin before, between and after them.
pub struct Scratch {
    memory: Option<(Allocation, usize)>,
    pub local: *mut u8,
    pub private: *mut u8,
}

thread_local!(static KEPT: Cell<Option<(Allocation, usize)>> = const { Cell::new(None) });

impl Scratch {
    #[inline(always)]
    pub fn new(local_bytes: u64, private_bytes: u64) -> Result<Self, OutOfMemory> {
        let with_margin = |bytes: u64| {
            (bytes as usize).div_ceil(BLOCK_MARGIN).saturating_add(1).saturating_mul(BLOCK_MARGIN)
        };
        let private_offset = with_margin(local_bytes).saturating_add(BLOCK_MARGIN);
        let needed = private_offset.saturating_add(with_margin(private_bytes));
        let kept = KEPT.try_with(Cell::take).ok().flatten().filter(|(_, size)| *size >= needed);
        let memory = match kept {
            Some(kept) => kept,
            None => (Allocation::new(needed, BLOCK_MARGIN)?, needed),
        };
        let at = |offset| ptr::with_exposed_provenance_mut(memory.0.address() + offset);
        // Idle lanes store to the margins under an empty mask. That never makes a page writable,
        // and until one is, each such store takes the CPU's slow path.
        for margin in [0, private_offset - BLOCK_MARGIN, needed - BLOCK_MARGIN] {
            // SAFETY: the byte lies in the allocation, which no code is running on.
            unsafe { ptr::write_volatile::<u8>(at(margin), 0) };
        }
        Ok(Self { local: at(BLOCK_MARGIN), private: at(private_offset), memory: Some(memory) })
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        if self.memory.as_ref().is_some_and(|(_, size)| *size <= KEPT_BYTES) {
            _ = KEPT.try_with(|kept| kept.set(self.memory.take()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::os::unix::fs::FileExt;

    use super::*;

    fn is_present(address: usize) -> bool {
        // SAFETY: the call takes no pointers.
        let page = address / unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let mut entry = [0; 8];
        let pages = File::open("/proc/self/pagemap").unwrap();
        pages.read_exact_at(&mut entry, 8 * page as u64).unwrap();
        u64::from_ne_bytes(entry) >> 63 == 1
    }

    #[test]
    fn each_margin_has_been_written() {
        const BLOCK: usize = 41 << 20;
        let scratch = Scratch::new(BLOCK as u64, BLOCK as u64).unwrap();
        let (local, private) = (scratch.local.addr(), scratch.private.addr());
        let margins = [local - BLOCK_MARGIN, private - BLOCK_MARGIN, private + BLOCK];
        assert_eq!(margins.map(is_present), [true; 3]);
    }
}
