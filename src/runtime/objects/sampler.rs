//! Samplers.

use super::context::Context;
use crate::object::Ref;

/// The values are the `CLK_` bits of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

/// The values are the `CLK_` bits of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest = 0x10,
    Linear = 0x20,
}

pub struct Sampler {
    pub context: Ref<Context>,
    pub normalized: bool,
    pub addressing: Addressing,
    pub filter: Filter,
    /// As the application gave them.
    pub properties: Vec<u64>,
}

impl Sampler {
    /// The sampler as a kernel argument.
    pub fn bits(&self) -> u64 {
        u64::from(self.normalized) | self.addressing as u64 | self.filter as u64
    }
}
