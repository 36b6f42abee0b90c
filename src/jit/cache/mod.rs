//! The compiler's results on disk, shared by every process of one user.
//!
//! Files are named by a hash, checksummed, and put in place by renaming. Whatever goes wrong with
//! one counts as a miss, so the cache can only ever cost time.

mod claim;
mod eviction;
mod trust;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use blake3::Hash;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::eviction::Stats;
use crate::config::CONFIG;

const ENTRY: &str = "entry";
const OBJECT: &str = "so";
const SOURCE: &str = "cl";
const UNFINISHED: &str = ".unfinished-";

/// A file's time of last change stands for its last use, to within this.
const USE_RESOLUTION: Duration = Duration::from_secs(60);

/// Why there is no cache.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    /// The user has turned it off.
    #[error("the cache is off, since FERROCL_CACHE_MIB is 0")]
    Off,
    /// The environment names no folder.
    #[error("none of FERROCL_CACHE_DIR, XDG_CACHE_HOME and HOME names a folder for the cache")]
    Nowhere,
    /// The folder cannot be created or read.
    #[error("cannot use {} as the cache: {cause}", .folder.display())]
    Unusable {
        /// The folder that was named.
        folder: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Code from this folder could not be trusted.
    #[error("cannot use {} as the cache: another user can write to it", .0.display())]
    Shared(PathBuf),
}

/// One cache folder.
pub struct Cache {
    folder: PathBuf,
    capacity: u64,
    /// Whether the loader may map files straight from the folder.
    mappable: bool,
    claims: Mutex<claim::Claims>,
}

impl Cache {
    /// Opens the cache that the environment names, and creates its folder if need be.
    pub fn open() -> Result<Self, CacheError> {
        let folder = CONFIG.jit.cache_folder.as_ref();
        match CONFIG.jit.cache_bytes {
            0 => Err(CacheError::Off),
            capacity => Self::at(folder.ok_or(CacheError::Nowhere)?, capacity),
        }
    }

    /// Opens a cache of at most `capacity` bytes in `folder`.
    pub fn at(folder: &Path, capacity: u64) -> Result<Self, CacheError> {
        let resolve = || {
            create_folder(folder)?;
            let folder = folder.canonicalize()?;
            Ok((folder.metadata()?, folder))
        };
        let (metadata, folder) =
            resolve().map_err(|cause| CacheError::Unusable { folder: folder.into(), cause })?;
        if !trust::is_private(&metadata) {
            return Err(CacheError::Shared(folder));
        }
        Ok(Self {
            mappable: trust::is_mappable(&folder),
            folder,
            capacity,
            claims: Mutex::default(),
        })
    }

    /// The folder, as a canonical path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Reads an entry, if it is there and intact.
    pub fn get<T: DeserializeOwned>(&self, key: &Hash) -> Option<T> {
        decode_entry(key, &self.read(&self.path(key, ENTRY))?)
    }

    /// Writes an entry, if the folder allows.
    pub fn put(&self, key: &Hash, value: &impl Serialize) {
        if let Ok(body) = postcard::to_stdvec(value) {
            _ = self.write(&self.path(key, ENTRY), &encode_entry(key, &body));
        }
    }

    /// Reads a shared object. Those are stored as they are, named by their own hash, for the loader to open.
    pub fn get_object(&self, hash: &Hash) -> Option<Vec<u8>> {
        self.read(&self.path(hash, OBJECT)).filter(|object| blake3::hash(object) == *hash)
    }

    /// Stores a shared object, and returns its hash if the cache now holds it.
    pub fn put_object(&self, object: &[u8]) -> Option<Hash> {
        let hash = blake3::hash(object);
        let stored = self.get_object(&hash).is_some()
            || self.write(&self.path(&hash, OBJECT), object).is_ok();
        stored.then_some(hash)
    }

    /// Stores a source file for a debugger to show, and returns its path.
    pub fn put_source(&self, text: &[u8]) -> Option<PathBuf> {
        let path = self.path(&blake3::hash(text), SOURCE);
        (self.read(&path).is_some_and(|stored| stored == text) || self.write(&path, text).is_ok())
            .then_some(path)
    }

    /// Where the loader may open an object that was just stored or checked.
    pub fn mappable_path(&self, hash: &Hash) -> Option<PathBuf> {
        self.mappable.then(|| self.path(hash, OBJECT))
    }

    fn path(&self, hash: &Hash, extension: &str) -> PathBuf {
        self.folder.join(format!("{hash}.{extension}"))
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let mut file = private_file().read(true).open(path).ok()?;
        let metadata = file.metadata().ok()?;
        if !metadata.is_file() || !trust::is_private(&metadata) || metadata.len() > self.capacity {
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > USE_RESOLUTION) {
            _ = file.set_modified(SystemTime::now());
        }
        Some(bytes)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() as u64 > self.capacity.min(file_size_limit()) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let create = || tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&self.folder);
        // People delete cache folders under running programs.
        let mut file = create().or_else(|_| create_folder(&self.folder).and_then(|()| create()))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        self.account_for(bytes.len() as u64)
    }

    fn open_shared_file(&self, name: &str) -> io::Result<File> {
        private_file().append(true).create(true).open(self.folder.join(name))
    }
}

/// Puts a checksum before `body`. It depends on the key, so an entry is valid under one name only.
pub fn encode_entry(key: &Hash, body: &[u8]) -> Vec<u8> {
    [blake3::keyed_hash(key.as_bytes(), body).as_bytes(), body].concat()
}

/// Returns an entry's value, or none if the entry is damaged or belongs to another key.
pub fn decode_entry<T: DeserializeOwned>(key: &Hash, bytes: &[u8]) -> Option<T> {
    let (checksum, body) = bytes.split_first_chunk()?;
    let intact = blake3::keyed_hash(key.as_bytes(), body) == *checksum;
    intact.then(|| postcard::from_bytes(body).ok())?
}

fn create_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

/// Writing past this limit would kill the application with `SIGXFSZ`.
fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

#[cfg(test)]
mod tests;
