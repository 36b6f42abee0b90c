//! What this machine's CPU and operating system allow.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use ferrocl_abi::cpus::Architecture;

/// A CPU as its operating system lets programs use it.
pub struct Machine {
    /// Its instruction set.
    pub architecture: Architecture,
    /// The LLVM names of its features, each with all that it implies.
    pub features: Vec<&'static str>,
    /// The LLVM name of the model that the CPU claims to be.
    pub model: Option<&'static str>,
}

fn present<const N: usize>(features: [(&'static str, bool); N]) -> Vec<&'static str> {
    features.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_and_the_baseline_are_known_to_the_table() {
        let Machine { architecture, features, model } = Machine::detect();
        let baseline = architecture.features_of(architecture.variants()[0].cpu()).unwrap();
        assert!(baseline.iter().all(|feature| features.contains(feature)));
        assert!(model.is_none_or(|model| architecture.features_of(model).is_some()));
    }
}
