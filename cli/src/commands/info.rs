//! `ferrocl info`: shows the target that kernels are compiled for.

use std::fmt;
use std::process::ExitCode;

use anyhow::Result;
use ferrocl::devices::target::Selection;
use ferrocl_abi::target::Contraction;
use serde::Serialize;

use crate::driver;
use crate::output::Format;

/// Show what kernels are compiled for on this machine
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ferrocl info\n  FERROCL_CPU=x86-64 ferrocl info --json")]
pub struct Info {
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Report {
    version: &'static str,
    triple: Option<&'static str>,
    cpu: Option<&'static str>,
    kernellib: Option<&'static str>,
    fp_contract: &'static str,
    mode: &'static str,
    tune_cpu: &'static str,
    features: &'static [String],
    driver: Option<String>,
    compiler: Option<String>,
}

impl Info {
    pub fn run(&self) -> Result<ExitCode> {
        let selection = Selection::current()?;
        let (target, compiler) = (&selection.target, selection.compiler());
        self.format.print(&Report {
            version: env!("CARGO_PKG_VERSION"),
            triple: compiler.and(Some(&target.triple)),
            cpu: compiler.and(Some(&target.cpu)),
            kernellib: compiler.and(Some(target.variant.name())),
            fp_contract: match target.contraction {
                Contraction::Fused => "fused",
                Contraction::Separate => "separate",
            },
            mode: selection.mode.name(),
            tune_cpu: &target.tune_cpu,
            features: &target.features,
            driver: driver::library().ok().map(|path| path.display().to_string()),
            compiler: compiler.map(|path| path.display().to_string()),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let features = self.features.join(" ");
        let lines = [
            ("version", Some(self.version)),
            ("triple", self.triple),
            ("cpu", self.cpu),
            ("kernellib", self.kernellib),
            ("fp-contract", Some(self.fp_contract)),
            ("mode", Some(self.mode)),
            ("tune-cpu", Some(self.tune_cpu)),
            ("features", Some(&features)),
            ("driver", self.driver.as_deref()),
            ("compiler", self.compiler.as_deref()),
        ];
        lines
            .iter()
            .try_for_each(|(name, value)| writeln!(f, "{name}: {}", value.unwrap_or("none")))
    }
}
