//! The OpenCL constants and structures behind a manifest's words.

use cl3::memory::*;
use ferrocl::tools::capture::manifest::{Addressing, Filter, Image, ImageKind};

/// A constant's value, and its name in C.
pub type Named = (u32, &'static str);

macro_rules! named {
    ($name:ident) => {
        ($name, stringify!($name))
    };
}

pub fn addressing(mode: Addressing) -> Named {
    match mode {
        Addressing::None => named!(CL_ADDRESS_NONE),
        Addressing::ClampToEdge => named!(CL_ADDRESS_CLAMP_TO_EDGE),
        Addressing::Clamp => named!(CL_ADDRESS_CLAMP),
        Addressing::Repeat => named!(CL_ADDRESS_REPEAT),
        Addressing::MirroredRepeat => named!(CL_ADDRESS_MIRRORED_REPEAT),
    }
}

pub fn filter(mode: Filter) -> Named {
    match mode {
        Filter::Nearest => named!(CL_FILTER_NEAREST),
        Filter::Linear => named!(CL_FILTER_LINEAR),
    }
}

pub fn image_type(kind: ImageKind) -> Named {
    match kind {
        ImageKind::Line => named!(CL_MEM_OBJECT_IMAGE1D),
        ImageKind::LineOfBuffer => named!(CL_MEM_OBJECT_IMAGE1D_BUFFER),
        ImageKind::Lines => named!(CL_MEM_OBJECT_IMAGE1D_ARRAY),
        ImageKind::Plane => named!(CL_MEM_OBJECT_IMAGE2D),
        ImageKind::Planes => named!(CL_MEM_OBJECT_IMAGE2D_ARRAY),
        ImageKind::Volume => named!(CL_MEM_OBJECT_IMAGE3D),
    }
}

/// The width, height, depth and array size of a `cl_image_desc`.
pub fn image_sizes(image: &Image) -> [usize; 4] {
    let [x, y, z] = image.extent;
    match image.kind {
        ImageKind::Line | ImageKind::LineOfBuffer => [x, 0, 0, 0],
        ImageKind::Lines => [x, 0, 0, y],
        ImageKind::Plane => [x, y, 0, 0],
        ImageKind::Planes => [x, y, 0, z],
        ImageKind::Volume => [x, y, z, 0],
    }
}
