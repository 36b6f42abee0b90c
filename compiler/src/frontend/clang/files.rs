//! Every file that Clang reads comes from here, so the list of dependencies is complete.

use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::hash::{BuildHasher, Hash};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

use ferrocl_abi::protocol::Dependency;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::text::Text;
use crate::shim::Bytes;

/// The types and macros of OpenCL C. Clang declares the builtin functions itself, as they are used.
pub const PRELUDE: &str = "/<ferrocl>/opencl-c-base.h";
const PRELUDE_TEXT: &str =
    concat!(include_str!(concat!(env!("OUT_DIR"), "/opencl-c-base.h")), "\0");

/// Where the headers of `clCompileProgram` appear.
pub const EMBEDDED_DIRECTORY: &str = "<headers>";

pub struct Files {
    directory: PathBuf,
    embedded: FxHashMap<PathBuf, Text>,
    /// Kept until Clang is done with them.
    read: Vec<Text>,
    pub dependencies: Vec<Dependency>,
}

impl Files {
    pub fn new<'a>(directory: &[u8], headers: impl Iterator<Item = (&'a str, &'a [u8])>) -> Self {
        let mut embedded = FxHashMap::default();
        for (name, text) in headers {
            // Of two headers with one name, the first counts.
            let path = without_dots(&Path::new(EMBEDDED_DIRECTORY).join(name));
            embedded.entry(path).or_insert_with(|| Text::new(text));
        }
        let directory = OsStr::from_bytes(directory).into();
        Self { directory, embedded, read: Vec::new(), dependencies: Vec::new() }
    }

    /// The contents, with a NUL after their end, and a number that tells files apart.
    fn open(&mut self, path: &Path) -> Option<(&[u8], u64)> {
        if path == Path::new(PRELUDE) {
            return Some((&PRELUDE_TEXT.as_bytes()[..PRELUDE_TEXT.len() - 1], identity(path)));
        }
        let plain = without_dots(path);
        if self.embedded.contains_key(&plain) || path.starts_with(EMBEDDED_DIRECTORY) {
            return Some((self.embedded.get(&plain)?.bytes(), identity(&plain)));
        }
        let found = read_regular_file(&self.directory.join(path));
        self.dependencies.push(Dependency {
            path: path.as_os_str().as_bytes().to_vec().into(),
            contents: found.as_ref().map(|(bytes, _)| blake3::hash(bytes)),
        });
        let (bytes, id) = found?;
        self.read.push(Text::new(&bytes));
        Some((self.read.last()?.bytes(), id))
    }
}

fn identity(key: impl Hash) -> u64 {
    FxBuildHasher.hash_one(key)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}

/// A device or a pipe might never end, so it counts as missing.
fn read_regular_file(path: &Path) -> Option<(Vec<u8>, u64)> {
    let mut file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let metadata = file.metadata().ok().filter(std::fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some((bytes, identity((metadata.dev(), metadata.ino()))))
}

#[unsafe(no_mangle)]
extern "C" fn ferrocl_files_read<'a>(
    files: &'a mut Files,
    path: Bytes,
    contents: &mut std::mem::MaybeUninit<Bytes<'a>>,
    id: &mut std::mem::MaybeUninit<u64>,
) -> bool {
    let Some(found) = files.open(Path::new(OsStr::from_bytes(path.get()))) else { return false };
    contents.write(Bytes::new(found.0));
    id.write(found.1);
    true
}
