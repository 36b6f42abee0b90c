//! How code of [`crate::protocol::Tier::Checked`] talks to the driver.
//!
//! Such code finds an [`Extent`] for each argument after the argument block, and is run one group
//! at a time. It asks for [`crate::frame::Service::Check`] with a [`Message`].

use std::ffi::c_char;

/// The memory that a pointer argument may reach.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// From the start of the object to the pointer.
    pub before: u64,
    pub size: u64,
}

/// The argument or variable that a pointer was derived from.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub start: u64,
    pub size: u64,
    /// Words for it, such as ``global argument 1 (`out`)``. Null where the object is unknown.
    pub name: *const c_char,
}

impl Bounds {
    /// Allows all but the page of the null pointer.
    pub const UNKNOWN: Self = Self { start: 4096, size: u64::MAX - 4096, name: std::ptr::null() };
}

/// A place in the kernel. It is constant, so its address identifies it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub file: *const c_char,
    /// Zero if it is unknown.
    pub line: u32,
    pub action: Action,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    Read,
    Write,
    /// An atomic that computes, such as an addition.
    Update,
    /// An atomic that locks are made of: a load, a store or an exchange.
    Synchronize,
    Barrier,
}

/// Says which fields of a [`Message`] are filled in. Those of the work-item always are.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// An access was left out: `site`, `address`, `bytes` and `bounds`.
    OutOfBounds,
    /// Local memory is about to be accessed: the same, and `value` for a write of up to 8 bytes.
    LocalAccess,
    /// The work-item is about to wait at the barrier `site`.
    Arrival,
    /// The pointer `value`, which has `bounds`, is stored at `address`.
    PointerStored,
    /// The pointer `value` was loaded from `address`. The driver fills in `bounds`.
    PointerLoaded,
}

/// Fields that its topic does not use are not initialized.
#[repr(C)]
pub struct Message {
    pub topic: Topic,
    pub global_id: [u64; 3],
    pub linear_id: u64,
    pub site: *const Site,
    pub address: u64,
    pub bytes: u64,
    pub value: u64,
    pub bounds: Bounds,
}
