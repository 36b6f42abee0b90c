//! `ferrocl profile`: runs a program, and shows where its kernels spend their time.

mod lines;
mod page;
mod report;

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use ferrocl::tools::profile::SAMPLES_EXTENSION;
use ferrocl_abi::protocol;
use serde::de::DeserializeOwned;

use self::report::Report;
use super::run::Client;
use crate::watch;

/// Run a program, and show where its kernels spend their time, by source line
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is the program's own.

Examples:
  ferrocl profile -- python3 script.py
  ferrocl profile --optimized --html profile.html -- ./simulate")]
pub struct Profile {
    /// Also write a page with the source shaded by time, and the assembly of each line
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Wait for optimized code before each first launch, so that a short run has lines too
    #[arg(long)]
    optimized: bool,
    /// Print the profile as JSON, and send the program's own output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    client: Client,
}

impl Profile {
    pub fn run(&self) -> Result<ExitCode> {
        // A path that cannot be written fails now, and not after a long run.
        let create = |path: &PathBuf| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let page = self.html.as_ref().map(create).transpose()?;
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut command = watch::command_from_source(&self.client)?;
        command.env("FERROCL_PROFILE", folder.path());
        if std::env::var_os("FERROCL_CATCH").is_none() {
            // Catching crashes would slow small launches down.
            command.env_remove("FERROCL_CATCH");
        }
        command.envs(self.optimized.then_some(("FERROCL_TIER", "optimized")));
        if self.json {
            command.stdout(std::io::stderr());
        }
        let title = self.client.text();
        let status = watch::wait_for(command)?;

        let mut samples = Vec::new();
        for entry in fs::read_dir(folder.path())? {
            let path = entry?.path();
            if path.extension().is_some_and(|it| it == SAMPLES_EXTENSION) {
                samples.push(read(&path)?);
            }
        }
        let report = Report::new(samples)?;
        match self.json {
            true => println!("{}", serde_json::to_string_pretty(&report)?),
            false => eprint!("{report}"),
        }
        if let Some(mut file) = page {
            file.write_all(page::render(&title, &report).as_bytes())
                .context("cannot write the page")?;
        }
        Ok(status.into())
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    protocol::receive(&mut BufReader::new(File::open(path)?))
        .context("the driver's profile is damaged")
}
