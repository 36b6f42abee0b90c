//! Host memory that faults when a kernel reaches past one end of it.

use std::{io, ptr, slice};

/// Larger than any page, and than any packet's reach.
const GUARD: usize = 1 << 16;
const FILLER: u8 = 0xa5;

/// Which end of the data touches inaccessible memory.
#[derive(Clone, Copy, Debug)]
pub enum Edge {
    Start,
    End,
}

pub struct Guarded {
    mapping: *mut u8,
    /// The size of the accessible part, which has a guard on each side.
    room: usize,
    data: std::ops::Range<usize>,
}

impl Guarded {
    pub fn new(contents: &[u8], edge: Edge) -> io::Result<Self> {
        let room = contents.len().next_multiple_of(GUARD);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping, at an address of the kernel's choice.
        let mapping =
            unsafe { libc::mmap(ptr::null_mut(), room + 2 * GUARD, libc::PROT_NONE, flags, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let data = match edge {
            Edge::Start => 0..contents.len(),
            Edge::End => room - contents.len()..room,
        };
        let mut guarded = Self { mapping: mapping.cast(), room, data: data.clone() };
        // SAFETY: the range is inside the mapping, which nothing else uses.
        if unsafe { libc::mprotect(mapping.add(GUARD), room, libc::PROT_READ | libc::PROT_WRITE) }
            != 0
        {
            return Err(io::Error::last_os_error());
        }
        guarded.accessible().fill(FILLER);
        guarded.accessible()[data].copy_from_slice(contents);
        Ok(guarded)
    }

    fn accessible(&mut self) -> &mut [u8] {
        // SAFETY: this part of the mapping is readable, writable and ours.
        unsafe { slice::from_raw_parts_mut(self.mapping.add(GUARD), self.room) }
    }

    pub fn data(&mut self) -> &mut [u8] {
        let data = self.data.clone();
        &mut self.accessible()[data]
    }

    /// Whether the bytes beyond the other end are as they were.
    pub fn surroundings_are_intact(&mut self) -> bool {
        let data = self.data.clone();
        let all = self.accessible();
        all[..data.start].iter().chain(&all[data.end..]).all(|&byte| byte == FILLER)
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and every borrow of it has ended.
        unsafe { libc::munmap(self.mapping.cast(), self.room + 2 * GUARD) };
    }
}
