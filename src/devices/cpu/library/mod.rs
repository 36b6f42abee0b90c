//! Loads compiled kernels.
//!
//! The system's loader comes first, since debuggers, profilers and unwinders know what it loads.
//! But `dlopen` needs a path, and a lock that glibc holds while a plugin's constructor runs, which
//! may be waiting for this very kernel. Where either cannot be had, the driver maps the object.

mod mapped;
mod system;

use std::ffi::c_void;
use std::io;
use std::path::Path;

use ferrocl_abi::frame::{ENTRY_PREFIX, Entry};

use self::mapped::Mapped;
use self::system::Opened;

/// One kernel's shared object, in memory.
pub struct Library {
    entry: Entry,
    _image: Image,
}

enum Image {
    Opened { _library: Opened },
    Mapped { _pages: Mapped },
}

impl Library {
    /// Loads a shared object from the compiler. `copy` is a file with the same bytes, which nobody
    /// else can replace; perf finds symbols only in such a file.
    pub fn load(object: &[u8], copy: Option<&Path>, kernel: &str) -> io::Result<Self> {
        let symbol = format!("{ENTRY_PREFIX}{kernel}");
        let (image, address) = match Opened::new(object, copy, &symbol) {
            Ok((_library, address)) => (Image::Opened { _library }, address),
            Err(_) => {
                let (_pages, address) = Mapped::new(object, copy, &symbol)?;
                (Image::Mapped { _pages }, address)
            }
        };
        let address = std::ptr::with_exposed_provenance::<c_void>(address);
        // SAFETY: both loaders found the symbol, and the compiler gives it the type `Entry`.
        let entry = unsafe { std::mem::transmute::<*const c_void, Entry>(address) };
        Ok(Self { entry, _image: image })
    }

    /// The kernel's entry, which is valid while `self` lives.
    pub fn entry(&self) -> Entry {
        self.entry
    }
}
