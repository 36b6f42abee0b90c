//! A context's shared virtual memory and unified shared memory, which are both just host memory.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::devices::Device;
use crate::devices::cpu::allocation::{Allocation, OutOfMemory};
use crate::object::Ref;
use crate::sync::lock;

/// How an allocation was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Svm,
    Host,
    Device,
    Shared,
}

#[derive(Clone)]
pub struct Description {
    pub size: usize,
    pub placement: Placement,
    pub device: Option<Ref<Device>>,
    /// As the application gave them.
    pub flags: u64,
}

#[derive(Default)]
pub struct SharedMemory {
    by_address: Mutex<BTreeMap<usize, (Description, Allocation)>>,
}

impl SharedMemory {
    pub fn allocate(
        &self,
        description: Description,
        alignment: usize,
    ) -> Result<usize, OutOfMemory> {
        let allocation = Allocation::new(description.size, alignment)?;
        let address = allocation.address();
        lock(&self.by_address).insert(address, (description, allocation));
        Ok(address)
    }

    /// Returns false if no allocation starts at `address`.
    pub fn free(&self, address: usize) -> bool {
        let removed = lock(&self.by_address).remove(&address);
        removed.is_some()
    }

    /// The allocation that holds `address`, with its start.
    pub fn find(&self, address: usize) -> Option<(usize, Description)> {
        let by_address = lock(&self.by_address);
        let (&start, (description, _)) = by_address.range(..=address).next_back()?;
        (address - start < description.size).then(|| (start, description.clone()))
    }
}
