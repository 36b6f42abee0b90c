//! Chooses, once, the machine that kernels are compiled for.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ferrocl_abi::target::{Target, Variant};

use super::cpu::detect::Machine;
use super::installation;
use crate::config::CONFIG;

/// `distro`, `native`, a variant or an LLVM CPU name, as `FERROCL_CPU` takes them.
const BUILT_FOR: &str = match option_env!("FERROCL_BUILD_CPU") {
    Some(choice) => choice,
    None => "native",
};

/// How the target was chosen. `docs/programs.md` has a table of the modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The detected features, under the CPU name of their variant.
    Distro,
    /// A CPU that was named.
    Forced,
    /// The detected features and model.
    Native,
    /// No compiler is installed, so the target only picks code from binaries.
    NoCompiler,
}

impl Mode {
    /// The name that `ferrocl` prints.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Distro => "distro",
            Self::Forced => "forced",
            Self::Native => "native",
            Self::NoCompiler => "no-compiler",
        }
    }
}

/// Why a CPU that was named cannot be the target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    /// LLVM does not know the name.
    #[error("cannot compile for `{0}`: LLVM has no CPU of that name for this architecture")]
    UnknownCpu(String),
    /// Code for that CPU would not run on this one.
    #[error("cannot compile for `{cpu}`: this machine lacks {}", .missing.join(", "))]
    MissingFeatures {
        /// The name that was given.
        cpu: String,
        /// Its features that this machine lacks.
        missing: Vec<String>,
    },
}

/// The target of this process, and the files that compile for it.
#[derive(Clone, Debug)]
pub struct Selection {
    /// How the target was chosen.
    pub mode: Mode,
    /// Without a compiler the triple and the CPU name are empty, and the variant only serves to
    /// pick code from a binary.
    pub target: Target,
    compiler: Option<PathBuf>,
}

impl Selection {
    /// The choice for this process.
    pub fn current() -> Result<&'static Self, &'static TargetError> {
        static CURRENT: LazyLock<Result<Selection, TargetError>> = LazyLock::new(|| {
            let choice = CONFIG.cpu.as_deref().unwrap_or(BUILT_FOR);
            Selection::choose(choice, &Machine::detect(), installation::find_compiler())
        });
        CURRENT.as_ref()
    }

    /// The compiler's executable, if it is installed.
    pub fn compiler(&self) -> Option<&Path> {
        self.compiler.as_deref()
    }

    fn choose(
        choice: &str,
        machine: &Machine,
        compiler: Option<PathBuf>,
    ) -> Result<Self, TargetError> {
        let (mut mode, mut target) = match choice {
            "distro" => (Mode::Distro, detected(machine, None)),
            "" | "native" => (Mode::Native, detected(machine, machine.model)),
            name => {
                (Mode::Forced, forced(machine, Variant::named(name).map_or(name, |it| it.cpu()))?)
            }
        };
        if compiler.is_none() {
            mode = Mode::NoCompiler;
            target.triple.clear();
            target.cpu.clear();
        }
        Ok(Self { mode, target, compiler })
    }
}

/// A hypervisor may hide features of the model that it reports, and then the name is not used.
fn detected(machine: &Machine, cpu: Option<&str>) -> Target {
    let variant = machine.architecture.best_variant(&machine.features);
    let cpu = cpu.filter(|cpu| forced(machine, cpu).is_ok()).unwrap_or(variant.cpu());
    machine.architecture.target(cpu, machine.model.unwrap_or("generic"), &machine.features)
}

fn forced(machine: &Machine, cpu: &str) -> Result<Target, TargetError> {
    let target = machine.architecture.named_target(cpu);
    let target = target.ok_or_else(|| TargetError::UnknownCpu(cpu.into()))?;
    let mut missing = target.features.clone();
    missing.retain(|feature| !machine.features.contains(&feature.as_str()));
    if !missing.is_empty() {
        return Err(TargetError::MissingFeatures { cpu: cpu.into(), missing });
    }
    Ok(target)
}

#[cfg(test)]
mod tests {
    use ferrocl_abi::cpus::Architecture;
    use ferrocl_abi::target::Contraction;

    use super::*;

    fn choose(choice: &str, has: &str, model: &'static str) -> Result<Selection, TargetError> {
        let architecture = Architecture::X86_64;
        let features = architecture.features_of(has).unwrap();
        let machine = Machine { architecture, features, model: Some(model) };
        Selection::choose(choice, &machine, Some("compiler".into()))
    }

    #[test]
    fn distro_mode_differs_from_native_only_in_the_name() {
        let native = choose("native", "znver3", "znver3").unwrap().target;
        let distro = choose("distro", "znver3", "znver3").unwrap().target;
        assert_eq!(native.cpu, "znver3");
        assert_eq!(distro, Target { cpu: "haswell".into(), ..native });
    }

    #[test]
    fn features_outrank_the_reported_model() {
        let target = choose("native", "nehalem", "skylake-avx512").unwrap().target;
        assert_eq!((target.cpu.as_str(), target.variant), ("penryn", Variant::Sse41));
    }

    #[test]
    fn a_forced_cpu_gets_its_own_features_or_a_refusal() {
        let target = choose("x86-64", "znver3", "znver3").unwrap().target;
        assert_eq!(target.features, ["sse2"]);
        assert_eq!(target.contraction, Contraction::Separate);
        assert_eq!(choose("sse41", "znver3", "znver3").unwrap().target.variant, Variant::Sse41);
        let refusal = |cpu| choose(cpu, "nehalem", "nehalem").unwrap_err().to_string();
        assert!(refusal("sandybridge").ends_with("this machine lacks avx"));
        assert!(refusal("zen9").contains("`zen9`: LLVM has no CPU of that name"));
    }
}
