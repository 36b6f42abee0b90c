//! A process that runs jobs in one mode. It stays warm, and its crash or hang fails only one job.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use anyhow::Result;
use ferrocl_abi::protocol::{receive, send};
use ferrocl_test_support::Session;

use crate::case::Case;
use crate::execute::execute;
use crate::job::{Job, Outputs};
use crate::mode::Mode;

const TIME_LIMIT: Duration = Duration::from_secs(120);

type Reply = Result<Vec<Outputs>, String>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    WrongResult,
    Error,
    Crash,
    Hang,
}

pub struct Worker<'a> {
    pub mode: &'a Mode,
    cache: &'a Path,
    process: Option<(Child, UnixStream)>,
}

impl<'a> Worker<'a> {
    pub fn new(mode: &'a Mode, cache: &'a Path) -> Self {
        Self { mode, cache, process: None }
    }

    pub fn check(&mut self, case: &Case) -> Result<(), Failure> {
        let (kind, message) = match self.exchange(&case.job) {
            Ok(Ok(runs)) => match runs.iter().find_map(|outputs| case.difference(outputs)) {
                None => return Ok(()),
                Some(difference) => (FailureKind::WrongResult, difference),
            },
            Ok(Err(message)) => (FailureKind::Error, message),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                self.stop();
                (FailureKind::Hang, format!("no result after {TIME_LIMIT:?}"))
            }
            Err(error) => (FailureKind::Crash, self.stop().unwrap_or_else(|| error.to_string())),
        };
        Err(Failure { kind, message })
    }

    fn exchange(&mut self, job: &Job) -> io::Result<Reply> {
        let (_, socket) = match &mut self.process {
            Some(process) => process,
            None => {
                let (ours, theirs) = UnixStream::pair()?;
                ours.set_read_timeout(Some(TIME_LIMIT))?;
                let child = ferrocl_test_support::command(std::env::current_exe()?, self.cache)
                    .arg("worker")
                    .envs(self.mode.variables.iter().cloned())
                    .stdin(OwnedFd::from(theirs))
                    .spawn()?;
                self.process.insert((child, ours))
            }
        };
        send(socket, job)?;
        receive(socket)
    }

    /// Says how the process ended.
    fn stop(&mut self) -> Option<String> {
        let (mut child, _) = self.process.take()?;
        child.kill().ok();
        Some(format!("the process ended with {}", child.wait().ok()?))
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The worker's side: answers jobs on its standard input until that closes.
pub fn serve() -> Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let cl = Session::new();
    while let Ok(job) = receive::<Job>(&mut socket) {
        let reply: Reply = execute(&cl, &job).map_err(|error| format!("{error:#}"));
        send(&mut socket, &reply)?;
    }
    Ok(())
}
