//! Samplers.

use super::context::Context;
use crate::object::Ref;

/// An addressing mode, as its `CLK_` bits in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// Coordinates are inside the image.
    None = 0,
    /// The nearest pixel at the edge stands in.
    ClampToEdge = 2,
    /// The border colour stands in.
    Clamp = 4,
    /// The image repeats.
    Repeat = 6,
    /// The image repeats, mirrored each time.
    MirroredRepeat = 8,
}

/// A filter mode, as its `CLK_` bits in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearest pixel.
    Nearest = 0x10,
    /// A weighted mean of the pixels around.
    Linear = 0x20,
}

/// The settings of a sampler for images with mip levels.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// What a read between levels gives.
    pub filter: Filter,
    /// The least level of detail.
    pub least: f32,
    /// The greatest level of detail.
    pub greatest: f32,
}

impl Default for Detail {
    fn default() -> Self {
        Self { filter: Filter::Nearest, least: 0.0, greatest: f32::MAX }
    }
}

impl Detail {
    /// As `kernellib/src/image/mipmap.cl` reads them. The defaults are zero, as in a sampler that a
    /// kernel declares.
    fn bits(self) -> u64 {
        const STEPS_PER_LEVEL: f32 = 2048.0;
        let [least, greatest] = [self.least, self.greatest].map(|it| (it * STEPS_PER_LEVEL) as u16);
        u64::from(self.filter == Filter::Linear) << 6
            | u64::from(least) << 32
            | u64::from(!greatest) << 48
    }
}

/// A sampler.
pub struct Sampler {
    /// The context that it belongs to.
    pub context: Ref<Context>,
    /// Whether coordinates run from 0 to 1.
    pub normalized: bool,
    /// What a read outside the image gives.
    pub addressing: Addressing,
    /// What a read between pixels gives.
    pub filter: Filter,
    /// How it chooses among mip levels.
    pub detail: Detail,
    /// Its list of properties, as the application gave it.
    pub properties: Vec<u64>,
}

impl Sampler {
    /// Returns the sampler as a kernel argument.
    pub fn bits(&self) -> u64 {
        u64::from(self.normalized)
            | self.addressing as u64
            | self.filter as u64
            | self.detail.bits()
    }
}
