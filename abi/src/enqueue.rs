//! How a kernel enqueues blocks and handles their events: [`crate::frame::Service::Enqueue`].
//!
//! Stored machine code relies on these layouts and numbers. `kernellib/src/enqueue/` is the
//! kernel's side.

/// What a [`Request`] asks for. Each names the fields that it reads.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Enqueues block `number` on the queue `handle`, with `range`, the literal at `data`,
    /// `local_sizes` and a wait list. Gives an event if `wants_event`, or else zero, or an error.
    Kernel,
    /// Enqueues a marker on the queue `handle`, with a wait list. Gives what `Kernel` does.
    Marker,
    /// Gives the default queue, or zero.
    DefaultQueue,
    /// Gives a new user event, or -1.
    CreateUserEvent,
    /// Gives 1 if `handle` is an event.
    IsValidEvent,
    /// Adds a reference to the event `handle`.
    RetainEvent,
    /// Takes a reference off the event `handle`.
    ReleaseEvent,
    /// Ends the user event `handle` with the status `number`.
    SetUserEventStatus,
    /// Has two times written to `data` once the event `handle` is complete.
    CaptureProfile,
    /// Gives the most work-items in a group of block `number`.
    GroupSize,
    /// Gives the preferred multiple of the size of its groups.
    PreferredMultiple,
    /// Gives the size of its sub-groups.
    SubGroupSize,
    /// Gives how many sub-groups each of its groups has in `range`.
    SubGroupCount,
    /// Gives the most sub-groups in one of its groups.
    MostSubGroups,
    /// Gives the size of a group of it that has `handle` sub-groups, or zero.
    SizeForSubGroups,
}

/// The data of the service. Fields that its operation does not read are zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// What is asked for.
    pub operation: Operation,
    /// A block's index in [`crate::signature::ProgramSignature::blocks`], or a status.
    pub number: i32,
    /// A queue or an event.
    pub handle: u64,
    /// The range of a block.
    pub range: *const NdRange,
    /// A block's literal, or the place for a profile.
    pub data: *mut u8,
    /// The size of each of the block's `local` arguments.
    pub local_sizes: *const u64,
    /// The events to wait for.
    pub wait_list: *const u64,
    /// The length of `wait_list`.
    pub wait_count: u32,
    /// Not zero if the command is to have an event.
    pub wants_event: u32,
}

/// OpenCL C's `ndrange_t`. A local size of zero leaves the choice to the driver.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    /// How many elements of each list count.
    pub dimensions: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global: [u64; 3],
    /// The size of a group.
    pub local: [u64; 3],
}
