//! `ferrocl dump`: runs a program with its builds saved.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::run::Client;
use crate::watch::{self, OutputFolder, counted};

/// Save the source, options, build log, IR and assembly of all that a program builds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ferrocl dump -o built -- java -jar application.jar")]
pub struct Dump {
    /// Gets a subfolder for each OpenCL program
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    client: Client,
}

impl Dump {
    pub fn run(&self) -> Result<ExitCode> {
        let folder = OutputFolder::prepare(&self.output)?;
        let mut command = watch::command_from_source(&self.client)?;
        command.env("FERROCL_DUMP", &folder.path);
        let status = watch::wait_for(command)?;
        let programs = counted(folder.count_new()?, "new program", "new programs");
        eprintln!("ferrocl: {programs} in {}", self.output.display());
        Ok(status.into())
    }
}
