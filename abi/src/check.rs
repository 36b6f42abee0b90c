//! How code of [`crate::protocol::Tier::Checked`] talks to the driver.
//!
//! After the argument block, such code finds an [`Extent`] for each argument, and then a `u64` that
//! is 1 if the driver wants to hear of loops. The code is run one group at a time. It asks for
//! [`crate::frame::Service::Check`] with a [`Message`], unless it can settle the matter in the
//! [`Ledger`].
//!
//! Beside each value goes its *origin*: null, or the [`Site`] at which memory that was never written
//! went into it.

use std::ffi::c_char;

/// The memory that a pointer argument may reach.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// From the start of the object to the pointer.
    pub before: u64,
    /// Of the whole object, in bytes.
    pub size: u64,
    /// The address of the object's [`Watch`].
    pub watch: u64,
}

/// Which accesses to an object the driver hears of. Code reads this byte before each of them.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// All but plain reads. Most buffers are only read, and then cost no more than this test.
    Writes,
    /// All.
    All,
    /// None: the object is private, and is followed by as many bytes again, which are all ones
    /// where it was never written.
    Twin,
    /// None.
    Nothing,
}

/// What one thread's checked code and the driver both keep of a group, so that a barrier or a harmless
/// access to local memory costs no call.
///
/// A *period* lasts from one barrier to the next. An access's *stamp* is its period, from 1, shifted
/// by [`ITEM_BITS`], plus the work-item's linear id plus 1. With zeros for `now` and `fenced`, no
/// access looks harmless.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Ledger {
    /// Below the stamps of the present period, and above all earlier ones.
    pub now: u64,
    /// The same for the first period since a barrier that ordered local memory.
    pub fenced: u64,
    /// Where the [`Cell`] of a word of local memory at address 0 would be.
    pub cells: u64,
    /// The same for a byte of each byte of local memory, which is 1 if that was written.
    pub written: u64,
    /// The address of an array that has, for each work-item, the [`Site`] at which it waits, or null.
    pub waiting: u64,
    /// The flags of the barrier that the group is at.
    pub fences: u64,
}

/// The bits of a stamp that tell work-items apart.
pub const ITEM_BITS: u32 = 16;

/// The accesses to a word of local memory that a later one may race with.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell<'a> {
    /// The latest write.
    pub write: Record<'a>,
    /// The first read of a period, unless a write came before it.
    pub read: Record<'a>,
}

/// An access in a [`Cell`].
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Record<'a> {
    /// Zero if there was none.
    pub stamp: u64,
    /// Where it was.
    pub site: Option<&'a Site>,
}

/// OpenCL C's `CLK_LOCAL_MEM_FENCE`, in [`Ledger::fences`].
pub const LOCAL_FENCE: u64 = 1;
/// `CLK_GLOBAL_MEM_FENCE` and `CLK_IMAGE_MEM_FENCE`.
pub const GLOBAL_FENCES: u64 = 2 | 4;
/// Set if the barrier is one that the program calls. Those of builtins order all memory.
pub const STATED_FENCES: u64 = 8;

/// The argument or variable that a pointer was derived from.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The address of the object's first byte.
    pub start: u64,
    /// The object's size in bytes.
    pub size: u64,
    /// Words for it, such as ``global argument 1 (`out`)``. Null where the object is unknown.
    pub name: *const c_char,
    /// Its [`Watch`].
    pub watch: *const Watch,
}

impl Bounds {
    /// Allows all but the page of the null pointer.
    pub const UNKNOWN: Self =
        Self { start: 4096, size: u64::MAX - 4096, name: std::ptr::null(), watch: &Watch::All };
}

/// A place in the kernel. It is constant, so its address identifies it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The source file's name.
    pub file: *const c_char,
    /// Zero if it is unknown.
    pub line: u32,
    /// What the kernel does there.
    pub action: Action,
    /// Counts the kernel's sites from zero.
    pub number: u32,
    /// Whether the access is `volatile`.
    pub is_volatile: bool,
}

/// What a [`Site`] does.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    /// A load, or the source of a copy.
    Read,
    /// A store, a fill, or the destination of a copy.
    Write,
    /// An atomic that computes, such as an addition, and gives the same result in any order.
    Update,
    /// An atomic that computes, and whose order shows: its old value is used, or it rounds.
    OrderedUpdate,
    /// An atomic that locks are made of: a load, a store or an exchange.
    Synchronize,
    /// A work-group barrier.
    Barrier,
    /// The start of a loop's body.
    Loop,
    /// A choice between two ways.
    Branch,
    /// The declaration of a variable.
    Declaration,
}

/// Says which fields of a [`Message`] are filled in. Those of the work-item always are.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// An access was left out: `site`, `address`, `bytes` and `bounds`.
    OutOfBounds,
    /// Local or global memory is about to be accessed: the same fields, and for a write `origin`, and
    /// `value` if it has up to 8 bytes. The answer is the origin of what is read.
    Access,
    /// The work-item has passed a barrier, at which the ledger still has it waiting.
    Departure,
    /// The work-item begins a round of the loop `site`.
    Iteration,
    /// The pointer `value`, which has `bounds`, is stored at `address`.
    PointerStored,
    /// The pointer `value` was loaded from `address`. The driver fills in `bounds`.
    PointerLoaded,
    /// A value from `origin` decides the branch, or the address, at `site`.
    Unwritten,
}

/// Fields that its topic does not use are not initialized.
#[repr(C)]
pub struct Message {
    /// What the message is about.
    pub topic: Topic,
    /// The work-item's global id.
    pub global_id: [u64; 3],
    /// The work-item's linear id in its group.
    pub linear_id: u64,
    /// The access or the barrier.
    pub site: *const Site,
    /// The first byte of the access.
    pub address: u64,
    /// The size of the access.
    pub bytes: u64,
    /// The bits that are stored or loaded, zero-extended.
    pub value: u64,
    /// The origin of a value.
    pub origin: *const Site,
    /// For the code itself: the flags of the work-item's fences since its last barrier.
    pub fences: u64,
    /// The object of the access, or of the pointer in `value`.
    pub bounds: Bounds,
}
