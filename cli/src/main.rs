//! The `ferrocl` command. Each subcommand is one file in `commands/`.

mod captured;
mod commands;
mod driver;
mod installation;
mod output;
mod remarks;
mod source;
mod table;
mod vendors;
mod watch;

use std::process::ExitCode;

use clap::Parser;

/// Tools for ferrocl, an OpenCL driver for CPUs
#[derive(Parser)]
#[command(name = "ferrocl", version, after_help = EXAMPLES)]
enum Command {
    Info(commands::info::Info),
    Run(commands::run::Run),
    Doctor(commands::doctor::Doctor),
    Trace(commands::trace::Trace),
    Dump(commands::dump::Dump),
    Capture(commands::capture::Capture),
    Replay(commands::replay::Replay),
    Export(commands::export::Export),
    Check(commands::check::Check),
    Verify(commands::verify::Verify),
    Profile(commands::profile::Profile),
    Compare(commands::compare::Compare),
    Explain(commands::explain::Explain),
    Passes(commands::passes::Passes),
    Compile(commands::compile::Compile),
    Cache(commands::cache::CacheCommand),
    Completions(commands::completions::Completions),
    #[command(hide = true)]
    Manual(commands::manual::Manual),
}

const EXAMPLES: &str = "\
Examples:
  ferrocl doctor                     check the installation
  ferrocl run -- python3 script.py   run a program on this driver
  ferrocl trace -- ./simulate        see its OpenCL calls and its kernels' times
  ferrocl check -- ./simulate        find bad accesses, barriers and races
  ferrocl verify -- ./simulate       compare optimized code with quick code
  ferrocl profile -- ./simulate      see which lines of its kernels are slow
  ferrocl compare -- ./simulate      time it on each installed driver
  ferrocl explain blur.cl            see how a kernel is vectorized";

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. With the default action, a closed pipe ends the command
    // quietly, where `println!` would panic.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    // SAFETY: no other thread runs yet.
    unsafe { installation::lend_loader() };

    let outcome = match Command::parse() {
        Command::Info(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Trace(command) => command.run(),
        Command::Dump(command) => command.run(),
        Command::Capture(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Profile(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Passes(command) => command.run(),
        Command::Compile(command) => command.run(),
        Command::Cache(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Manual(command) => command.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("ferrocl: {}", format!("{error:#}").trim_end());
        ExitCode::FAILURE
    })
}
