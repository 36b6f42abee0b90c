//! What differs among the ways in which this command is installed.

use std::env;
use std::path::{Path, PathBuf};

const LOADER: &str = "libOpenCL.so.1";

/// The folder above the one that holds this command.
fn prefix() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.parent()?.parent()?.to_owned())
}

/// The folder of vendor files that the loader reads unless a variable names another. The loader of
/// a conda environment reads that environment's.
pub fn standard_vendors() -> PathBuf {
    let conda = prefix().filter(|prefix| prefix.join("conda-meta").is_dir());
    conda.as_deref().unwrap_or(Path::new("/")).join("etc/OpenCL/vendors")
}

/// The vendor file that the wheel puts beside the loader in pyopencl's wheel.
pub fn pyopencl_vendor_file() -> Option<PathBuf> {
    Some(prefix()?.with_file_name("pyopencl").join(".libs/ferrocl.icd")).filter(|it| it.is_file())
}

/// The folder of the wheel's spare loader.
fn spare_loader_folder() -> Option<PathBuf> {
    Some(prefix()?.join("lib/ferrocl/loader")).filter(|it| it.join(LOADER).is_file())
}

/// Returns true if [`lend_loader`] has put the spare loader to use.
pub fn is_loader_lent() -> bool {
    let search = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    spare_loader_folder().is_some_and(|spare| env::split_paths(&search).any(|it| it == spare))
}

/// On a system with no loader, gives the wheel's to this process and to those that it starts.
///
/// # Safety
///
/// No other thread is running, since this changes the environment.
pub unsafe fn lend_loader() {
    let Some(folder) = spare_loader_folder() else { return };
    // SAFETY: the name is a C string, and a loader opens no driver before its first call.
    if !unsafe { libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_LAZY) }.is_null() {
        return;
    }
    // An empty entry would stand for the working directory.
    let mut search = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    if !search.is_empty() {
        search.push(":");
    }
    search.push(&folder);
    // SAFETY: the caller vouches for the threads.
    unsafe {
        env::set_var("LD_LIBRARY_PATH", search);
        // This process has read its search path already, so `cl3` is told of the file.
        env::set_var("OPENCL_DYLIB_PATH", folder.join(LOADER));
    }
}
