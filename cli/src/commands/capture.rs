//! `ferrocl capture`: runs a program with its launches recorded.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::value_parser;

use super::run::Client;
use crate::watch::{self, OutputFolder, counted};

/// Record a program's kernel launches, to replay or export them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ferrocl capture -o launches -- python3 script.py
  ferrocl capture -o launches --kernel blur --launch 3 -- ./viewer photo.png")]
pub struct Capture {
    /// Gets a subfolder for each launch
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Record only this kernel; may be repeated
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Record only this launch, counting those of the chosen kernels from 1; may be repeated
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = value_parser!(u64).range(1..))]
    launch: Vec<u64>,
    /// Stop recording at this size [default: 4096]
    #[arg(long, value_name = "MIB")]
    limit: Option<u32>,
    #[command(flatten)]
    client: Client,
}

impl Capture {
    pub fn run(&self) -> Result<ExitCode> {
        let folder = OutputFolder::prepare(&self.output)?;
        let launches: Vec<_> = self.launch.iter().map(u64::to_string).collect();
        let mut command = watch::command_from_source(&self.client)?;
        command
            .env("FERROCL_CAPTURE", &folder.path)
            .env("FERROCL_CAPTURE_KERNELS", self.kernel.join(","))
            .env("FERROCL_CAPTURE_LAUNCHES", launches.join(","));
        if let Some(limit) = self.limit {
            command.env("FERROCL_CAPTURE_MIB", limit.to_string());
        }
        let status = watch::wait_for(command)?;
        let count = folder.count_new()?;
        eprintln!(
            "ferrocl: captured {} in {}",
            counted(count, "launch", "launches"),
            self.output.display()
        );
        if count == 0 {
            eprintln!("ferrocl: `ferrocl trace` lists the kernels that a program launches");
        }
        Ok(status.into())
    }
}
