//! Buffers, images and pipes. Each is a range of host memory that never moves.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use ferrocl_abi::pipe;

use super::callbacks::Destructors;
use super::context::Context;
use super::image::Image;
use crate::devices::cpu::allocation::{Allocation, OutOfMemory};
use crate::devices::cpu::pool::Runner;
use crate::object::{Object, Ref};
use crate::runtime::zeroing::{self, Staleness};
use crate::sync::{Lock, rank};
use crate::tools::check::Shadow;
use crate::tools::is_checking;

/// What one side may do with a memory object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// It may read the object.
    pub read: bool,
    /// It may write the object.
    pub write: bool,
}

/// How the application asked for a memory object.
#[derive(Clone, Debug)]
pub struct Usage {
    /// What kernels may do.
    pub kernel: Access,
    /// What reads, writes and maps may do.
    pub host: Access,
    /// The application may ask for its address and give that to kernels.
    pub has_device_address: bool,
    /// Its flags, as the API reports them.
    pub flags: u64,
    /// Its list of properties, as the application gave it.
    pub properties: Vec<u64>,
}

/// Memory that the application lends to a memory object.
pub struct HostMemory {
    address: usize,
    size: usize,
}

impl HostMemory {
    /// Wraps the application's memory.
    ///
    /// # Safety
    ///
    /// The `size` bytes at `address` stay valid for as long as the result exists.
    pub unsafe fn new(address: usize, size: usize) -> Self {
        Self { address, size }
    }
}

/// What a pipe was made to hold.
#[derive(Clone, Copy, Debug)]
pub struct PipeShape {
    /// The size of a packet.
    pub packet_bytes: u32,
    /// The most packets at once.
    pub capacity: u32,
}

/// Where the bytes of a memory object are.
pub enum Storage {
    /// In an allocation of the driver's.
    Owned(Allocation),
    /// In the application's memory.
    Host(HostMemory),
    /// Part of another object, from this offset.
    View(Ref<Memory>, usize),
    /// In a pipe's allocation, which starts with its header.
    Pipe(Allocation, PipeShape),
}

/// A buffer, an image or a pipe.
pub struct Memory {
    /// What to call when it is deleted. First, so that they run while a parent and the context still exist.
    pub destructors: Destructors,
    /// Where its bytes are.
    pub storage: Storage,
    /// The context that it belongs to.
    pub context: Ref<Context>,
    /// How the application asked for it.
    pub usage: Usage,
    /// The address of the first byte. Nothing uses the bytes before [`Memory::zero_if_new`].
    pub address: usize,
    /// Its size in bytes.
    pub size: usize,
    /// Its format and layout, or none for a buffer.
    pub image: Option<Image>,
    /// Present under `ferrocl check`.
    pub(crate) shadow: Option<Arc<Shadow>>,
    staleness: Staleness,
    maps: Lock<Maps, rank::Leaf>,
}

/// The maps of an object that are open.
#[derive(Default)]
struct Maps {
    by_address: HashMap<usize, usize>,
    total: usize,
}

impl Storage {
    /// Returns the address of the first byte.
    pub fn address(&self) -> usize {
        match self {
            Self::Owned(allocation) | Self::Pipe(allocation, _) => allocation.address(),
            Self::Host(memory) => memory.address,
            Self::View(parent, offset) => parent.address + offset,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Owned(allocation) | Self::Pipe(allocation, _) => allocation.size(),
            Self::Host(memory) => memory.size,
            Self::View(parent, offset) => parent.size.saturating_sub(*offset),
        }
    }
}

