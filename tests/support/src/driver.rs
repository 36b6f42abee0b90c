//! Finds the built driver, and makes it the only one that the loader sees.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Once, OnceLock};

use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::platform::{Platform, get_platforms};

/// Set in a process whose parent has already chosen its driver and its cache folder.
const PREPARED: &str = "FERROCL_TEST_PREPARED";
/// Tests run the compiler's verifiers, unless the caller sets this to 0 for speed.
const VERIFY_IR: &str = "FERROCL_VERIFY_IR";

/// The top of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("tests/support is two deep")
}

/// A product of `cargo build`: `libferrocl.so`, `ferrocl-compiler` or `ferrocl`.
pub fn built(name: &str) -> PathBuf {
    let executable = env::current_exe().expect("the test's own path");
    let mut folder = executable.parent().expect("an executable is in a folder");
    if folder.ends_with("deps") {
        folder = folder.parent().expect("deps is in the profile's folder");
    }
    let path = folder.join(name);
    assert!(path.exists(), "{} is missing: run `cargo build` first", path.display());
    path
}

fn vendors() -> OsString {
    env::var_os("FERROCL_TEST_VENDORS").unwrap_or_else(|| built("libferrocl.so").into())
}

/// A command that sees the driver under test alone, and keeps its kernels in `cache`.
pub fn command(program: impl AsRef<OsStr>, cache: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("OCL_ICD_VENDORS", vendors()).env("FERROCL_CACHE_DIR", cache).env(PREPARED, "1");
    command.env(VERIFY_IR, env::var_os(VERIFY_IR).unwrap_or("1".into()));
    command
}

/// Call this, or something that does, before any other OpenCL function.
pub fn platform() -> Platform {
    static SELECT: Once = Once::new();
    SELECT.call_once(|| {
        if env::var_os(PREPARED).is_none() {
            // SAFETY: Rust's own accesses take a lock, and the C code that reads the environment
            // (the loader and the driver) is not reached before this `Once` has finished.
            unsafe {
                env::set_var("OCL_ICD_VENDORS", vendors());
                env::set_var("FERROCL_CACHE_DIR", process_cache());
                env::set_var(VERIFY_IR, "1");
            }
        }
    });
    let platforms = get_platforms().expect("the loader finds the driver");
    assert_eq!(platforms.len(), 1, "the loader sees one driver");
    platforms[0]
}

/// The driver's one device.
pub fn device() -> Device {
    Device::new(platform().get_devices(CL_DEVICE_TYPE_ALL).expect("the driver has a device")[0])
}

/// An empty folder that lasts as long as this process.
fn process_cache() -> &'static Path {
    static FOLDER: OnceLock<(u32, PathBuf)> = OnceLock::new();

    extern "C" fn remove() {
        // A forked child runs this handler too.
        if let Some((_, folder)) = FOLDER.get().filter(|(owner, _)| *owner == std::process::id()) {
            std::fs::remove_dir_all(folder).ok();
        }
    }

    let (_, folder) = FOLDER.get_or_init(|| {
        let folder = tempfile::TempDir::with_prefix("ferrocl-test-").expect("a temporary folder");
        // SAFETY: `remove` is a plain function of this executable, and does not unwind.
        unsafe { libc::atexit(remove) };
        (std::process::id(), folder.keep())
    });
    folder
}
