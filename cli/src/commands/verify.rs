//! `ferrocl verify`: sums up what the driver says of each launch.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ferrocl::tools::names::readable;
use ferrocl::tools::verify::report::{Entry, Verdict};
use serde::Serialize;

use super::run::Client;
use crate::watch::{self, ReportFile, counted};

/// Run each launch of a program on quick and on optimized code, and compare the results
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is the program's own if it fails, and otherwise 1 if a launch differs and nothing
in its kernel allows that.

Examples:
  ferrocl verify -- python3 script.py
  ferrocl verify -o differences --json -- pytest > report.json")]
pub struct Verify {
    /// Gets a capture of each kernel's first launch that differs; made only if there is one
    #[arg(short, long, value_name = "DIR", default_value = "ferrocl-verify")]
    output: PathBuf,
    /// Print the report as JSON, and send the program's own output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    client: Client,
}

#[derive(Default, Serialize)]
struct Report {
    #[serde(flatten)]
    launches: Counts,
    /// The launches of each kernel, by its name.
    kernels: BTreeMap<String, Kernel>,
    program_status: u8,
}

/// Launches, by verdict.
#[derive(Default, Serialize)]
struct Counts {
    same: usize,
    may_differ: usize,
    not_compared: usize,
    differ: usize,
}

#[derive(Default, Serialize)]
struct Kernel {
    #[serde(flatten)]
    launches: Counts,
    /// The first launch with each verdict other than `same`, and each that has a capture.
    findings: Vec<Entry>,
}

impl Verify {
    pub fn run(&self) -> Result<ExitCode> {
        let entries = ReportFile::new()?;
        let mut command = watch::command_from_source(&self.client)?;
        command
            .env("FERROCL_VERIFY", std::path::absolute(&self.output)?)
            .env("FERROCL_VERIFY_REPORT", entries.path())
            .env_remove("FERROCL_CHECK");
        if self.json {
            command.stdout(std::io::stderr());
        }
        let mut report = Report { program_status: watch::wait_for(command)?, ..Report::default() };
        for entry in entries.entries() {
            report.add(entry?);
        }
        eprintln!("ferrocl: {report}");
        if self.json {
            println!("{}", serde_json::to_string_pretty(&report)?);
        }
        Ok(report.program_status.max((report.launches.differ > 0).into()).into())
    }
}

impl Counts {
    /// Counts a launch, and returns how many now have its verdict.
    fn add(&mut self, verdict: &Verdict) -> usize {
        let count = match verdict {
            Verdict::Same => &mut self.same,
            Verdict::MayDiffer { .. } => &mut self.may_differ,
            Verdict::NotCompared { .. } => &mut self.not_compared,
            Verdict::Differs { .. } | Verdict::Fails { .. } => &mut self.differ,
        };
        *count += 1;
        *count
    }
}

impl Report {
    fn add(&mut self, entry: Entry) {
        self.launches.add(&entry.verdict);
        let kernel = self.kernels.entry(entry.kernel.clone()).or_default();
        match (kernel.launches.add(&entry.verdict), &entry.verdict) {
            (_, Verdict::Same) => {}
            (1, _)
            | (
                _,
                Verdict::Differs { capture: Some(_), .. } | Verdict::Fails { capture: Some(_) },
            ) => kernel.findings.push(entry),
            _ => {}
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Counts { same, may_differ, not_compared, differ } = self.launches;
        if self.kernels.is_empty() {
            return write!(f, "nothing was verified: no kernel ran on ferrocl");
        }
        let launches = counted(same + may_differ + not_compared + differ, "launch", "launches");
        let kernels = counted(self.kernels.len(), "kernel", "kernels");
        write!(f, "of {launches} of {kernels}, {same} gave the same result")?;
        let others = [(may_differ, "may rightly differ"), (not_compared, "could not be compared")];
        for (count, words) in others.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, ", {count} {words}")?;
        }
        if differ == 0 {
            return Ok(());
        }
        write!(f, ", and {differ} DIFFERED, in")?;
        let mut differing = self.kernels.iter().filter(|(_, kernel)| kernel.launches.differ > 0);
        differing.try_for_each(|(name, _)| write!(f, " `{}`", readable(name)))
    }
}
