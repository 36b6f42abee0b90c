//! Which files and folders code may be taken from.

use std::ffi::CString;
use std::fs::Metadata;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const WRITABLE_BY_OTHERS: u32 = libc::S_IWGRP | libc::S_IWOTH;

fn user() -> libc::uid_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::geteuid() }
}

pub fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == user() && metadata.mode() & WRITABLE_BY_OTHERS == 0
}

/// Whether a path into this canonical folder still means the file that was checked, when the
/// loader opens it and for as long as it is mapped.
pub fn is_mappable(folder: &Path) -> bool {
    let guarded = |metadata: Metadata| {
        let closed = metadata.mode() & WRITABLE_BY_OTHERS == 0;
        [0, user()].contains(&metadata.uid()) && (closed || metadata.mode() & libc::S_ISVTX != 0)
    };
    folder.ancestors().skip(1).all(|above| above.metadata().is_ok_and(guarded)) && is_local(folder)
}

/// On a network file system, a mapped file vanishes when another machine evicts it.
fn is_local(folder: &Path) -> bool {
    const ZFS_SUPER_MAGIC: libc::c_long = 0x2fc1_2fc1;
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    let mut status = MaybeUninit::uninit();
    // SAFETY: the path ends in a zero, and `status` is read only if the call filled it.
    let kind = unsafe {
        if libc::statfs(path.as_ptr(), status.as_mut_ptr()) != 0 {
            return false;
        }
        status.assume_init().f_type
    };
    matches!(
        kind,
        libc::EXT4_SUPER_MAGIC
            | libc::XFS_SUPER_MAGIC
            | libc::BTRFS_SUPER_MAGIC
            | libc::F2FS_SUPER_MAGIC
            | libc::TMPFS_MAGIC
            | libc::OVERLAYFS_SUPER_MAGIC
            | ZFS_SUPER_MAGIC
    )
}
