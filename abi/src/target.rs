//! The machine that kernels are compiled for.

use serde::{Deserialize, Serialize};

/// Chosen once, when the device is initialized. Part of every cache key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// LLVM's target triple.
    pub triple: String,
    /// An LLVM CPU name.
    pub cpu: String,
    /// The LLVM CPU name whose costs guide code generation.
    pub tune_cpu: String,
    /// The LLVM names of the features that code may use. They, not `cpu`, decide what runs.
    pub features: Vec<String>,
    /// The build of the builtin library that the features allow.
    pub variant: Variant,
    /// Whether multiplications and additions fuse.
    pub contraction: Contraction,
}

impl Target {
    /// Whether code may use the feature with this LLVM name.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|feature| feature == name)
    }
}

/// A build of the builtin library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Variant {
    /// Any x86-64 CPU.
    Sse2,
    /// x86-64 with SSE4.1.
    Sse41,
    /// x86-64 with AVX.
    Avx,
    /// x86-64 with AVX2, FMA and F16C.
    Avx2,
    /// x86-64 with the AVX-512 of Skylake.
    Avx512,
    /// Any AArch64 CPU.
    Neon,
}

impl Variant {
    /// Every variant.
    pub const ALL: [Self; 6] =
        [Self::Sse2, Self::Sse41, Self::Avx, Self::Avx2, Self::Avx512, Self::Neon];

    /// The name that users give and binaries store.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sse2 => "sse2",
            Self::Sse41 => "sse41",
            Self::Avx => "avx",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }

    /// The variant with this [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|variant| variant.name() == name)
    }

    /// The size of a SIMD register.
    pub const fn vector_bits(self) -> u32 {
        match self {
            Self::Sse2 | Self::Sse41 | Self::Neon => 128,
            Self::Avx | Self::Avx2 => 256,
            Self::Avx512 => 512,
        }
    }

    /// Whether a fused multiply-add is an instruction.
    pub const fn has_fma(self) -> bool {
        matches!(self, Self::Avx2 | Self::Avx512 | Self::Neon)
    }

    /// Whether estimates of reciprocals and their roots are close enough, and divisions slow enough,
    /// that one step of refinement pays.
    pub const fn has_estimates(self) -> bool {
        matches!(self, Self::Avx512)
    }

    /// Whether masks are registers of their own, and serve every access.
    pub const fn has_mask_registers(self) -> bool {
        matches!(self, Self::Avx512)
    }

    /// Whether `floor` and its kin are instructions.
    pub const fn has_rounding(self) -> bool {
        !matches!(self, Self::Sse2)
    }

    /// Whether conversions between half and float are instructions.
    pub const fn has_half_conversion(self) -> bool {
        matches!(self, Self::Avx2 | Self::Avx512 | Self::Neon)
    }
}

/// What becomes of `a * b + c` where the source allows contraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Contraction {
    /// It is rounded once.
    Fused,
    /// The product is rounded, and then the sum.
    Separate,
}
