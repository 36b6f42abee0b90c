//! Every file that Clang reads comes from here, so the list of dependencies is complete.

use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::hash::{BuildHasher, Hash};
use std::io::Read;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

use ferrocl_abi::protocol::Dependency;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::late_builtins;
use super::text::Text;
use crate::shim::Bytes;

/// The types and macros of OpenCL C. Clang declares the builtin functions itself, as they are used.
pub const PRELUDE: &str = "/<ferrocl>/opencl-c-base.h";
const PRELUDE_TEXT: &str = concat!(
    // No `-W` option finds fault with a system header.
    "#pragma clang system_header\n",
    include_str!(concat!(env!("OUT_DIR"), "/opencl-c-base.h")),
    // Programs compute with `half` and never ask for it.
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\0",
);

/// Where the headers of `clCompileProgram` appear.
pub const EMBEDDED_DIRECTORY: &str = "<headers>";

/// A file's contents, with a NUL after their end, and a number that tells files apart.
type Found<'a> = (&'a [u8], u64);

pub struct Files {
    directory: PathBuf,
    embedded: FxHashMap<PathBuf, Text>,
    /// What each path gave. No file is read twice, so Clang never sees two versions of one.
    read: FxHashMap<PathBuf, Option<(Text, u64)>>,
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
        let directory = path_of(directory).into();
        Self { directory, embedded, read: FxHashMap::default(), dependencies: Vec::new() }
    }

    /// Reads what an earlier compilation read, for as long as it finds the same.
    pub fn agree_with(&mut self, earlier: &[Dependency]) -> bool {
        earlier.iter().enumerate().all(|(index, dependency)| {
            self.open(path_of(&dependency.path));
            self.dependencies.get(index) == Some(dependency)
        })
    }

    fn open(&mut self, path: &Path) -> Option<Found<'_>> {
        let plain = without_dots(path);
        if self.embedded.contains_key(&plain) || path.starts_with(EMBEDDED_DIRECTORY) {
            return Some((self.embedded.get(&plain)?.bytes(), identity(&plain)));
        }
        if own_header(path).is_none()
            && let Entry::Vacant(entry) = self.read.entry(from_here(path).to_owned())
        {
            let found = read_regular_file(&self.directory.join(path));
            self.dependencies.push(Dependency {
                path: path.as_os_str().as_bytes().to_vec().into(),
                contents: found.as_ref().map(|(bytes, _)| blake3::hash(bytes)),
            });
            entry.insert(found.map(|(bytes, id)| (Text::new(&bytes), id)));
        }
        self.recall(path)
    }

    fn recall(&self, path: &Path) -> Option<Found<'_>> {
        if let Some(text) = own_header(path) {
            return Some((text, identity(path)));
        }
        self.read.get(from_here(path))?.as_ref().map(|(text, id)| (text.bytes(), *id))
    }
}

/// The contents of a header that is part of the compiler, with a NUL after their end.
fn own_header(path: &Path) -> Option<&'static [u8]> {
    let headers = [(PRELUDE, PRELUDE_TEXT), (late_builtins::PATH, late_builtins::TEXT)];
    let (_, text) = headers.into_iter().find(|(name, _)| path == Path::new(name))?;
    text.as_bytes().strip_suffix(b"\0")
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Paths compare alike whatever `.` steps they have, except for a first one.
fn from_here(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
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
    contents: &mut MaybeUninit<Bytes<'a>>,
    id: &mut MaybeUninit<u64>,
) -> bool {
    hand_over(files.open(path_of(path.get())), contents, id)
}

#[unsafe(no_mangle)]
extern "C" fn ferrocl_files_recall<'a>(
    files: &'a Files,
    path: Bytes,
    contents: &mut MaybeUninit<Bytes<'a>>,
    id: &mut MaybeUninit<u64>,
) -> bool {
    hand_over(files.recall(path_of(path.get())), contents, id)
}

fn hand_over<'a>(
    found: Option<Found<'a>>,
    contents: &mut MaybeUninit<Bytes<'a>>,
    id: &mut MaybeUninit<u64>,
) -> bool {
    let Some(found) = found else { return false };
    contents.write(Bytes::new(found.0));
    id.write(found.1);
    true
}
