//! LLVM's CPU names and their features, for a driver that has no LLVM to ask.

mod table;

use crate::target::{Contraction, Target, Variant};

struct Table {
    features: &'static [&'static str],
    /// Bit `n` of a CPU's mask stands for feature `n`.
    cpus: &'static [(&'static str, u64)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    Aarch64,
}

impl Architecture {
    pub const ALL: [Self; 2] = [Self::X86_64, Self::Aarch64];

    pub const fn triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// From the least demanding to the most.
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
