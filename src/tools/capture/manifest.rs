//! The manifest of a captured launch. `docs/captures.md` describes it.
//!
//! Every later release must read what this one writes: a new field needs a default, and any other
//! change a new [`VERSION`] with a reader for the old one.

use serde::{Deserialize, Serialize};

pub const FILE_NAME: &str = "manifest.json";
pub const FORMAT: &str = "ferrocl-capture";
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: String,
    pub version: u32,
    pub kernel: String,
    pub program: Program,
    pub range: Range,
    pub arguments: Vec<Argument>,
    pub objects: Vec<Object>,
    pub memory: Vec<Memory>,
    /// What the launch may depend on, and the capture lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
}

/// A file in the manifest's own folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Data {
    pub file: String,
    pub bytes: u64,
    pub blake3: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub units: Vec<Unit>,
    /// Present if the units are compiled apart and then linked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link_options: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub language: Language,
    pub data: Data,
    /// As the application gave them.
    pub original_options: String,
    /// Without `-I`.
    pub options: String,
    /// In the tree of `headers`, in the order of the search.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include_folders: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<Header>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constants: Vec<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    OpenclC,
    Spirv,
    Binary,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// Its place in a tree that has the shape of the application's.
    pub path: String,
    /// What the compiler looked it up as.
    pub found_as: String,
    pub data: Data,
}

/// A specialization constant of SPIR-V.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constant {
    pub id: u32,
    pub bytes: Vec<u8>,
}

/// Each list has one size for each dimension.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Range {
    pub offset: Vec<usize>,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(flatten)]
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Value {
    Value {
        bytes: Vec<u8>,
    },
    Null,
    Local {
        size: usize,
    },
    Sampler {
        normalized: bool,
        addressing: Addressing,
        filter: Filter,
    },
    /// An index into [`Manifest::objects`].
    Object {
        object: usize,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    Nearest,
    Linear,
}

/// A buffer, a sub-buffer, an image or a shared pointer: a view of one [`Memory`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub memory: usize,
    pub offset: usize,
    pub size: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    #[serde(rename = "type")]
    pub kind: ImageKind,
    pub channel_order: u32,
    pub channel_type: u32,
    /// As a region of `clEnqueueReadImage`, where layers are the last dimension used.
    pub extent: [usize; 3],
    pub row_pitch: usize,
    /// Zero for an image without slices or layers.
    pub slice_pitch: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    #[serde(rename = "1d")]
    Line,
    #[serde(rename = "1d-buffer")]
    LineOfBuffer,
    #[serde(rename = "1d-array")]
    Lines,
    #[serde(rename = "2d")]
    Plane,
    #[serde(rename = "2d-array")]
    Planes,
    #[serde(rename = "3d")]
    Volume,
}

/// Bytes that no other `Memory` overlaps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    pub kind: MemoryKind,
    pub before: Data,
    /// None if the launch never ended.
    pub after: Option<Data>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemoryKind {
    Buffer,
    Image,
    Shared,
}
