//! `ferrocl passes`: the compiler's work on each kernel, step by step.

use std::fmt;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use ferrocl_abi::protocol::{PassOptions, PassReport, Tier};
use serde::Serialize;

use crate::output::Format;
use crate::source::{SourceFile, UsualLaunch};

/// Show the time, the size and the IR after each pass of the compiler
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ferrocl passes blur.cl
  ferrocl passes blur.cl --print-after lift,schedule --skip narrow-indices")]
pub struct Passes {
    #[command(flatten)]
    source: SourceFile,
    #[command(flatten)]
    launch: UsualLaunch,
    /// The tier whose passes run
    #[arg(long, value_enum, default_value = "optimized")]
    tier: TierName,
    /// Print the IR after these passes, or after `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Leave out these optional passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    skip: Vec<String>,
    /// Run the verifiers after each pass
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TierName {
    Quick,
    Optimized,
    Checked,
}

#[derive(Serialize)]
struct Report {
    kernels: Vec<KernelReport>,
}

#[derive(Serialize)]
struct KernelReport {
    name: String,
    width: u32,
    passes: Vec<PassReport>,
}

impl Passes {
    pub fn run(&self) -> Result<ExitCode> {
        let (target, program) = (self.launch.target()?, self.source.build()?);
        let mut kernels = Vec::new();
        for kernel in program.kernels(&self.launch.kernel)? {
            let mut settings = program.usual_settings(kernel, self.launch.local);
            settings.tier = match self.tier {
                TierName::Quick => Tier::Quick,
                TierName::Optimized => Tier::Optimized,
                TierName::Checked => Tier::Checked,
            };
            if settings.tier != Tier::Optimized {
                settings.specialization = Default::default();
            }
            let (skipped, printed) = (self.skip.clone(), self.print_after.clone());
            settings.passes =
                PassOptions { skipped, printed, verify: self.verify, ..settings.passes };
            let (width, listings) = program.listings(kernel, &target, settings)?;
            let names: Vec<&str> = listings.passes.iter().map(|pass| pass.name.as_str()).collect();
            for name in self.print_after.iter().filter(|&name| name != "all") {
                ensure!(
                    names.contains(&name.as_str()),
                    "no pass `{name}` ran, only {}",
                    names.join(", ")
                );
            }
            kernels.push(KernelReport {
                name: kernel.name.clone(),
                width,
                passes: listings.passes,
            });
        }
        self.format.print(&Report { kernels })?;
        Ok(ExitCode::SUCCESS)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let milliseconds = |nanoseconds: u64| nanoseconds as f64 / 1e6;
        for KernelReport { name, width, passes } in &self.kernels {
            for pass in passes {
                if let Some(text) = &pass.text {
                    writeln!(f, "; kernel {name}, after {}\n{text}", pass.name)?;
                }
            }
            writeln!(f, "kernel {name}: width {width}\n  {:26} {:>9} {:>9}", "pass", "ms", "size")?;
            for PassReport { name, optional, nanoseconds, size, .. } in passes {
                let note = if *optional { "  optional" } else { "" };
                writeln!(f, "  {name:26} {:9.2} {size:9}{note}", milliseconds(*nanoseconds))?;
            }
            let total = passes.iter().map(|pass| pass.nanoseconds).sum();
            writeln!(f, "  {:26} {:9.2}", "all", milliseconds(total))?;
        }
        Ok(())
    }
}
