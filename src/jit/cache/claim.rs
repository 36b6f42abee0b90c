//! Lets one process compile an entry while the others that need it wait.
//!
//! A claim is a lock on one byte of one file, at an offset taken from the key. It dies with its
//! holder, and it only saves work: without it each process compiles for itself.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use blake3::Hash;

use super::Cache;

const FIRST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub struct Claim {
    file: File,
    offset: libc::off_t,
}

impl Cache {
    /// Gives up after `patience`, since the holder may have been stopped.
    pub fn claim(&self, key: &Hash, patience: Duration) -> Option<Claim> {
        let offset = i64::from_le_bytes(*key.as_bytes().first_chunk()?) & i64::from(i32::MAX);
        let claim = Claim { file: self.open_shared_file("claims").ok()?, offset };
        let start = Instant::now();
        while let Err(error) = claim.set(libc::F_WRLCK) {
            let taken = matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES));
            if !taken || start.elapsed() > patience {
                return None;
            }
            std::thread::sleep((start.elapsed() / 8).clamp(FIRST_PAUSE, LONGEST_PAUSE));
        }
        Some(claim)
    }
}

impl Claim {
    fn set(&self, kind: libc::c_int) -> io::Result<()> {
        let lock = libc::flock {
            l_type: kind as _,
            l_whence: libc::SEEK_SET as _,
            l_start: self.offset,
            l_len: 1,
            l_pid: 0,
        };
        // SAFETY: the descriptor is open, and `lock` is what this command takes.
        match unsafe { libc::fcntl(self.file.as_raw_fd(), libc::F_OFD_SETLK, &lock) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // Closing would not do while a forked child holds a copy.
        _ = self.set(libc::F_UNLCK);
    }
}
