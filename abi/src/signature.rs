//! What the driver knows of a program without looking at its IR.

use serde::{Deserialize, Serialize};

/// The kernel, without arguments, that fills a program's block of program-scope variables.
/// A program has it exactly when that block is not empty. It runs as one work-item.
pub const INITIALIZER: &str = "__ferrocl_initialize";

/// The sizes that a kernel may require of its sub-groups, in ascending order.
pub const SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// The size where a kernel requires none. It is the same on every CPU, so that a binary means the
/// same everywhere.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 16;

/// An executable's kernels and variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramSignature {
    /// In source order, without [`INITIALIZER`].
    pub kernels: Vec<KernelSignature>,
    /// The size of the page-aligned, zeroed block that holds program-scope variables.
    pub globals_bytes: u64,
    /// The blocks that kernels enqueue, each as a kernel: its first argument is its literal, by
    /// value, and the others are `local`.
    pub blocks: Vec<KernelSignature>,
    /// Whether a refused enqueue gives its reason's code, as in a program that is built with `-g`.
    pub explains_refusals: bool,
}

/// A kernel's interface, and what it needs of a launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelSignature {
    /// The name that `clCreateKernel` takes.
    pub name: String,
    /// In the order of their indices.
    pub arguments: Vec<Argument>,
    /// The size of the argument block.
    pub argument_bytes: u32,
    /// As `CL_KERNEL_ATTRIBUTES` gives them.
    pub attributes: String,
    /// The local size that every launch must have.
    pub required_group_size: Option<[u32; 3]>,
    /// One of [`SUB_GROUP_SIZES`].
    pub required_sub_group_size: Option<u32>,
    /// How many sub-groups every work-group must have. Only SPIR-V can say so.
    pub required_sub_group_count: Option<u32>,
    /// Whether the global size must be a multiple of the local size.
    pub uniform_groups: bool,
    /// Room for the kernel's `local` variables, each rounded up to its alignment.
    pub local_bytes: u64,
    /// An estimate for each work-item, for `CL_KERNEL_PRIVATE_MEM_SIZE`.
    pub private_bytes: u64,
    /// False if the kernel cannot tell how its range is cut into groups, so that any cut will do.
    pub observes_groups: bool,
    /// Whether the kernel reaches a sub-group function.
    pub uses_sub_groups: bool,
    /// Whether the kernel reaches `printf`.
    pub uses_printf: bool,
    /// Whether the kernel reaches a function of device-side queues or their events.
    pub uses_device_queues: bool,
}

impl KernelSignature {
    /// The signature of [`INITIALIZER`].
    pub fn initializer() -> Self {
        Self { name: INITIALIZER.into(), ..Self::default() }
    }

    /// The size of the kernel's full sub-groups.
    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size.unwrap_or(DEFAULT_SUB_GROUP_SIZE)
    }
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    /// What the argument is.
    pub kind: ArgumentKind,
    /// The argument's place in the argument block. Blocks need no alignment.
    pub offset: u32,
    /// Its bytes in the argument block.
    pub size: u32,
    /// Its name in the source, or empty if the program does not say.
    pub name: String,
    /// As `CL_KERNEL_ARG_TYPE_NAME` gives it.
    pub type_name: String,
    /// Whether it points to `const`.
    pub is_const: bool,
    /// Whether it is a `restrict` pointer.
    pub is_restrict: bool,
    /// Whether it points to `volatile`.
    pub is_volatile: bool,
}

/// What an argument is, and so what the argument block holds for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// The bytes that the application gave.
    Value,
    /// An address in global memory.
    Global,
    /// An address in constant memory.
    Constant,
    /// An offset into the group's local block, as a `u64`, at or past `local_bytes`.
    Local,
    /// The address of a [`crate::frame::ImageDescriptor`].
    Image(ImageKind, ImageAccess),
    /// The `CLK_` bits of an OpenCL C sampler literal, as a `u64`.
    Sampler,
    /// The address of a [`crate::pipe::Header`].
    Pipe {
        /// Whether the pipe is `write_only`, and not `read_only`.
        writes: bool,
    },
    /// A number that stands for a device-side queue, as a `u64`.
    Queue,
}

/// The type of an image argument. Depth images count as those of their shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    /// `image1d_t`
    Image1d,
    /// `image1d_buffer_t`
    Image1dBuffer,
    /// `image1d_array_t`
    Image1dArray,
    /// `image2d_t`
    Image2d,
    /// `image2d_array_t`
    Image2dArray,
    /// `image3d_t`
    Image3d,
}

/// An image argument's access qualifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    /// `read_only`
    ReadOnly,
    /// `write_only`
    WriteOnly,
    /// `read_write`
    ReadWrite,
}
