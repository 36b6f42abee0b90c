use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::driver;

/// Run a program with this driver as its only one, without installing anything
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ferrocl run -- clinfo\n  ferrocl run -- python3 script.py")]
pub struct Run {
    #[command(flatten)]
    client: Client,
}

/// The program that a subcommand runs on the driver.
#[derive(clap::Args)]
pub struct Client {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Client {
    pub fn command(&self) -> Result<Command> {
        let mut command = driver::command(&self.command[0])?;
        command.args(&self.command[1..]);
        Ok(command)
    }

    /// The program, with no driver chosen for it.
    pub fn bare_command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }
}

impl Run {
    pub fn run(&self) -> Result<ExitCode> {
        let mut command = self.client.command()?;
        let error = command.exec();
        eprintln!("ferrocl: cannot run {}: {error}", command.get_program().display());
        // The statuses that a shell gives.
        Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
    }
}
