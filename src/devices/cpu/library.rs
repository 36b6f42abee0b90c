//! Loads compiled kernels with `dlopen`, so that debuggers and profilers see them.

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use ferrocl_abi::frame::{ENTRY_PREFIX, Entry};

use super::memory_file::memory_file;

/// A debugger reads a library through its descriptor, but descriptors are the application's too.
const MOST_OPEN_FILES: usize = 16;
static OPEN_FILES: AtomicUsize = AtomicUsize::new(0);

pub struct Library {
    _handle: Handle,
    entry: Entry,
    file: Option<File>,
}

struct Handle(NonNull<c_void>);

// SAFETY: the loader's functions take a handle from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Library {
    /// Loads a shared object from the compiler. `copy` is a file with the same bytes, which nobody
    /// else can replace; perf finds symbols only in such a file.
    pub fn load(object: &[u8], copy: Option<&Path>, kernel: &str) -> io::Result<Self> {
        let (handle, file) = match copy.map(Handle::open) {
            Some(Ok(handle)) => (handle, None),
            _ => open_from_memory(object).or_else(|_| open_from_temporary_file(object))?,
        };
        let symbol = CString::new(format!("{ENTRY_PREFIX}{kernel}"))?;
        // SAFETY: the handle is open, and the compiler gives this symbol the type `Entry`.
        let entry = unsafe {
            let address = libc::dlsym(handle.0.as_ptr(), symbol.as_ptr());
            std::mem::transmute::<*mut c_void, Option<Entry>>(address)
        };
        let entry = entry.ok_or_else(loader_error)?;
        let one_more = |open| (open < MOST_OPEN_FILES).then_some(open + 1);
        let file = file.filter(|_| OPEN_FILES.fetch_update(Relaxed, Relaxed, one_more).is_ok());
        Ok(Self { _handle: handle, entry, file })
    }

    /// Valid while `self` lives.
    pub fn entry(&self) -> Entry {
        self.entry
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        if self.file.is_some() {
            OPEN_FILES.fetch_sub(1, Relaxed);
        }
    }
}

impl Handle {
    fn open(path: &Path) -> io::Result<Self> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the object has no initializers, so loading it runs nothing.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
        NonNull::new(handle).map(Self).ok_or_else(loader_error)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: whoever runs the code holds its `Library`.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

fn open_from_memory(object: &[u8]) -> io::Result<(Handle, Option<File>)> {
    let mut file = memory_file(c"ferrocl-kernel")?;
    file.write_all(object)?;
    Ok((Handle::open(&unused_name(&file)?)?, Some(file)))
}

/// For a system with no `/proc`, or one that refuses to execute memory files.
fn open_from_temporary_file(object: &[u8]) -> io::Result<(Handle, Option<File>)> {
    let mut file = tempfile::Builder::new().prefix("ferrocl-").rand_bytes(16).tempfile()?;
    file.write_all(object)?;
    Ok((Handle::open(file.path())?, None))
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

fn loader_error() -> io::Error {
    // SAFETY: the message belongs to this thread, and is copied before the next call.
    let message =
        unsafe { NonNull::new(libc::dlerror()).map(|text| CStr::from_ptr(text.as_ptr())) };
    io::Error::other(message.unwrap_or(c"the loader gave no reason").to_string_lossy())
}
