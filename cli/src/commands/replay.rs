//! `ferrocl replay`: runs a capture again, and compares the output.

use std::fmt;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use ferrocl::tools::names::readable;
use serde::Serialize;

use crate::captured::Captured;
use crate::captured::compare::{self, Difference, Element};
use crate::captured::device::{Device, Launch};
use crate::driver;
use crate::output::Format;

/// Run a captured launch again, and compare its output with the recording
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ferrocl replay launches/0001-blur
  ferrocl replay launches/0001-blur --source faster.cl --repeat 50
  ferrocl replay launches/0001-blur --platform portable --tolerance 1e-5")]
pub struct Replay {
    /// One launch's folder
    folder: PathBuf,
    /// Build this file in place of the recorded source
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Run this many times, each from the recorded memory, and give the times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Run on the installed platform whose name contains this [default: ferrocl]
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    /// Let numbers differ by this share of their size, or by this much below 1; for integers that
    /// bound is rounded up
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = parse_tolerance)]
    tolerance: f64,
    /// The type of the data behind pointers to a typedef or a struct
    #[arg(long, value_name = "TYPE")]
    element: Option<Element>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    kernel: String,
    platform: String,
    matches: bool,
    /// The first difference in each memory that has any.
    differences: Vec<Difference>,
    /// The time of each run, shortest first.
    seconds: Vec<f64>,
}

impl Replay {
    pub fn run(&self) -> Result<ExitCode> {
        let mut captured = Captured::load(&self.folder)?;
        if let Some(path) = &self.source {
            captured.edit(
                std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?,
            );
        }
        captured
            .manifest
            .caveats
            .iter()
            .for_each(|it| eprintln!("ferrocl: note: {}", it.escape_debug()));
        self.choose_driver()?;
        let device = Device::open(self.platform.as_deref())?;
        let launch = Launch::prepare(&device, &captured)?;
        let mut seconds = Vec::new();
        let shows_progress = self.repeat > 1 && std::io::stderr().is_terminal();
        for run in 1..=self.repeat {
            if shows_progress {
                eprint!("run {run} of {}\r", self.repeat);
            }
            seconds.push(launch.run()?.as_secs_f64());
        }
        if shows_progress {
            eprint!("\x1b[K");
        }
        seconds.sort_by(f64::total_cmp);
        let mut differences = Vec::new();
        for index in 0..captured.memory.len() {
            let (actual, recorded) = (launch.read(index)?, captured.after(index)?);
            let element = Element::of(&captured.manifest, index).or(self.element);
            let found = compare::first_difference(recorded, &actual, element, self.tolerance);
            differences.extend(found.map(|it| it.name(&captured.manifest, index)));
        }
        let (kernel, matches) = (captured.manifest.kernel.clone(), differences.is_empty());
        let platform = device.platform.clone();
        self.format.print(&Report { kernel, platform, matches, differences, seconds })?;
        Ok(if matches { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn choose_driver(&self) -> Result<()> {
        let mut variables = Vec::new();
        if self.platform.is_none() {
            let own = driver::command("")?;
            variables.extend(
                own.get_envs().filter_map(|(name, it)| Some((name.to_owned(), it?.to_owned()))),
            );
        }
        if self.repeat > 1 && std::env::var_os("FERROCL_TIER").is_none() {
            variables.push(("FERROCL_TIER".into(), "optimized".into()));
        }
        for (name, value) in variables {
            // SAFETY: no driver is loaded yet, so this is the only thread.
            unsafe { std::env::set_var(name, value) };
        }
        Ok(())
    }
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or("expected a number such as 1e-5")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verdict = if self.matches { "matches" } else { "differs from" };
        let kernel = readable(&self.kernel);
        writeln!(f, "kernel `{kernel}` on {}: the output {verdict} the recording", self.platform)?;
        self.differences.iter().try_for_each(|difference| writeln!(f, "  {difference}"))?;
        let runs = self.seconds.len();
        if runs > 1 {
            let [least, median, most] =
                [0, runs / 2, runs - 1].map(|it| Duration::from_secs_f64(self.seconds[it]));
            writeln!(f, "{runs} runs: least {least:.2?}, median {median:.2?}, most {most:.2?}")?;
        }
        Ok(())
    }
}