impl Memory {
    /// Makes an object of `size` bytes from the start of `storage`.
    pub fn new(
        context: Ref<Context>,
        usage: Usage,
        storage: Storage,
        size: usize,
        image: Option<Image>,
    ) -> Ref<Self> {
        assert!(size <= storage.size(), "a memory object lies inside its storage");
        // Commands on a view do not look at its parent.
        if let Storage::View(parent, _) = &storage {
            parent.zero_if_new(None);
        }
        let is_stale = matches!(&storage, Storage::Owned(it) if it.stale_pieces() > 0);
        let span = storage.address()..storage.address() + size;
        let shadow = match &storage {
            Storage::View(parent, _) => parent.shadow.clone(),
            Storage::Pipe(..) => None,
            own => is_checking()
                .then(|| Shadow::new(span, image.is_some(), matches!(own, Storage::Owned(_)))),
        };
        Object::new(Self {
            destructors: Destructors::default(),
            address: storage.address(),
            storage,
            context,
            usage,
            size,
            image,
            shadow,
            staleness: Staleness::new(is_stale),
            maps: Lock::default(),
        })
    }

    /// Makes an empty pipe.
    pub fn new_pipe(
        context: Ref<Context>,
        usage: Usage,
        shape: PipeShape,
    ) -> Result<Ref<Self>, OutOfMemory> {
        let asked = shape.packet_bytes as usize * shape.capacity as usize;
        let header = pipe::Header::new(shape.packet_bytes, shape.capacity)
            .filter(|_| asked <= context.max_allocation_bytes())
            .ok_or(OutOfMemory(asked))?;
        let size = header.total_bytes();
        let allocation = Allocation::zeroed(size, align_of::<pipe::Header>())?;
        let start = std::ptr::with_exposed_provenance_mut::<pipe::Header>(allocation.address());
        // SAFETY: the allocation has the room and the alignment, and nobody else has its address.
        unsafe { start.write(header) };
        Ok(Self::new(context, usage, Storage::Pipe(allocation, shape), size, None))
    }

    /// Returns the shape of a pipe, or none for any other object.
    pub fn pipe(&self) -> Option<PipeShape> {
        if let Storage::Pipe(_, shape) = self.storage { Some(shape) } else { None }
    }

    /// Makes a new object read as zero. Comes before any use of its bytes, and costs one load after
    /// the first. `runner` is that of the command, inside one.
    #[inline]
    pub fn zero_if_new(&self, runner: Option<&Runner>) {
        self.staleness.resolve(|| {
            if let Storage::Owned(allocation) = &self.storage {
                // SAFETY: every use of the bytes waits for `resolve`.
                unsafe { zeroing::zero(allocation, &self.context, runner) };
            }
        });
    }

    /// Stands in for [`Self::zero_if_new`] where every byte is about to be written.
    #[inline]
    pub fn skip_zeroing(&self) {
        self.staleness.resolve(|| {});
    }

    /// Returns the object that this one is a view of, and its offset there.
    pub fn parent(&self) -> Option<(&Ref<Self>, usize)> {
        match &self.storage {
            Storage::View(parent, offset) => Some((parent, *offset)),
            _ => None,
        }
    }

    /// Returns true for a buffer that is part of another.
    pub fn is_sub_buffer(&self) -> bool {
        self.image.is_none() && self.parent().is_some()
    }

    /// Returns true if the bytes are the application's own.
    pub fn uses_host_memory(&self) -> bool {
        let mut lineage = std::iter::successors(Some(self), |it| Some(it.parent()?.0));
        lineage.any(|memory| matches!(memory.storage, Storage::Host(_)))
    }

    /// Records that the application has mapped `address` once more.
    pub fn map(&self, address: usize) {
        let mut maps = self.maps.lock();
        *maps.by_address.entry(address).or_default() += 1;
        maps.total += 1;
    }

    /// Closes one map of `address`. Returns false if it has none.
    pub fn unmap(&self, address: usize) -> bool {
        let maps = &mut *self.maps.lock();
        let Entry::Occupied(mut count) = maps.by_address.entry(address) else { return false };
        *count.get_mut() -= 1;
        if *count.get() == 0 {
            count.remove();
        }
        maps.total -= 1;
        true
    }

    /// Returns the number of open maps.
    pub fn map_count(&self) -> usize {
        self.maps.lock().total
    }
}
