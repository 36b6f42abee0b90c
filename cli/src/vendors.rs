//! Follows the loader's way from its variables and vendor files to a library.

use std::ffi::{CStr, CString, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::installation::{pyopencl_vendor_file, standard_vendors};

/// Each library that the loader is told of, with what tells it.
pub fn registered_libraries() -> Vec<(String, PathBuf)> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let standard = variable("OPENCL_VENDOR_PATH").unwrap_or_else(standard_vendors);
    let is_vendor_file = |path: &Path| path.extension().is_some_and(|extension| extension == "icd");
    let files = match variable("OCL_ICD_VENDORS").unwrap_or_else(|| standard.clone()) {
        folder if folder.is_dir() || folder == standard => {
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
        }
        file if is_vendor_file(&file) => vec![standard.join(&file), file],
        library => return vec![("OCL_ICD_VENDORS".to_owned(), library)],
    };
    let read = |file: PathBuf| Some((file.display().to_string(), library_in(&file)?));
    files.into_iter().filter(|file| is_vendor_file(file)).filter_map(read).collect()
}

/// The library that a vendor file names.
pub fn library_in(file: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(file).ok()?.lines().next()?.into())
}

/// The wheel's vendor file, with the library that pyopencl's loader takes it to name.
pub fn registered_for_pyopencl() -> Option<(String, PathBuf)> {
    let file = pyopencl_vendor_file()?;
    // To `dlopen`, `$ORIGIN` is the folder of the loader, which is that of this file.
    let library = file.with_file_name(library_in(&file)?.strip_prefix("$ORIGIN").ok()?);
    Some((file.display().to_string(), library.canonicalize().unwrap_or(library)))
}

/// The file that the loader gets when it opens a copy of ferrocl by this name.
pub fn resolve_library(name: &Path) -> Result<PathBuf, String> {
    let name = CString::new(name.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: the names are C strings, and loading ferrocl runs none of its code. `dlerror` has a
    // message after a failure, and `dladdr` fills in `found` for the address of a symbol.
    unsafe {
        let library = libc::dlopen(name.as_ptr(), libc::RTLD_NOW);
        let entry = if library.is_null() {
            library
        } else {
            libc::dlsym(library, c"clIcdGetPlatformIDsKHR".as_ptr())
        };
        if entry.is_null() {
            return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned());
        }
        libc::dladdr(entry, found.as_mut_ptr());
        Ok(OsStr::from_bytes(CStr::from_ptr(found.assume_init().dli_fname).to_bytes()).into())
    }
}
