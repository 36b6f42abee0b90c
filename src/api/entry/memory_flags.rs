//! The flags and properties that memory objects are created with.

use super::prelude::*;
use crate::runtime::objects::memory::{Access, Usage};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub fn check(flags: cl_mem_flags) -> Result<()> {
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a memory flag");
    let exclusive = [
        KERNEL_ACCESS,
        HOST_ACCESS,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    ];
    for given in exclusive.map(|set| flags & set) {
        ensure!(
            given.count_ones() < 2,
            CL_INVALID_VALUE,
            "the flags {given:#x} exclude each other"
        );
    }
    Ok(())
}

pub fn check_host_pointer(flags: cl_mem_flags, host_ptr: Address) -> Result<()> {
    ensure!(
        host_ptr.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0),
        CL_INVALID_HOST_PTR,
        "host_ptr is {host_ptr:?} with the flags {flags:#x}: it goes with CL_MEM_USE_HOST_PTR or \
         CL_MEM_COPY_HOST_PTR, and they with it"
    );
    Ok(())
}

pub fn usage(flags: cl_mem_flags) -> Result<Usage> {
    check(flags)?;
    let lacks = |bits: cl_mem_flags| flags & bits == 0;
    Ok(Usage {
        kernel: Access { read: lacks(CL_MEM_WRITE_ONLY), write: lacks(CL_MEM_READ_ONLY) },
        host: Access {
            read: lacks(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS),
            write: lacks(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS),
        },
        has_device_address: false,
        flags: if flags == 0 { CL_MEM_READ_WRITE } else { flags },
        properties: Vec::new(),
    })
}

/// The usage of a sub-buffer or an image that is made from `parent`: the same, or narrower.
pub fn inherited_usage(flags: cl_mem_flags, parent: &Usage) -> Result<Usage> {
    check(flags)?;
    ensure!(
        flags & PLACEMENT == 0,
        CL_INVALID_VALUE,
        "an object made from another cannot have the flags {:#x}",
        flags & PLACEMENT
    );
    let own_or_inherited = |set| set & if flags & set == 0 { parent.flags } else { flags };
    let usage = usage([KERNEL_ACCESS, HOST_ACCESS, PLACEMENT].map(own_or_inherited).iter().sum())?;
    let is_within =
        |inner: Access, outer: Access| inner.read <= outer.read && inner.write <= outer.write;
    ensure!(
        is_within(usage.kernel, parent.kernel) && is_within(usage.host, parent.host),
        CL_INVALID_VALUE,
        "the flags {flags:#x} allow more than the parent's, {:#x}",
        parent.flags
    );
    Ok(Usage { has_device_address: parent.has_device_address, ..usage })
}

pub fn check_host_read(memory: &Memory) -> Result<()> {
    let Usage { host, flags, .. } = memory.usage;
    ensure!(host.read, CL_INVALID_OPERATION, "the flags {flags:#x} forbid the host to read");
    Ok(())
}

pub fn check_host_write(memory: &Memory) -> Result<()> {
    let Usage { host, flags, .. } = memory.usage;
    ensure!(host.write, CL_INVALID_OPERATION, "the flags {flags:#x} forbid the host to write");
    Ok(())
}

pub fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    let is_valid =
        flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} is not a valid set of map flags");
    Ok(())
}

pub fn check_map(memory: &Memory, flags: cl_map_flags) -> Result<()> {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        check_host_read(memory)?;
    }
    if flags & !CL_MAP_READ != 0 {
        check_host_write(memory)?;
    }
    Ok(())
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a migration flag");
    Ok(())
}
