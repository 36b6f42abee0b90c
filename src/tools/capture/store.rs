//! Writes the files of captures: each content once, and no more than the limit.

use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use blake3::Hash;

use super::manifest::{self, Data, Manifest};
use crate::sync::lock;

/// Captures share files, so a change to one would change them all.
const READ_ONLY: u32 = 0o444;

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error("the size limit is reached")]
    Limit,
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("argument `{0}` points to memory that OpenCL did not allocate, whose size is unknown")]
    UnknownMemory(String),
    #[error("argument `{0}` is a pipe, and a capture cannot hold one")]
    Pipe(String),
    #[error("it uses device-side queues, and a capture cannot hold one")]
    DeviceQueue,
    #[error("argument `{0}` has mip levels, and a capture holds only one")]
    Mipmap(String),
    #[error("its program's source is unknown")]
    UnknownProgram,
}

pub struct Store {
    pub root: PathBuf,
    pub limit: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    used: u64,
    files: HashMap<Hash, PathBuf>,
}

/// The folder of one launch.
pub struct Folder<'a> {
    store: &'a Store,
    pub path: PathBuf,
}

impl Store {
    pub fn new(root: PathBuf, limit: u64) -> Self {
        Self { root, limit, state: Mutex::default() }
    }

    /// Makes a folder that did not exist: another process, or an earlier run, may have taken the name.
    pub fn new_folder(&self, name: &str) -> Result<Folder<'_>, CaptureError> {
        fs::create_dir_all(&self.root).map_err(failed(&self.root))?;
        let (mut path, mut attempt) = (self.root.join(name), 1);
        loop {
            match fs::create_dir(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                made => return made.map_err(failed(&path)).map(|()| Folder { store: self, path }),
            }
            path = self.root.join(format!("{name}-{attempt}"));
        }
    }
}

impl State {
    fn spend(&mut self, bytes: usize, limit: u64) -> Result<(), CaptureError> {
        self.used += bytes as u64;
        if self.used > limit { Err(CaptureError::Limit) } else { Ok(()) }
    }
}

impl Folder<'_> {
    pub fn can_hold(&self, bytes: usize) -> bool {
        bytes as u64 <= self.store.limit
    }

    /// Bytes that were stored before get a hard link, so that each folder is whole by itself.
    pub fn save(&self, file: String, bytes: &[u8]) -> Result<Data, CaptureError> {
        let (hash, path) = (blake3::hash(bytes), self.path.join(&file));
        let mut state = lock(&self.store.state);
        if state.files.get(&hash).is_none_or(|first| fs::hard_link(first, &path).is_err()) {
            state.spend(bytes.len(), self.store.limit)?;
            let opened =
                OpenOptions::new().write(true).create_new(true).mode(READ_ONLY).open(&path);
            opened.and_then(|mut file| file.write_all(bytes)).map_err(failed(&path))?;
            state.files.insert(hash, path);
        }
        Ok(Data { file, bytes: bytes.len() as u64, blake3: hash.to_hex().to_string() })
    }

    /// Replaces the manifest at once, so that there is always a whole one.
    pub fn save_manifest(&self, manifest: &Manifest) -> Result<(), CaptureError> {
        let (path, draft) = (self.path.join(manifest::FILE_NAME), self.path.join("manifest.draft"));
        let text = serde_json::to_string_pretty(manifest).map_err(io::Error::from);
        let text = text.map_err(failed(&path))? + "\n";
        if !path.exists() {
            lock(&self.store.state).spend(text.len(), self.store.limit)?;
        }
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, &path)).map_err(failed(&path))
    }

    pub fn discard(self) {
        _ = fs::remove_dir_all(self.path);
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> CaptureError + use<> {
    let path = path.to_owned();
    move |error| CaptureError::Write(path.clone(), error)
}
