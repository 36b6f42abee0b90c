//! The device's fixed limits. `docs/limits.md` says what happens past each.

use ferrocl_abi::frame;

/// The work-items of a group, in all and in each dimension.
pub const GROUP_SIZE: usize = frame::MAX_GROUP_SIZE as usize;
/// The local memory of one work-group.
pub const LOCAL_BYTES: u64 = 1 << 20;
/// The private memory of one work-group.
pub const PRIVATE_BYTES: u64 = 1 << 30;
/// The size of all of a kernel's arguments.
pub const PARAMETER_BYTES: usize = 4096;
/// The `constant` arguments of a kernel.
pub const CONSTANT_ARGUMENTS: u32 = 512;
/// The size of a `constant` buffer.
pub const CONSTANT_BYTES: u64 = 64 << 20;
/// The reported size of the buffer of `printf`.
pub const PRINTF_BYTES: usize = 16 << 20;
/// The size of a program-scope variable.
pub const GLOBAL_VARIABLE_BYTES: usize = 64 << 20;
/// The alignment of buffers and sub-buffer origins: the size of a `long16`.
pub const BUFFER_ALIGNMENT: usize = 128;

/// The pipe arguments of a kernel.
pub const PIPE_ARGUMENTS: u32 = 32;
/// The open reservations of a work-item in one pipe.
pub const PIPE_RESERVATIONS: u32 = 1024;
/// The size of a pipe's packet.
pub const PIPE_PACKET_BYTES: u32 = 16 << 10;

/// The device-side queues of one device in one context, beside the default one.
pub const DEVICE_QUEUES: u32 = 64;
/// The size of a device-side queue that is given none. A queue takes memory only as it fills.
pub const DEVICE_QUEUE_BYTES: u32 = 64 << 20;
/// The largest size of a device-side queue.
pub const MAX_DEVICE_QUEUE_BYTES: u32 = 1 << 30;
/// The device-side events that one launch and its descendants have at once.
pub const DEVICE_EVENTS: u32 = 1 << 16;

/// The image arguments of a kernel, for each kind of access.
pub const IMAGE_ARGUMENTS: u32 = 128;
/// The sampler arguments of a kernel.
pub const SAMPLER_ARGUMENTS: u32 = 128;
/// The width and height of a 1D or 2D image.
pub const IMAGE_2D_SIDE: usize = 16384;
/// Each side of a 3D image.
pub const IMAGE_3D_SIDE: usize = 2048;
/// The mip levels of an image.
pub const IMAGE_LEVELS: u32 = 16;
/// The layers of an image array.
pub const IMAGE_LAYERS: usize = 2048;
/// The pixels of an image, with the gaps between rows: kernels number pixels with an `int`.
pub const IMAGE_PIXELS: usize = (1 << 31) - 1;
/// The width of a 1D image that is made from a buffer.
pub const IMAGE_BUFFER_PIXELS: usize = 1 << 27;
