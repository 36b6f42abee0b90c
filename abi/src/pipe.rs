//! A pipe as kernels see it: a header, and then a ring of packets.
//!
//! Stored machine code relies on this layout. `kernellib/src/pipe/ring.h` has the algorithm.

/// The most packets that a pipe holds, so that a slot's number leaves one of 32 bits clear.
pub const MAX_PACKETS: u32 = 1 << 31;

/// The counters of the writers, or of the readers. Each counts packets from the pipe's creation.
#[repr(C, align(128))]
#[derive(Clone, Copy, Debug, Default)]
pub struct End {
    /// Those that are reserved, and for a moment those of requests that will be refused.
    pub asked: u64,
    /// Those that are or were reserved.
    pub reserved: u64,
    /// Those whose reservations are committed.
    pub committed: u64,
    /// Those that the other end may use: all up to here are committed.
    pub published: u64,
}

/// The start of a pipe's memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    /// Where packets go in.
    pub writers: End,
    /// Where packets come out.
    pub readers: End,
    /// The size of a packet, and of a slot.
    pub packet_bytes: u32,
    /// The most packets that the pipe holds at once.
    pub capacity: u32,
    /// One less than the number of slots, which is a power of two.
    pub slot_mask: u32,
}

const _: () = assert!(size_of::<Header>() == 384);

impl Header {
    /// The header of an empty pipe, or none if `capacity` is more than [`MAX_PACKETS`].
    pub fn new(packet_bytes: u32, capacity: u32) -> Option<Self> {
        let slot_mask = capacity.checked_next_power_of_two()? - 1;
        Some(Self { packet_bytes, capacity, slot_mask, ..Self::default() })
    }

    /// The size of the header and the ring.
    pub fn total_bytes(&self) -> usize {
        size_of::<Self>() + (self.slot_mask as usize + 1) * self.packet_bytes as usize
    }
}
