//! Loads objects with `dlopen`, without waiting long for glibc's loader lock.
//!
//! The main thread calls the loader itself: the lock is recursive, and no constructor on another
//! thread counts on the main one. Any other thread sends a new thread, which it can give up on.

use std::ffi::{CString, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};

use crate::process::{ForkGuard, PerProcess, spawn_thread};
use crate::sync::lock;

/// The wait for the loader is this many naps, so that a stop in a debugger uses up only one.
const NAPS: usize = 20;
const NAP: Duration = Duration::from_millis(5);
const STACK_BYTES: usize = 1 << 20;

/// A debugger reads a library through its descriptor, but descriptors are the application's too.
const MOST_OPEN_FILES: usize = 16;
static OPEN_FILES: AtomicUsize = AtomicUsize::new(0);

/// An object that the system's loader has open.
pub struct Opened {
    handle: Handle,
    file: Option<File>,
}

#[derive(Clone, Copy)]
struct Handle(NonNull<c_void>);

// SAFETY: the loader's functions take a handle from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

/// The work that was left to other threads.
#[derive(Default)]
struct Errands {
    /// Alive until the latest thread that was given up on gets the loader lock.
    overdue: Weak<()>,
    to_close: Vec<Handle>,
    has_closer: bool,
}

fn errands() -> &'static Mutex<Errands> {
    static ERRANDS: PerProcess<Mutex<Errands>> = PerProcess::new();
    ERRANDS.get_or_init(Mutex::default)
}

impl Opened {
    /// Opens `copy`, or else `object` from memory. Also returns the address of `symbol`.
    pub fn new(object: &[u8], copy: Option<&Path>, symbol: &str) -> io::Result<(Self, usize)> {
        let symbol = CString::new(symbol)?;
        if is_main_thread() {
            return Self::open(object, copy, &symbol);
        }
        if lock(errands()).overdue.strong_count() > 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let (object, copy) = (object.to_vec(), copy.map(Path::to_owned));
        let ((sender, receiver), token) = (mpsc::channel(), Arc::new(()));
        let overdue = Arc::downgrade(&token);
        spawn_thread("ferrocl-loader", STACK_BYTES, move || {
            let _token = token;
            _ = sender.send(Self::open(&object, copy.as_deref(), &symbol));
        })?;
        let answer =
            ForkGuard::set_aside(|| (0..NAPS).find_map(|_| receiver.recv_timeout(NAP).ok()));
        answer.unwrap_or_else(|| {
            lock(errands()).overdue = overdue;
            Err(io::ErrorKind::TimedOut.into())
        })
    }

    fn open(object: &[u8], copy: Option<&Path>, symbol: &CString) -> io::Result<(Self, usize)> {
        // A child that is forked in the middle of `dlopen` has the loader's lists half changed.
        let _guard = ForkGuard::take();
        let opened = match copy.map(Handle::open) {
            Some(Ok(handle)) => Self { handle, file: None },
            _ => Self::from_memory(object)?,
        };
        // SAFETY: the handle is open, and the name ends in a zero.
        match unsafe { libc::dlsym(opened.handle.0.as_ptr(), symbol.as_ptr()) }.expose_provenance()
        {
            0 => Err(loader_error()),
            address => Ok((opened, address)),
        }
    }

    fn from_memory(object: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create(c"ferrocl-kernel", MemfdFlags::CLOEXEC)?);
        file.write_all(object)?;
        let handle = Handle::open(&unused_name(&file)?)?;
        let one_more = |open| (open < MOST_OPEN_FILES).then_some(open + 1);
        let file = OPEN_FILES.fetch_update(Relaxed, Relaxed, one_more).is_ok().then_some(file);
        Ok(Self { handle, file })
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        if self.file.is_some() {
            OPEN_FILES.fetch_sub(1, Relaxed);
        }
        if is_main_thread() {
            return self.handle.close();
        }
        let mut errands = lock(errands());
        errands.to_close.push(self.handle);
        // Where no thread can be had, the next drop tries again.
        errands.has_closer =
            errands.has_closer || spawn_thread("ferrocl-loader", STACK_BYTES, close_all).is_ok();
    }
}

fn close_all() {
    let next = || {
        let mut errands = lock(errands());
        errands.has_closer = !errands.to_close.is_empty();
        errands.to_close.pop()
    };
    std::iter::from_fn(next).for_each(Handle::close);
}

impl Handle {
    fn open(path: &Path) -> io::Result<Self> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the object has no initializers, so loading it runs nothing.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
        NonNull::new(handle).map(Self).ok_or_else(loader_error)
    }

    fn close(self) {
        let _guard = ForkGuard::take();
        // SAFETY: whoever runs the code holds its `Opened`, whose drop alone closes the handle.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

fn is_main_thread() -> bool {
    rustix::thread::gettid().as_raw_pid() as u32 == std::process::id()
}

/// `dlopen` matches by name, and descriptor numbers come round again. So each load spells the path
/// in a new way, with a serial number written in steps that lead nowhere.
fn unused_name(file: &File) -> io::Result<PathBuf> {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    let serial = format!("{:b}", SERIAL.fetch_add(1, Relaxed));
    let steps = serial.replace('0', "/").replace('1', "./");
    // To a debugger, `/proc/self` would mean the debugger.
    let pid = std::fs::read_link("/proc/self")?;
    Ok(format!("/proc/{}/fd/{steps}{}", pid.display(), file.as_raw_fd()).into())
}

/// The loader's message is dropped, since the other loader is tried next and gives its own.
fn loader_error() -> io::Error {
    // SAFETY: the call has no preconditions. It keeps the application from finding the message.
    unsafe { libc::dlerror() };
    io::ErrorKind::InvalidData.into()
}
