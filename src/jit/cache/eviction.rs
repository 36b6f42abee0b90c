//! Keeps the cache within its capacity, without listing the folder for every write.
//!
//! Each write adds a byte to a tally file for each block that it takes. Once the tally shows that
//! an eighth of the capacity was written, the writer makes room for the next eighth.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use super::{Cache, ENTRY, OBJECT, SOURCE, UNFINISHED, fs};

const BLOCK_BYTES: u64 = 4096;

/// How full the cache is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stats {
    /// The number of its files.
    pub files: u64,
    /// Their size, with each file rounded up to whole blocks.
    pub bytes: u64,
    /// The size that they are kept under.
    pub capacity: u64,
}

struct Stored {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

impl Cache {
    /// Counts the files.
    pub fn stats(&self) -> io::Result<Stats> {
        let stored = self.list()?;
        let bytes = stored.iter().map(|file| file.bytes).sum();
        Ok(Stats { files: stored.len() as u64, bytes, capacity: self.capacity })
    }

    /// Removes the cache's own files, and no others.
    pub fn clear(&self) -> io::Result<()> {
        self.shrink_to(0)
    }

    pub(super) fn account_for(&self, bytes: u64) -> io::Result<()> {
        let mut tally = self.open_shared_file("tally")?;
        tally.write_all(&vec![b'.'; bytes.div_ceil(BLOCK_BYTES) as usize])?;
        let headroom = self.capacity / 8;
        if tally.metadata()?.len().saturating_mul(BLOCK_BYTES) > headroom {
            tally.set_len(0)?;
            self.shrink_to(self.capacity - headroom)?;
        }
        Ok(())
    }

    fn shrink_to(&self, most: u64) -> io::Result<()> {
        let mut stored = self.list()?;
        stored.sort_unstable_by_key(|file| std::cmp::Reverse(file.used));
        let mut total = 0;
        for file in stored {
            total += file.bytes;
            if total > most
                && let Err(error) = fs::remove_file(file.path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        Ok(())
    }

    fn list(&self) -> io::Result<Vec<Stored>> {
        let describe = |file: fs::DirEntry| {
            file.file_name().to_str().filter(|name| is_ours(name))?;
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            let bytes = metadata.len().max(1).next_multiple_of(BLOCK_BYTES);
            Some(Stored { path: file.path(), bytes, used: metadata.modified().ok()? })
        };
        Ok(fs::read_dir(&self.folder)?.flatten().filter_map(describe).collect())
    }
}

fn is_ours(name: &str) -> bool {
    name.starts_with(UNFINISHED)
        || name.split_once('.').is_some_and(|(hash, extension)| {
            [ENTRY, OBJECT, SOURCE].contains(&extension) && blake3::Hash::from_hex(hash).is_ok()
        })
}
