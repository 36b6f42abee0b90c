//! Runs a program under one of the driver's tools, and waits for it.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::commands::run::Client;

/// Returns the program's command, for a tool that needs source.
/// pyopencl would hand the driver binaries from a cache of its own, in place of the source.
pub fn command_from_source(client: &Client) -> Result<Command> {
    let mut command = client.command()?;
    command.env("PYOPENCL_NO_CACHE", "1");
    Ok(command)
}

/// Runs a command to its end, and returns the status that a shell would give.
pub fn wait_for(mut command: Command) -> Result<u8> {
    let end_with_parent = || {
        // SAFETY: a plain system call.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM) };
        io::Result::Ok(())
    };
    // SAFETY: the closure is safe to run between `fork` and `exec`.
    let spawned = unsafe { command.pre_exec(end_with_parent) }.spawn();
    let program = command.get_program().display();
    let mut child = match spawned {
        Ok(child) => child,
        Err(error) => {
            eprintln!("ferrocl: cannot run {program}: {error}");
            return Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 });
        }
    };
    // SAFETY: it installs no handler. Ctrl-C then ends only the child, and a summary can follow.
    let on_interrupt = unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let status = child.wait()?;
    // SAFETY: this puts back the default, or "ignore". A later child inherits it.
    unsafe { libc::signal(libc::SIGINT, on_interrupt) };
    if status.signal().is_some() {
        eprintln!("ferrocl: {program} ended with {status}");
    }
    Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8)
}

/// A temporary file to which each process of a program adds lines of JSON.
pub struct ReportFile(NamedTempFile);

impl ReportFile {
    pub fn new() -> Result<Self> {
        NamedTempFile::new().map(Self).context("cannot make a temporary file")
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn entries<T: DeserializeOwned>(&self) -> impl Iterator<Item = Result<T>> {
        let entries = serde_json::Deserializer::from_reader(io::BufReader::new(self.0.as_file()));
        entries.into_iter().map(|entry| entry.context("the driver's report is damaged"))
    }
}

/// A folder that the driver adds subfolders to.
pub struct OutputFolder {
    pub path: PathBuf,
    earlier: BTreeSet<PathBuf>,
}

impl OutputFolder {
    /// Fails now, and not after a long run, if nothing can be written there.
    pub fn prepare(path: &Path) -> Result<Self> {
        let made = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
        made.with_context(|| format!("cannot write to {}", path.display()))?;
        Ok(Self { path: std::path::absolute(path)?, earlier: entries(path)? })
    }

    pub fn count_new(&self) -> Result<usize> {
        Ok(entries(&self.path)?.difference(&self.earlier).count())
    }
}

fn entries(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into())).collect()
}

/// Returns a count with its noun: `1 kernel`, `2 kernels`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
