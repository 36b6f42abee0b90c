//! Buffers and images. Each is a range of host memory that never moves.

use std::sync::Mutex;

use super::callbacks::Destructors;
use super::context::Context;
use super::image::Image;
use crate::devices::cpu::allocation::Allocation;
use crate::object::{Object, Ref};
use crate::sync::lock;

/// What one side may do with a memory object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub read: bool,
    pub write: bool,
}

/// How the application asked for a memory object.
#[derive(Clone, Debug)]
pub struct Usage {
    pub kernel: Access,
    pub host: Access,
    /// The application may ask for its address and give that to kernels.
    pub has_device_address: bool,
    /// As the API reports them.
    pub flags: u64,
    pub properties: Vec<u64>,
}

/// Memory that the application lends to a memory object.
pub struct HostMemory {
    address: usize,
    size: usize,
}

impl HostMemory {
    /// # Safety
    ///
    /// The `size` bytes at `address` stay valid for as long as the result exists.
    pub unsafe fn new(address: usize, size: usize) -> Self {
        Self { address, size }
    }
}

/// Where the bytes of a memory object are.
pub enum Storage {
    /// In an allocation of the driver's.
    Owned(Allocation),
    /// In the application's memory.
    Host(HostMemory),
    /// Part of another object, from this offset.
    View(Ref<Memory>, usize),
}

pub struct Memory {
    /// First, so that they run while a parent and the context still exist.
    pub destructors: Destructors,
    pub storage: Storage,
    pub context: Ref<Context>,
    pub usage: Usage,
    /// Of the first byte.
    pub address: usize,
    pub size: usize,
    /// None for a buffer.
    pub image: Option<Image>,
    /// The addresses that the application has mapped, once for each time.
    mapped: Mutex<Vec<usize>>,
}

impl Storage {
    pub fn address(&self) -> usize {
        match self {
            Self::Owned(allocation) => allocation.address(),
            Self::Host(memory) => memory.address,
            Self::View(parent, offset) => parent.address + offset,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Owned(allocation) => allocation.size(),
            Self::Host(memory) => memory.size,
            Self::View(parent, offset) => parent.size.saturating_sub(*offset),
        }
    }
}

impl Memory {
    pub fn new(
        context: Ref<Context>,
        usage: Usage,
        storage: Storage,
        size: usize,
        image: Option<Image>,
    ) -> Ref<Self> {
        assert!(size <= storage.size(), "a memory object lies inside its storage");
        Object::new(Self {
            destructors: Destructors::default(),
            address: storage.address(),
            storage,
            context,
            usage,
            size,
            image,
            mapped: Mutex::default(),
        })
    }

    pub fn parent(&self) -> Option<(&Ref<Self>, usize)> {
        match &self.storage {
            Storage::View(parent, offset) => Some((parent, *offset)),
            _ => None,
        }
    }

    pub fn is_sub_buffer(&self) -> bool {
        self.image.is_none() && self.parent().is_some()
    }

    /// Whether the bytes are the application's own.
    pub fn uses_host_memory(&self) -> bool {
        match &self.storage {
            Storage::Owned(_) => false,
            Storage::Host(_) => true,
            Storage::View(parent, _) => parent.uses_host_memory(),
        }
    }

    pub fn map(&self, address: usize) {
        lock(&self.mapped).push(address);
    }

    /// Returns false if `address` is not mapped.
    pub fn unmap(&self, address: usize) -> bool {
        let mut mapped = lock(&self.mapped);
        let index = mapped.iter().rposition(|&known| known == address);
        index.map(|index| mapped.swap_remove(index)).is_some()
    }

    pub fn map_count(&self) -> usize {
        lock(&self.mapped).len()
    }
}
