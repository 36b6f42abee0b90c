//! `ferrocl trace`: runs a program with its calls and launches logged.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::run::Client;
use crate::watch;

/// Log each OpenCL call of a program, and end with a table of its kernels
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ferrocl trace -- python3 script.py
  ferrocl trace -o calls.log --timeline run.json -- ./simulate --steps 100")]
pub struct Trace {
    /// Write the log here [default: standard error]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE.json")]
    timeline: Option<PathBuf>,
    #[command(flatten)]
    client: Client,
}

impl Trace {
    pub fn run(&self) -> Result<ExitCode> {
        let mut command = self.client.command()?;
        command.env("FERROCL_TRACE", "1");
        if let Some(path) = &self.output {
            command.env("FERROCL_TRACE", begin(path, "")?);
        }
        if let Some(path) = &self.timeline {
            command.env("FERROCL_TIMELINE", begin(path, "[\n]\n")?);
        }
        watch::wait_for(command).map(ExitCode::from)
    }
}

/// The driver only adds to its files, since a program may be many processes.
fn begin(path: &Path, contents: &str) -> Result<PathBuf> {
    std::fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(std::path::absolute(path)?)
}
