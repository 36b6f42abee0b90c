//! The device's fixed limits. `docs/limits.md` says what happens past each.

use ferrocl_abi::frame;

/// Also the limit in each dimension.
pub const GROUP_SIZE: usize = frame::MAX_GROUP_SIZE as usize;
pub const LOCAL_BYTES: u64 = 1 << 20;
/// For one work-group.
pub const PRIVATE_BYTES: u64 = 1 << 30;
pub const PARAMETER_BYTES: usize = 4096;
pub const CONSTANT_ARGUMENTS: u32 = 512;
pub const CONSTANT_BYTES: u64 = 64 << 20;
pub const PRINTF_BYTES: usize = 16 << 20;
pub const GLOBAL_VARIABLE_BYTES: usize = 64 << 20;
/// Of buffers and sub-buffer origins: the size of a `long16`.
pub const BUFFER_ALIGNMENT: usize = 128;

pub const IMAGE_ARGUMENTS: u32 = 128;
pub const SAMPLER_ARGUMENTS: u32 = 128;
pub const IMAGE_2D_SIDE: usize = 16384;
pub const IMAGE_3D_SIDE: usize = 2048;
pub const IMAGE_LAYERS: usize = 2048;
/// In all, the gaps between rows included: kernels number pixels with an `int`.
pub const IMAGE_PIXELS: usize = (1 << 31) - 1;
pub const IMAGE_BUFFER_PIXELS: usize = 1 << 27;
