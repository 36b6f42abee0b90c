//! How the driver calls compiled code.
//!
//! A compiled kernel is a shared object with no writable data. It exports one [`Entry`].

use std::ffi::c_void;

/// An entry's symbol is this followed by the kernel's name.
pub const ENTRY_PREFIX: &str = "kernel.";

/// All that compiled code may import. A name may be added, never removed.
pub const IMPORTS: [&str; 3] = ["memcpy", "memmove", "memset"];

/// Local and private blocks are aligned to this. The same number of bytes before and after each
/// belong to the calling thread too: vector code reads them, and writes back what it read.
pub const BLOCK_MARGIN: usize = 4096;

/// The most work-items in a group of a kernel that observes its groups.
pub const MAX_GROUP_SIZE: u64 = 4096;

/// Runs the groups `first..end`, numbered with dimension 0 fastest, on the calling thread.
/// `first` is less than `end`. The blocks need no initial contents.
pub type Entry = unsafe extern "C" fn(
    frame: *const Frame,
    local: *mut u8,
    private: *mut u8,
    first: u64,
    end: u64,
);

/// One launch. Unused dimensions have sizes of 1 and an offset of 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The work-items in each dimension.
    pub global_size: [u64; 3],
    /// The first global id in each dimension.
    pub global_offset: [u64; 3],
    /// The size as enqueued, below 2^24. The last group of a dimension may be smaller.
    pub local_size: [u64; 3],
    /// The groups in each dimension.
    pub group_count: [u64; 3],
    /// What `get_work_dim` returns.
    pub dimensions: u64,
    /// The argument block, laid out as the kernel's signature says.
    pub arguments: *const u8,
    /// The program's block of program-scope variables.
    pub globals: *mut u8,
    /// The size of the local block: the kernel's variables, then its `local` arguments.
    pub local_bytes: u64,
    /// The size of the private block.
    pub private_bytes: u64,
    /// The driver's function for each [`Service`].
    pub host_call: HostCall,
    /// The first argument of `host_call`.
    pub host: *const c_void,
    /// For checked code, the calling thread's ledger. Other code does not read it.
    pub ledger: *mut crate::check::Ledger,
}

/// The one way from a kernel back into the driver. Any number of threads call it at once.
pub type HostCall = unsafe extern "C" fn(host: *const c_void, service: u32, data: *const u8) -> i64;

/// What a kernel asks of the driver.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Prints, and gives 0 or -1. The data has no padding and no alignment: the format's address
    /// (`u64`), the number of arguments (`u32`), and for each a [`PrintfArgument`] and its value.
    Printf = 0,
    /// Gives a monotonic clock, in nanoseconds. No data.
    Clock = 1,
    /// The data is a [`crate::check::Message`].
    Check = 2,
    /// The data is a [`crate::enqueue::Request`].
    Enqueue = 3,
}

/// Precedes `element_bytes * elements` bytes of value.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PrintfArgument {
    /// `b'i'` for integers, `b'f'` for floating point, `b's'` for the address of a string in
    /// constant memory, and `b'p'` for any other pointer.
    pub class: u8,
    /// The size of one component.
    pub element_bytes: u8,
    /// The number of components, which is 1 for a scalar.
    pub elements: u8,
}

/// An image as kernels see it. Unused dimensions have a size of 1. Stored machine code relies on
/// this layout, so a field may only be added at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ImageDescriptor {
    /// The first pixel.
    pub data: *mut u8,
    /// The bytes from one row to the next.
    pub row_pitch: u64,
    /// From one slice or array layer to the next.
    pub slice_pitch: u64,
    /// The pixels of a row.
    pub width: u32,
    /// The rows of a slice.
    pub height: u32,
    /// The slices.
    pub depth: u32,
    /// The layers of an array.
    pub array_size: u32,
    /// A `cl_channel_order`.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
    /// The mip levels, at least one. They lie side by side, as [`mip_column`] says, and share the
    /// pitches. The sizes above are those of level 0.
    pub levels: u32,
    /// Zero. With it the descriptor has no padding.
    pub reserved: u32,
}

/// The column at which a mip level begins, in an image of this width. The distance to the next
/// level is more than the width of this one.
pub const fn mip_column(width: usize, level: u32) -> usize {
    2 * width - ((2 * width) >> level) + level as usize
}
