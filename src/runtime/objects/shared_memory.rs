//! A context's shared virtual memory and unified shared memory, which are both just host memory.

use std::collections::BTreeMap;

use super::context::Context;
use crate::devices::Device;
use crate::devices::cpu::allocation::{Allocation, OutOfMemory};
use crate::object::Ref;
use crate::runtime::zeroing::allocate_zeroed;
use crate::sync::{Lock, rank};

/// How an allocation was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// By `clSVMAlloc`.
    Svm,
    /// By `clHostMemAllocINTEL`.
    Host,
    /// By `clDeviceMemAllocINTEL`.
    Device,
    /// By `clSharedMemAllocINTEL`.
    Shared,
}

/// What queries can ask of an allocation.
#[derive(Clone)]
pub struct Description {
    /// Its size in bytes.
    pub size: usize,
    /// The call that made it.
    pub placement: Placement,
    /// The device that it was made for, if one was named.
    pub device: Option<Ref<Device>>,
    /// Its flags, as the application gave them.
    pub flags: u64,
}

/// The shared allocations of a context.
#[derive(Default)]
pub struct SharedMemory {
    by_address: Lock<BTreeMap<usize, (Description, Allocation)>, rank::Leaf>,
}

impl Context {
    /// Makes a shared allocation that is filled with zeros, and returns its address.
    pub fn allocate_shared(
        &self,
        description: Description,
        alignment: usize,
    ) -> Result<usize, OutOfMemory> {
        let allocation = allocate_zeroed(self, description.size, alignment)?;
        let address = allocation.address();
        self.shared_memory.by_address.lock().insert(address, (description, allocation));
        Ok(address)
    }
}

impl SharedMemory {
    /// Frees an allocation. Returns false if no allocation starts at `address`.
    pub fn free(&self, address: usize) -> bool {
        let removed = self.by_address.lock().remove(&address);
        removed.is_some()
    }

    /// Returns the allocation that holds `address`, with its start.
    pub fn find(&self, address: usize) -> Option<(usize, Description)> {
        let by_address = self.by_address.lock();
        let (&start, (description, _)) = by_address.range(..=address).next_back()?;
        (address - start < description.size).then(|| (start, description.clone()))
    }
}
