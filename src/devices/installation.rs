//! Where the driver's own file and its compiler are.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::process::on_load;

const COMPILER: &str = "ferrocl-compiler";

/// The library or the executable that this code is part of.
pub fn own_file() -> Option<&'static Path> {
    static FILE: LazyLock<Option<PathBuf>> = LazyLock::new(ask_loader);
    FILE.as_deref()
}

on_load!(own_file);

fn ask_loader() -> Option<PathBuf> {
    /// The start of the loader's `struct link_map`.
    #[repr(C)]
    struct LinkMap {
        base: usize,
        name: *const c_char,
    }
    const RTLD_DL_LINKMAP: i32 = 2;

    let mut info = MaybeUninit::uninit();
    let mut map: *mut c_void = std::ptr::null_mut();
    // SAFETY: both results point to room of the right type. The map and its name live as long as
    // this code is loaded.
    let name = unsafe {
        if libc::dladdr1(ask_loader as *const _, info.as_mut_ptr(), &mut map, RTLD_DL_LINKMAP) == 0
        {
            return None;
        }
        CStr::from_ptr((*map.cast::<LinkMap>()).name)
    };
    match name.to_bytes() {
        b"" => std::env::current_exe().ok().or_else(started_as),
        name => resolve(name),
    }
}

/// The path that the executable was started by, for a system with no `/proc`.
fn started_as() -> Option<PathBuf> {
    // SAFETY: the value is null, or a C string that lives as long as the process.
    let path = unsafe { (libc::getauxval(libc::AT_EXECFN) as *const c_char).as_ref() }?;
    // SAFETY: as above.
    resolve(unsafe { CStr::from_ptr(path) }.to_bytes())
}

fn resolve(path: &[u8]) -> Option<PathBuf> {
    Path::new(OsStr::from_bytes(path)).canonicalize().ok()
}

/// Looks beside the driver's file, as in a build folder, and then in the prefix that holds it.
pub fn find_compiler() -> Option<PathBuf> {
    let folder = own_file()?.parent()?;
    // Cargo keeps test programs, and a second link to each library, one level down.
    let build_folder = if folder.ends_with("deps") { folder.parent()? } else { folder };
    // The file is in `bin`, `lib` or `lib/ARCHITECTURE` of its prefix.
    let prefixes = folder.ancestors().skip(1).take(2);
    std::iter::once(build_folder.to_owned())
        .chain(prefixes.map(|prefix| prefix.join("libexec/ferrocl")))
        .map(|folder| folder.join(COMPILER))
        .find(|path| path.is_file())
}
