//! `ferrocl completions`: prints a completion script for a shell.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(ferrocl completions bash)")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(&self) -> Result<ExitCode> {
        let mut command = crate::Command::command();
        clap_complete::generate(self.shell, &mut command, "ferrocl", &mut std::io::stdout());
        Ok(ExitCode::SUCCESS)
    }
}
