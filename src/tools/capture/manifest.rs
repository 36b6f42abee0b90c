//! The manifest of a captured launch. `docs/captures.md` describes it.
//!
//! Every later release must read what this one writes: a new field needs a default, and any other
//! change a new [`VERSION`] with a reader for the old one.

use serde::{Deserialize, Serialize};

/// The manifest's name in a capture's folder.
pub const FILE_NAME: &str = "manifest.json";
/// The value of [`Manifest::format`].
pub const FORMAT: &str = "ferrocl-capture";
/// The version that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// One launch: its program, its range, its arguments and their memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// Always [`FORMAT`].
    pub format: String,
    /// The [`VERSION`] of the release that wrote it.
    pub version: u32,
    /// The kernel's name.
    pub kernel: String,
    /// How the kernel's program is built.
    pub program: Program,
    /// The work-items of the launch.
    pub range: Range,
    /// The kernel's arguments, in order.
    pub arguments: Vec<Argument>,
    /// The memory objects and shared pointers that arguments name.
    pub objects: Vec<Object>,
    /// The blocks of bytes that the objects are views of.
    pub memory: Vec<Memory>,
    /// What the launch may depend on, and the capture lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
}

/// A file in the manifest's own folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Data {
    /// The file's name, with no folder in it.
    pub file: String,
    /// The file's size.
    pub bytes: u64,
    /// The BLAKE3 hash of its contents, in hexadecimal.
    pub blake3: String,
}

/// The inputs of a build.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// The translation units; more than one only with `link_options`.
    pub units: Vec<Unit>,
    /// The linker's options, if the units are compiled apart and then linked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link_options: Option<String>,
}

/// One translation unit, SPIR-V module or program binary.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// What `data` holds.
    pub language: Language,
    /// The unit as the application gave it.
    pub data: Data,
    /// The build options as the application gave them.
    pub original_options: String,
    /// The build options without `-I`.
    pub options: String,
    /// The search path, as folders in the tree of `headers`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include_folders: Vec<String>,
    /// The files that the unit includes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<Header>,
    /// The specialization constants that the application set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constants: Vec<Constant>,
}

/// The form of a [`Unit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    /// Source text.
    OpenclC,
    /// A SPIR-V module.
    Spirv,
    /// A program binary of ferrocl's.
    Binary,
}

/// A file that a [`Unit`] includes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// The header's place in a tree that has the shape of the application's.
    pub path: String,
    /// The path under which the compiler looked it up.
    pub found_as: String,
    /// The header's text.
    pub data: Data,
}

/// A specialization constant of SPIR-V.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constant {
    /// The constant's `SpecId`.
    pub id: u32,
    /// The value that the application gave it.
    pub bytes: Vec<u8>,
}

/// The range of a launch. Each list has one size for each dimension.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Range {
    /// The global offset.
    pub offset: Vec<usize>,
    /// The global size.
    pub global: Vec<usize>,
    /// The local size, unless the application left it to the driver.
    pub local: Option<Vec<usize>>,
}

/// One argument of the kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    /// The parameter's name.
    pub name: String,
    /// The parameter's type, as `CL_KERNEL_ARG_TYPE_NAME` gives it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// What the application passed.
    #[serde(flatten)]
    pub value: Value,
}

/// What is passed for an [`Argument`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Value {
    /// A scalar, a vector or a struct.
    Value {
        /// The bytes that the application gave.
        bytes: Vec<u8>,
    },
    /// A null pointer.
    Null,
    /// Local memory.
    Local {
        /// The size in bytes.
        size: usize,
    },
    /// A sampler.
    Sampler {
        /// Whether coordinates run from 0 to 1.
        normalized: bool,
        /// What a read outside the image gives.
        addressing: Addressing,
        /// How pixels are blended.
        filter: Filter,
    },
    /// A buffer, an image or a shared pointer.
    Object {
        /// An index into [`Manifest::objects`].
        object: usize,
    },
}

/// A sampler's `cl_addressing_mode`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Addressing {
    /// `CL_ADDRESS_NONE`.
    None,
    /// `CL_ADDRESS_CLAMP_TO_EDGE`.
    ClampToEdge,
    /// `CL_ADDRESS_CLAMP`.
    Clamp,
    /// `CL_ADDRESS_REPEAT`.
    Repeat,
    /// `CL_ADDRESS_MIRRORED_REPEAT`.
    MirroredRepeat,
}

/// A sampler's `cl_filter_mode`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    /// `CL_FILTER_NEAREST`.
    Nearest,
    /// `CL_FILTER_LINEAR`.
    Linear,
}

/// A buffer, a sub-buffer, an image or a shared pointer: a view of one [`Memory`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    /// An index into [`Manifest::memory`].
    pub memory: usize,
    /// The object's first byte in that memory.
    pub offset: usize,
    /// The object's size in bytes.
    pub size: usize,
    /// The layout, if the object is an image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
}

/// The format and the layout of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// The image's type.
    #[serde(rename = "type")]
    pub kind: ImageKind,
    /// A `cl_channel_order`.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
    /// The size as a region of `clEnqueueReadImage`, where layers are the last dimension used.
    pub extent: [usize; 3],
    /// The bytes from one row to the next.
    pub row_pitch: usize,
    /// The bytes from one slice or layer to the next, or zero for an image with neither.
    pub slice_pitch: usize,
}

/// An image's `cl_mem_object_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    /// `image1d_t`.
    #[serde(rename = "1d")]
    Line,
    /// `image1d_buffer_t`.
    #[serde(rename = "1d-buffer")]
    LineOfBuffer,
    /// `image1d_array_t`.
    #[serde(rename = "1d-array")]
    Lines,
    /// `image2d_t`.
    #[serde(rename = "2d")]
    Plane,
    /// `image2d_array_t`.
    #[serde(rename = "2d-array")]
    Planes,
    /// `image3d_t`.
    #[serde(rename = "3d")]
    Volume,
}

/// Bytes that no other `Memory` overlaps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    /// How a replay allocates the memory.
    pub kind: MemoryKind,
    /// The contents before the launch.
    pub before: Data,
    /// The contents after the launch, or none if it never ended.
    pub after: Option<Data>,
}

/// How a [`Memory`] is allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemoryKind {
    /// As a buffer.
    Buffer,
    /// As an image.
    Image,
    /// As shared virtual memory.
    Shared,
}
