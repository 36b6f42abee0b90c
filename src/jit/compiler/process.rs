//! One compiler process, and the limits that it works under.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use ferrocl_abi::greeting::Greeting;
use ferrocl_abi::protocol::{self, Request, Response};
use rustix::fs::{MemfdFlags, memfd_create};

use super::{CompilerError, Limits, Urgency, spawn};
use crate::process::ForkGuard;

/// How much of what a dying compiler printed goes into the build log.
const LAST_WORDS_BYTES: u64 = 2000;
/// The longest that one wait for the compiler lasts, and so the most that a stop is charged.
const SLICE: Duration = Duration::from_millis(10);

pub struct Process {
    pid: libc::pid_t,
    socket: UnixStream,
    /// Its standard output and error.
    output: File,
    limits: Limits,
    /// The requests that it has been sent.
    pub served: u32,
}

impl Process {
    pub fn start(executable: &Path, limits: Limits) -> Result<Self, CompilerError> {
        let start = || {
            let output = memfd_create(c"ferrocl-compiler-output", MemfdFlags::CLOEXEC)?;
            // The copy is numbered above 2.
            let output = File::from(output).try_clone()?;
            let (pid, socket) = spawn::detached(executable, "--serve", output.as_fd())?;
            socket.set_read_timeout(Some(SLICE))?;
            socket.set_write_timeout(Some(SLICE))?;
            Ok(Self { pid, socket, output, limits, served: 0 })
        };
        let process = start().map_err(|cause: io::Error| CompilerError::Start {
            executable: executable.into(),
            cause: cause.to_string(),
        })?;
        // The compiler reads these limits once it has been greeted.
        for (resource, most) in [(libc::RLIMIT_DATA, limits.memory), (libc::RLIMIT_CORE, 0)] {
            let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
            // SAFETY: `limit` is valid. The call fails only where a lower limit holds already.
            unsafe { libc::prlimit(process.pid, resource, &limit, std::ptr::null_mut()) };
        }
        process.greet(executable)?;
        Ok(process)
    }

    fn greet(&self, executable: &Path) -> Result<(), CompilerError> {
        let own = Greeting::current();
        let theirs = self.converse(Urgency::Needed, |socket| {
            own.send(socket)?;
            Greeting::receive(socket)
        });
        let compiler = match theirs {
            Ok(Some(theirs)) if theirs == own => return Ok(()),
            Ok(Some(theirs)) => theirs.to_string(),
            Ok(None) => "unknown".into(),
            // A compiler from before there were greetings ends without a word.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof && self.printed() == 0 => {
                return Err(CompilerError::Silent(executable.into()));
            }
            Err(error) => return Err(self.explain(&error, 0)),
        };
        Err(CompilerError::Mismatch { executable: executable.into(), compiler })
    }

    /// After an error the process is of no more use.
    pub fn ask(&mut self, request: &Request, urgency: Urgency) -> Result<Response, CompilerError> {
        let printed_before = if self.served > 0 { self.printed() } else { 0 };
        self.served += 1;
        let answer = self.converse(urgency, |socket| {
            protocol::send(socket, request)?;
            protocol::receive(socket)
        });
        answer.map_err(|error| self.explain(&error, printed_before))
    }

    fn converse<T>(&self, urgency: Urgency, exchange: impl FnOnce(&mut Timed) -> T) -> T {
        let mut socket = Timed { socket: &self.socket, left: self.limits.time, urgency };
        ForkGuard::set_aside(|| exchange(&mut socket))
    }

    fn explain(&self, error: &io::Error, printed_before: u64) -> CompilerError {
        match error.kind() {
            ErrorKind::TimedOut => {
                // SAFETY: its socket is still open, so the id is still its own.
                unsafe { libc::kill(self.pid, libc::SIGKILL) };
                CompilerError::TimeLimit(self.limits.time)
            }
            ErrorKind::ConnectionAborted => CompilerError::Abandoned,
            kind => CompilerError::Ended {
                // A socket that is closed with unread data resets its peer.
                unread: matches!(kind, ErrorKind::BrokenPipe | ErrorKind::ConnectionReset),
                memory_limit: self.limits.memory,
                last_words: self.last_words(printed_before),
            },
        }
    }

    fn printed(&self) -> u64 {
        self.output.metadata().map_or(0, |metadata| metadata.len())
    }

    fn last_words(&self, printed_before: u64) -> String {
        let start = self.printed().saturating_sub(LAST_WORDS_BYTES).max(printed_before);
        let mut text = [0; LAST_WORDS_BYTES as usize];
        let length = self.output.read_at(&mut text, start).unwrap_or(0);
        String::from_utf8_lossy(&text[..length]).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Closing would not do while a forked child holds a copy.
        _ = self.socket.shutdown(std::net::Shutdown::Both);
    }
}

/// A socket with one time limit for all that passes through it.
///
/// No clock stands still while a job is stopped or frozen. So the socket waits in slices, and
/// charges each at most its length.
struct Timed<'a> {
    socket: &'a UnixStream,
    left: Duration,
    urgency: Urgency<'a>,
}

impl Timed<'_> {
    fn retry(
        &mut self,
        mut transfer: impl FnMut(&UnixStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let start = Instant::now();
            let outcome = transfer(self.socket);
            self.left = self.left.saturating_sub(start.elapsed().min(SLICE));
            match outcome.as_ref().map_err(io::Error::kind) {
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                _ => return outcome,
            }
            if self.left.is_zero() {
                return Err(ErrorKind::TimedOut.into());
            }
            if matches!(self.urgency, Urgency::Optional { is_wanted, .. } if !is_wanted()) {
                return Err(ErrorKind::ConnectionAborted.into());
            }
        }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.retry(|mut socket| socket.read(bytes))
    }
}

impl Write for Timed<'_> {
    /// The standard library sends with `MSG_NOSIGNAL`, so a dead peer raises no `SIGPIPE`.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
