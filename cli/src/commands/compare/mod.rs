//! `ferrocl compare`: times a program on several drivers, through the layer in `layer/`.

mod drivers;
mod report;

use std::ffi::OsString;
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::time::Instant;

use anyhow::Result;
use clap::value_parser;
use ferrocl_layer::{AS_GPU_VARIABLE, REPORT_VARIABLE, Tally};

use self::drivers::Driver;
use self::report::{DriverRuns, Report, Run};
use super::run::Program;
use crate::driver;
use crate::output::Format;
use crate::watch::{self, ReportFile};

const LAYER: &str = "libferrocl_layer.so";
const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
/// What a shell gives for a program that cannot start, or that Ctrl-C ends.
const HOPELESS_STATUSES: [u8; 3] = [126, 127, 128 + libc::SIGINT as u8];

/// Time a program on each driver, with empty caches and then again
#[derive(clap::Args)]
#[command(after_help = "\
The program's output goes to standard error, and it gets no input. The exit status is 1 if a run
fails.

Examples:
  ferrocl compare -- python3 script.py
  ferrocl compare --driver ferrocl --driver /opt/pocl/lib/libpocl.so.2 --json -- ./simulate
  ferrocl compare -d ferrocl -d settled=ferrocl --env settled:FERROCL_TIER=optimized -- ./simulate")]
pub struct Compare {
    /// `ferrocl`, an installed vendor file's name without .icd, or the path of a vendor file or a
    /// library; may be repeated, and ratios are to the first [default: ferrocl and all installed]
    #[arg(short, long, value_name = "[NAME=]DRIVER")]
    driver: Vec<String>,
    /// Set a variable for the runs on one driver; may be repeated
    #[arg(long, value_name = "NAME:VARIABLE=VALUE")]
    env: Vec<String>,
    /// Runs on each driver; the first is cold
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// Have CPU devices say that they are GPUs, for a program that checks the type
    #[arg(long)]
    as_gpu: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    program: Program,
}

impl Compare {
    pub fn run(&self) -> Result<ExitCode> {
        let (drivers, layer) =
            (drivers::choose(&self.driver, &self.env)?, driver::find_library(LAYER)?);
        let runs = |driver: &Driver| DriverRuns::new(driver.name.clone(), driver.library.clone());
        let mut report = Report { drivers: drivers.iter().map(runs).collect() };
        // Drivers take turns, so that a change in the machine's load meets them all.
        for number in 1..=self.runs {
            for (driver, results) in drivers.iter().zip(&mut report.drivers) {
                eprintln!("ferrocl: run {number} of {} on {}", self.runs, driver.name);
                let run = self.run_once(driver, &layer)?;
                if HOPELESS_STATUSES.contains(&run.status) {
                    return Ok(run.status.into());
                }
                results.runs.push(run);
            }
        }
        report.add_ratios();
        self.format.print(&report)?;
        let all_ended_well =
            report.drivers.iter().flat_map(|it| &it.runs).all(|run| run.status == 0);
        Ok(if all_ended_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn run_once(&self, driver: &Driver, layer: &Path) -> Result<Run> {
        let (tallies, mut command) = (ReportFile::new()?, self.program.command());
        // First, since ocl-icd cuts this list short in the environment that child processes get.
        let mut layers = OsString::from(layer);
        if let Some(others) = std::env::var_os(LAYERS_VARIABLE) {
            layers.extend([":".into(), others]);
        }
        command.env(LAYERS_VARIABLE, layers).env(REPORT_VARIABLE, tallies.path());
        command.envs(self.as_gpu.then_some((AS_GPU_VARIABLE, "1")));
        driver.select(command.stdin(Stdio::null()).stdout(std::io::stderr()));

        let start = Instant::now();
        let status = watch::wait_for(command)?;
        let process = start.elapsed();
        let mut sum: Option<Tally> = None;
        for tally in tallies.entries() {
            sum.get_or_insert_default().add(tally?);
        }
        Ok(Run::new(status, process, sum))
    }
}
