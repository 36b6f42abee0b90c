//! LLVM's CPU names and their features, for a driver that has no LLVM to ask.

mod table;

use crate::target::{Contraction, Target, Variant};

struct Table {
    features: &'static [&'static str],
    /// Bit `n` of a CPU's mask stands for feature `n`.
    cpus: &'static [(&'static str, u64)],
}

/// An instruction set that kernels can be compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// 64-bit x86.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
}

impl Architecture {
    /// Every architecture.
    pub const ALL: [Self; 2] = [Self::X86_64, Self::Aarch64];

    /// LLVM's target triple.
    pub const fn triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// The architecture's variants, from the least demanding to the most.
    pub const fn variants(self) -> &'static [Variant] {
        use Variant::*;
        match self {
            Self::X86_64 => &[Sse2, Sse41, Avx, Avx2, Avx512],
            Self::Aarch64 => &[Neon],
        }
    }

    /// The features of a CPU that matter to code generation, or none for an unknown name.
    pub fn features_of(self, cpu: &str) -> Option<Vec<&'static str>> {
        let table = self.table();
        let &(_, mask) = table.cpus.iter().find(|(name, _)| *name == cpu)?;
        let features = table.features.iter().enumerate();
        Some(features.filter(|(bit, _)| mask >> bit & 1 == 1).map(|(_, name)| *name).collect())
    }

    /// Drops each feature that lacks one which LLVM may take it to imply, as an emulated CPU can.
    ///
    /// LLVM's own CPUs have all that their features imply. So whatever all CPUs with a feature have
    /// in common includes what it implies, and no list of implications is needed.
    pub fn without_gaps(self, mut features: Vec<&'static str>) -> Vec<&'static str> {
        let table = self.table();
        let bit =
            |name: &str| table.features.iter().position(|it| *it == name).map_or(0, |n| 1 << n);
        let present = features.iter().fold(0, |mask, name| mask | bit(name));
        features.retain(|name| {
            let own = bit(name);
            let masks = table.cpus.iter().map(|&(_, mask)| mask).filter(|mask| mask & own != 0);
            masks.reduce(|common, mask| common & mask).unwrap_or(0) & !present == 0
        });
        features
    }

    /// The most demanding variant that runs with these features.
    pub fn best_variant(self, features: &[&str]) -> Variant {
        let runs = |variant: &&Variant| {
            let needed = self.features_of(variant.cpu()).unwrap_or_default();
            needed.iter().all(|feature| features.contains(feature))
        };
        *self.variants().iter().rfind(runs).unwrap_or(&self.variants()[0])
    }

    /// The target that uses just these features.
    pub fn target(self, cpu: &str, tune_cpu: &str, features: &[&str]) -> Target {
        let variant = self.best_variant(features);
        Target {
            triple: self.triple().into(),
            cpu: cpu.into(),
            tune_cpu: tune_cpu.into(),
            features: features.iter().map(|&feature| feature.into()).collect(),
            variant,
            contraction: if variant.has_fma() { Contraction::Fused } else { Contraction::Separate },
        }
    }

    /// The target for the CPU of this name, or none if there is no such CPU.
    pub fn named_target(self, cpu: &str) -> Option<Target> {
        Some(self.target(cpu, cpu, &self.features_of(cpu)?))
    }

    fn table(self) -> &'static Table {
        match self {
            Self::X86_64 => &table::X86_64,
            Self::Aarch64 => &table::AARCH64,
        }
    }
}

impl Variant {
    /// The LLVM CPU whose features the variant needs.
    pub const fn cpu(self) -> &'static str {
        match self {
            Self::Sse2 => "x86-64",
            Self::Sse41 => "penryn",
            Self::Avx => "sandybridge",
            Self::Avx2 => "haswell",
            Self::Avx512 => "skylake-avx512",
            Self::Neon => "generic",
        }
    }

    /// The architecture that the variant belongs to.
    pub const fn architecture(self) -> Architecture {
        match self {
            Self::Neon => Architecture::Aarch64,
            _ => Architecture::X86_64,
        }
    }

    /// The target whose code runs on every CPU that has this variant.
    pub fn baseline_target(self) -> Target {
        let features = self.architecture().features_of(self.cpu()).unwrap_or_default();
        self.architecture().target(self.cpu(), "generic", &features)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variant_is_the_best_for_its_own_cpu() {
        for variant in Variant::ALL {
            let target = variant.baseline_target();
            assert_eq!(target.variant, variant);
            assert!(!target.features.is_empty());
        }
    }

    #[test]
    fn a_feature_goes_with_any_that_it_implies() {
        let left = |cpu, hidden| {
            let mut features = Architecture::X86_64.features_of(cpu).unwrap();
            features.retain(|&feature| feature != hidden);
            Architecture::X86_64.without_gaps(features)
        };
        assert_eq!(left("penryn", "ssse3"), ["sse2", "sse3"]);
        for (cpu, hidden, dependent) in [
            ("znver4", "fma", "avx512f"),
            ("znver4", "f16c", "avx512vl"),
            ("znver4", "avx512bw", "avx512vbmi"),
            ("bdver2", "sse4a", "xop"),
        ] {
            assert!(!left(cpu, hidden).contains(&dependent), "{dependent} without {hidden}");
        }
        for architecture in Architecture::ALL {
            for (cpu, _) in architecture.table().cpus {
                let features = architecture.features_of(cpu).unwrap();
                assert_eq!(architecture.without_gaps(features.clone()), features);
            }
        }
    }

    #[test]
    fn features_decide_the_variant() {
        let variant = |cpu| Architecture::X86_64.named_target(cpu).map(|target| target.variant);
        assert_eq!(variant("core2"), Some(Variant::Sse2));
        assert_eq!(variant("nehalem"), Some(Variant::Sse41));
        assert_eq!(variant("bdver2"), Some(Variant::Avx));
        assert_eq!(variant("knl"), Some(Variant::Avx2));
        assert_eq!(variant("znver4"), Some(Variant::Avx512));
        assert_eq!(variant("pentium3"), None);
    }
}
