//! One compiler process, and the limits that it works under.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use ferrocl_abi::protocol::{self, Request, Response};

use super::{CompilerError, Limits, spawn};
use crate::devices::cpu::memory_file::memory_file;

/// How much of what a dying compiler printed goes into the build log.
const LAST_WORDS_BYTES: u64 = 2000;

pub struct Process {
    pid: libc::pid_t,
    socket: UnixStream,
    /// Its standard output and error.
    output: File,
    pub served: u32,
}

impl Process {
    pub fn start(executable: &Path, limits: Limits) -> Result<Self, CompilerError> {
        let start = || {
            let output = memory_file(c"ferrocl-compiler-output")?.try_clone()?;
            let (pid, socket) = spawn::detached(executable, "--serve", output.as_fd())?;
            Ok(Self { pid, socket, output, served: 0 })
        };
        let process = start().map_err(|cause: io::Error| CompilerError::Start {
            executable: executable.into(),
            cause: cause.to_string(),
        })?;
        for (resource, most) in [(libc::RLIMIT_DATA, limits.memory), (libc::RLIMIT_CORE, 0)] {
            let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
            // SAFETY: `limit` is valid. The call fails only where a lower limit holds already.
            unsafe { libc::prlimit(process.pid, resource, &limit, std::ptr::null_mut()) };
        }
        Ok(process)
    }

    /// After an error the process is of no more use.
    pub fn ask(&mut self, request: &Request, limits: Limits) -> Result<Response, CompilerError> {
        let printed_before = self.printed();
        let mut socket = Timed { socket: &self.socket, start: Instant::now(), limit: limits.time };
        let answer =
            protocol::send(&mut socket, request).and_then(|()| protocol::receive(&mut socket));
        self.served += 1;
        answer.map_err(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                // SAFETY: its socket is still open, so the id is still its own.
                unsafe { libc::kill(self.pid, libc::SIGKILL) };
                CompilerError::TimeLimit(limits.time)
            }
            kind => CompilerError::Ended {
                // A socket that is closed with unread data resets its peer.
                unread: matches!(kind, ErrorKind::BrokenPipe | ErrorKind::ConnectionReset),
                memory_limit: limits.memory,
                last_words: self.last_words(printed_before),
            },
        })
    }

    fn printed(&self) -> u64 {
        self.output.metadata().map_or(0, |metadata| metadata.len())
    }

    fn last_words(&self, printed_before: u64) -> String {
        let earliest = if self.served > 1 { printed_before } else { 0 };
        let start = self.printed().saturating_sub(LAST_WORDS_BYTES).max(earliest);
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

/// A socket with one time limit for all that passes through it, however often signals interrupt.
struct Timed<'a> {
    socket: &'a UnixStream,
    start: Instant,
    limit: Duration,
}

impl Timed<'_> {
    fn remaining(&self) -> io::Result<Option<Duration>> {
        let remaining = self.limit.saturating_sub(self.start.elapsed());
        if remaining.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(Some(remaining)) }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(self.remaining()?)?;
        self.socket.read(bytes)
    }
}

impl Write for Timed<'_> {
    /// The standard library sends with `MSG_NOSIGNAL`, so a dead peer raises no `SIGPIPE`.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(self.remaining()?)?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
