//! What the driver knows of a program without looking at its IR.

use serde::{Deserialize, Serialize};

/// The kernel, without arguments, that fills a program's block of program-scope variables.
/// A program has it exactly when that block is not empty. It runs as one work-item.
pub const INITIALIZER: &str = "__ferrocl_initialize";

/// The sizes that a kernel may require of its sub-groups.
pub const SUB_GROUP_SIZES: [u32; 4] = [4, 8, 16, 32];
/// The same on every CPU, so that a binary means the same everywhere.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramSignature {
    /// In source order, without [`INITIALIZER`].
    pub kernels: Vec<KernelSignature>,
    /// The size of the page-aligned, zeroed block that holds program-scope variables.
    pub globals_bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelSignature {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// The size of the argument block.
    pub argument_bytes: u32,
    /// As `CL_KERNEL_ATTRIBUTES` gives them.
    pub attributes: String,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// Whether the global size must be a multiple of the local size.
    pub uniform_groups: bool,
    /// Room for the kernel's `local` variables, each rounded up to its alignment.
    pub local_bytes: u64,
    /// An estimate for each work-item, for `CL_KERNEL_PRIVATE_MEM_SIZE`.
    pub private_bytes: u64,
    /// False if the kernel cannot tell how its range is cut into groups, so that any cut will do.
    pub observes_groups: bool,
    pub uses_sub_groups: bool,
    pub uses_printf: bool,
}

impl KernelSignature {
    /// The signature of [`INITIALIZER`].
    pub fn initializer() -> Self {
        Self { name: INITIALIZER.into(), ..Self::default() }
    }

    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size.unwrap_or(DEFAULT_SUB_GROUP_SIZE)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: ArgumentKind,
    /// The argument's place in the argument block. Blocks need no alignment.
    pub offset: u32,
    pub size: u32,
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

/// What an argument is, and so what the argument block holds for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// The bytes that the application gave.
    Value,
    /// An address.
    Global,
    /// An address.
    Constant,
    /// An offset into the group's local block, as a `u64`, at or past `local_bytes`.
    Local,
    /// The address of a [`crate::frame::ImageDescriptor`].
    Image(ImageKind, ImageAccess),
    /// The `CLK_` bits of an OpenCL C sampler literal, as a `u64`.
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
