//! `ferrocl cache`: shows or empties the cache of compiled kernels.

use std::fmt;
use std::process::ExitCode;

use anyhow::{Context, Result};
use ferrocl::Cache;
use serde::Serialize;

use crate::output::Format;

/// Look at or empty the cache of compiled kernels
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ferrocl cache stats --json\n  ferrocl cache clear")]
pub struct CacheCommand {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show where the cache is and how full
    Stats(Format),
    /// Remove the cache's files, and no others
    Clear,
}

#[derive(Serialize)]
struct Report {
    folder: String,
    files: u64,
    bytes: u64,
    capacity: u64,
}

impl CacheCommand {
    pub fn run(&self) -> Result<ExitCode> {
        let cache = Cache::open()?;
        let folder = cache.folder().display().to_string();
        let stats = cache.stats().with_context(|| format!("cannot read {folder}"))?;
        let (files, bytes, capacity) = (stats.files, stats.bytes, stats.capacity);
        match &self.action {
            Action::Stats(format) => format.print(&Report { folder, files, bytes, capacity })?,
            Action::Clear => {
                cache.clear().with_context(|| format!("cannot empty {folder}"))?;
                println!("removed {files} files, {:.1} MiB, from {folder}", mebibytes(bytes));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "folder: {}\nfiles: {}", self.folder, self.files)?;
        writeln!(f, "size: {:.1} MiB of {:.0} MiB", mebibytes(self.bytes), mebibytes(self.capacity))
    }
}
