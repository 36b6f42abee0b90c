//! `ferrocl check`: runs a program on checked code, and sums up its faults.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::process::ExitCode;

use anyhow::Result;
use ferrocl::tools::check::report::Entry;
use serde::Serialize;

use super::run::Client;
use crate::watch::{self, ReportFile, counted};

/// Run a program with checks for bad accesses, unwritten values, races and misused barriers
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is the program's own if it fails, and otherwise 1 if a check does.

Examples:
  ferrocl check -- python3 script.py
  ferrocl check --json -- pytest > faults.json")]
pub struct Check {
    /// Print the faults as JSON, and send the program's own output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    client: Client,
}

#[derive(Default, Serialize)]
struct Report {
    kernels: BTreeSet<String>,
    /// Of kernels and of other commands.
    faults: Vec<serde_json::Value>,
    /// The objects of each kind that were never released. They do not fail the check.
    leaks: BTreeMap<String, u64>,
    program_status: u8,
}

impl Check {
    pub fn run(&self) -> Result<ExitCode> {
        let entries = ReportFile::new()?;
        let mut command = watch::command_from_source(&self.client)?;
        command.env("FERROCL_CHECK", "1").env("FERROCL_CHECK_REPORT", entries.path());
        if self.json {
            command.stdout(std::io::stderr());
        }
        let mut report = Report { program_status: watch::wait_for(command)?, ..Report::default() };
        for entry in entries.entries() {
            match entry? {
                Entry::Kernel(name) => _ = report.kernels.insert(name),
                Entry::Fault(fault) => report.faults.push(serde_json::to_value(fault)?),
                Entry::CommandFault(fault) => report.faults.push(serde_json::to_value(fault)?),
                Entry::Leak(kind, count) => *report.leaks.entry(kind).or_default() += count,
            }
        }
        eprintln!("ferrocl: {report}");
        if self.json {
            println!("{}", serde_json::to_string_pretty(&report)?);
        }
        Ok(report.program_status.max((!report.faults.is_empty()).into()).into())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kernels = counted(self.kernels.len(), "kernel", "kernels");
        match self.faults.len() {
            0 if self.kernels.is_empty() => {
                write!(f, "nothing was checked: no kernel ran on ferrocl")
            }
            0 => write!(f, "checked {kernels}, and found no fault"),
            count => {
                write!(f, "checked {kernels}, and found {}", counted(count, "fault", "faults"))
            }
        }
    }
}
