//! `ferrocl run`: starts a program on this driver, as the other subcommands do too.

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
    /// Stop a launch that runs for longer than this, name its line, and fail its command
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<f64>,
    #[command(flatten)]
    program: Program,
}

/// A program, with no driver chosen for it.
#[derive(clap::Args)]
pub struct Program {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Client {
    /// The program and its arguments, for people.
    pub fn text(&self) -> String {
        self.program.command.join(" ".as_ref()).to_string_lossy().into_owned()
    }

    /// Runs the program on this driver alone, with crashes caught unless the user has said otherwise.
    pub fn command(&self) -> Result<Command> {
        let mut command = driver::command(&self.program.command[0])?;
        command.args(&self.program.command[1..]);
        if std::env::var_os("FERROCL_CATCH").is_none() {
            command.env("FERROCL_CATCH", "1");
        }
        command.envs(self.time_limit.map(|seconds| ("FERROCL_TIME_LIMIT", seconds.to_string())));
        Ok(command)
    }
}

impl Program {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it > 0.0)
        .ok_or("expected a positive number")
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
