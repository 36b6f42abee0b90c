//! Lets one thread of one process compile an entry while the others that need it wait.
//!
//! A claim is a lock on one byte of one file, at an offset taken from the key. It dies with its
//! holder, and it only saves work: without it each process compiles for itself.
//!
//! The locks are those of POSIX, which belong to the process, so that a forked child does not keep
//! its parent's claims alive. They do not tell threads apart, and end when any descriptor of the
//! file is closed. So the threads share one descriptor and a list of their claims.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use blake3::Hash;

use super::Cache;
use crate::process::ForkGuard;
use crate::sync::lock;

const FIRST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// The claims of this process.
#[derive(Default)]
pub(super) struct Claims {
    /// Open while there is any claim.
    file: Option<File>,
    offsets: Vec<libc::off_t>,
}

/// The right to make one entry.
pub struct Claim<'a> {
    claims: &'a Mutex<Claims>,
    offset: libc::off_t,
}

impl Cache {
    /// Claims `key`. Gives up after `patience`, since the holder may have been stopped.
    pub fn claim(&self, key: &Hash, patience: Duration) -> Option<Claim<'_>> {
        let offset = i64::from_le_bytes(*key.as_bytes().first_chunk()?) & i64::from(i32::MAX);
        let start = Instant::now();
        while !self.try_claim(offset).ok()? {
            if start.elapsed() > patience {
                return None;
            }
            let pause = (start.elapsed() / 8).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            ForkGuard::set_aside(|| std::thread::sleep(pause));
        }
        Some(Claim { claims: &self.claims, offset })
    }

    /// Returns false if another thread or process has the claim.
    fn try_claim(&self, offset: libc::off_t) -> io::Result<bool> {
        let mut claims = lock(&self.claims);
        if claims.offsets.contains(&offset) {
            return Ok(false);
        }
        let file = claims.file.take().map_or_else(|| self.open_shared_file("claims"), Ok)?;
        let outcome = set_lock(&file, libc::F_WRLCK, offset);
        claims.offsets.extend(outcome.is_ok().then_some(offset));
        claims.file = (!claims.offsets.is_empty()).then_some(file);
        match outcome {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut claims = lock(self.claims);
        claims.offsets.retain(|&offset| offset != self.offset);
        if claims.offsets.is_empty() {
            claims.file = None;
        } else if let Some(file) = &claims.file {
            _ = set_lock(file, libc::F_UNLCK, self.offset);
        }
    }
}

fn set_lock(file: &File, kind: libc::c_int, offset: libc::off_t) -> io::Result<()> {
    let lock = libc::flock {
        l_type: kind as _,
        l_whence: libc::SEEK_SET as _,
        l_start: offset,
        l_len: 1,
        l_pid: 0,
    };
    // SAFETY: the descriptor is open, and `lock` is what this command takes.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLK, &lock) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
