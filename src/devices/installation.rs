//! Where the driver's own file and its compiler are.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const COMPILER: &str = "ferrocl-compiler";

/// The library or the executable that this code is part of.
pub fn own_file() -> Option<PathBuf> {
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
        if libc::dladdr1(own_file as *const _, info.as_mut_ptr(), &mut map, RTLD_DL_LINKMAP) == 0 {
            return None;
        }
        CStr::from_ptr((*map.cast::<LinkMap>()).name)
    };
    match name.to_bytes() {
        b"" => std::env::current_exe().ok(),
        name => Path::new(OsStr::from_bytes(name)).canonicalize().ok(),
    }
}

/// Looks beside the driver's file, as in a build folder, and then in the prefix that holds it.
pub fn find_compiler() -> Option<PathBuf> {
    let file = own_file()?;
    let folder = file.parent()?;
    // Cargo keeps test programs, and a second link to each library, one level down.
    let build_folder = if folder.ends_with("deps") { folder.parent()? } else { folder };
    // The file is in `bin`, `lib` or `lib/ARCHITECTURE` of its prefix.
    let prefixes = folder.ancestors().skip(1).take(2);
    std::iter::once(build_folder.to_owned())
        .chain(prefixes.map(|prefix| prefix.join("libexec/ferrocl")))
        .map(|folder| folder.join(COMPILER))
        .find(|path| path.is_file())
}
