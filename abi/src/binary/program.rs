//! The program section: the kind of program, an executable's signatures, and the IR.
//!
//! The stored types are released. An enum may gain a variant at its end; nothing else may change.

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::{BinaryError, Contents, decoded, encoded};
use crate::signature::{
    Argument, ArgumentKind, ImageAccess, ImageKind, KernelSignature, ProgramSignature,
};

/// A bound on what a binary can make the driver allocate for each kernel object.
const MAX_ARGUMENT_BYTES: u32 = 1 << 24;

/// An image's kind is stored as its place in this list.
const IMAGE_KINDS: [ImageKind; 6] = [
    ImageKind::Image1d,
    ImageKind::Image1dBuffer,
    ImageKind::Image1dArray,
    ImageKind::Image2d,
    ImageKind::Image2dArray,
    ImageKind::Image3d,
];
/// An image's access qualifier is stored as its place in this list.
const IMAGE_ACCESSES: [ImageAccess; 3] =
    [ImageAccess::ReadOnly, ImageAccess::WriteOnly, ImageAccess::ReadWrite];

#[derive(Serialize, Deserialize)]
enum StoredContents {
    Object,
    Library,
    Executable { kernels: Vec<StoredKernel>, globals_bytes: u64 },
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKernel {
    name: String,
    arguments: Vec<StoredArgument>,
    argument_bytes: u32,
    attributes: String,
    required_group_size: Option<[u32; 3]>,
    required_sub_group_size: Option<u32>,
    uniform_groups: bool,
    local_bytes: u64,
    private_bytes: u64,
    observes_groups: bool,
    uses_sub_groups: bool,
    uses_printf: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredArgument {
    kind: StoredKind,
    offset: u32,
    size: u32,
    name: String,
    type_name: String,
    is_const: bool,
    is_restrict: bool,
    is_volatile: bool,
}

#[derive(Serialize, Deserialize)]
enum StoredKind {
    Value,
    Global,
    Constant,
    Local,
    Image { kind: u32, access: u32 },
    Sampler,
    Pipe { writes: bool },
    Queue,
}

pub(super) fn encode(contents: &Contents, ir: &[u8]) -> Vec<u8> {
    let contents = match contents {
        Contents::Object => StoredContents::Object,
        Contents::Library => StoredContents::Library,
        Contents::Executable(ProgramSignature { kernels, globals_bytes, .. }) => {
            let kernels = kernels.iter().map(StoredKernel::of).collect();
            StoredContents::Executable { kernels, globals_bytes: *globals_bytes }
        }
    };
    encoded(&(contents, Bytes::new(ir)))
}

pub(super) fn decode(section: &[u8]) -> Result<(Contents, ByteBuf), BinaryError> {
    let (contents, ir) = decoded(section)?;
    let contents = match contents {
        StoredContents::Object => Contents::Object,
        StoredContents::Library => Contents::Library,
        StoredContents::Executable { kernels, globals_bytes } => {
            let kernels = restore_all(kernels)?;
            Contents::Executable(ProgramSignature { kernels, globals_bytes, ..Default::default() })
        }
    };
    Ok((contents, ir))
}

pub(super) fn restore_all(kernels: Vec<StoredKernel>) -> Result<Vec<KernelSignature>, BinaryError> {
    let restore = |kernel: StoredKernel| kernel.restore().filter(is_sound);
    kernels.into_iter().map(restore).collect::<Option<_>>().ok_or(BinaryError::Malformed)
}

impl StoredKernel {
    pub(super) fn of(kernel: &KernelSignature) -> Self {
        Self {
            name: kernel.name.clone(),
            arguments: kernel.arguments.iter().map(StoredArgument::of).collect(),
            argument_bytes: kernel.argument_bytes,
            attributes: kernel.attributes.clone(),
            required_group_size: kernel.required_group_size,
            required_sub_group_size: kernel.required_sub_group_size,
            uniform_groups: kernel.uniform_groups,
            local_bytes: kernel.local_bytes,
            private_bytes: kernel.private_bytes,
            observes_groups: kernel.observes_groups,
            uses_sub_groups: kernel.uses_sub_groups,
            uses_printf: kernel.uses_printf,
        }
    }

    fn restore(self) -> Option<KernelSignature> {
        let arguments = self.arguments.into_iter().map(StoredArgument::restore);
        Some(KernelSignature {
            name: self.name,
            arguments: arguments.collect::<Option<_>>()?,
            argument_bytes: self.argument_bytes,
            attributes: self.attributes,
            required_group_size: self.required_group_size,
            required_sub_group_size: self.required_sub_group_size,
            required_sub_group_count: None,
            uniform_groups: self.uniform_groups,
            local_bytes: self.local_bytes,
            private_bytes: self.private_bytes,
            observes_groups: self.observes_groups,
            uses_sub_groups: self.uses_sub_groups,
            uses_printf: self.uses_printf,
            uses_device_queues: false,
        })
    }
}

impl StoredArgument {
    fn of(argument: &Argument) -> Self {
        let kind = match argument.kind {
            ArgumentKind::Value => StoredKind::Value,
            ArgumentKind::Global => StoredKind::Global,
            ArgumentKind::Constant => StoredKind::Constant,
            ArgumentKind::Local => StoredKind::Local,
            ArgumentKind::Image(kind, access) => StoredKind::Image {
                kind: place_in(&IMAGE_KINDS, &kind),
                access: place_in(&IMAGE_ACCESSES, &access),
            },
            ArgumentKind::Sampler => StoredKind::Sampler,
            ArgumentKind::Pipe { writes } => StoredKind::Pipe { writes },
            ArgumentKind::Queue => StoredKind::Queue,
        };
        Self {
            kind,
            offset: argument.offset,
            size: argument.size,
            name: argument.name.clone(),
            type_name: argument.type_name.clone(),
            is_const: argument.is_const,
            is_restrict: argument.is_restrict,
            is_volatile: argument.is_volatile,
        }
    }

    fn restore(self) -> Option<Argument> {
        let kind = match self.kind {
            StoredKind::Value => ArgumentKind::Value,
            StoredKind::Global => ArgumentKind::Global,
            StoredKind::Constant => ArgumentKind::Constant,
            StoredKind::Local => ArgumentKind::Local,
            StoredKind::Image { kind, access } => ArgumentKind::Image(
                *IMAGE_KINDS.get(kind as usize)?,
                *IMAGE_ACCESSES.get(access as usize)?,
            ),
            StoredKind::Sampler => ArgumentKind::Sampler,
            StoredKind::Pipe { writes } => ArgumentKind::Pipe { writes },
            StoredKind::Queue => ArgumentKind::Queue,
        };
        Some(Argument {
            kind,
            offset: self.offset,
            size: self.size,
            name: self.name,
            type_name: self.type_name,
            is_const: self.is_const,
            is_restrict: self.is_restrict,
            is_volatile: self.is_volatile,
        })
    }
}

fn place_in<T: PartialEq>(list: &[T], value: &T) -> u32 {
    list.iter().position(|listed| listed == value).expect("the list has every variant") as u32
}

/// Whether each argument has the size of its kind and lies inside its block.
fn is_sound(kernel: &KernelSignature) -> bool {
    let fits = |argument: &Argument| {
        let end = argument.offset.checked_add(argument.size);
        end.is_some_and(|end| end <= kernel.argument_bytes)
            && (argument.kind == ArgumentKind::Value || argument.size == u64::BITS / 8)
    };
    kernel.argument_bytes <= MAX_ARGUMENT_BYTES
        && kernel.arguments.iter().all(fits)
        && kernel.required_group_size.is_none_or(|size| !size.contains(&0))
        && kernel.sub_group_size() > 0
}
