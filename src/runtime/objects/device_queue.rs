//! Device-side queues. One holds no commands: it only bounds how many of them wait at once.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use crate::devices::{Device, limits};
use crate::object::{Object, Ref};
use crate::runtime::Queue;
use crate::sync::{Lock, rank};

/// What a device-side queue has beyond a host's.
pub struct OnDevice {
    /// Its size.
    pub bytes: u32,
    /// Whether it was made as the default queue.
    pub is_made_default: bool,
    used: AtomicU32,
}

/// A part of a queue's size, which is free again once this is dropped.
pub struct Room {
    queue: Ref<Queue>,
    bytes: u32,
}

impl OnDevice {
    /// Describes an empty queue.
    pub fn new(bytes: u32, is_made_default: bool) -> Self {
        Self { bytes, is_made_default, used: AtomicU32::new(0) }
    }
}

impl Room {
    /// Returns none if the queue is too full, or is the host's.
    pub fn take(queue: &Ref<Queue>, bytes: u32) -> Option<Self> {
        let on_device = queue.on_device.as_ref()?;
        let grown = |used: u32| used.checked_add(bytes).filter(|&sum| sum <= on_device.bytes);
        on_device.used.fetch_update(Relaxed, Relaxed, grown).ok()?;
        Some(Self { queue: Arc::clone(queue), bytes })
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.queue.on_device.iter().for_each(|it| _ = it.used.fetch_sub(self.bytes, Relaxed));
    }
}

/// The device-side queues of a context, which does not keep them alive.
#[derive(Default)]
pub struct DeviceQueues(Lock<Vec<Entry>, rank::Leaf>);

struct Entry {
    queue: Weak<Object<Queue>>,
    /// The address of its device.
    device: usize,
    is_default: bool,
}

/// The queues that the kernels of one device can use.
pub struct Available {
    /// All of them.
    pub queues: Vec<Ref<Queue>>,
    /// What `get_default_queue` gives.
    pub default: Option<Ref<Queue>>,
}

impl DeviceQueues {
    /// Lists a new queue and returns it, or in place of a second default queue the first. Returns
    /// none if the device has too many.
    pub fn add(&self, queue: &Ref<Queue>) -> Option<Ref<Queue>> {
        let device = Arc::as_ptr(&queue.device).addr();
        let is_default = queue.on_device.as_ref()?.is_made_default;
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.queue.strong_count() > 0);
        let of_device = || entries.iter().filter(|entry| entry.device == device);
        let first = of_device().filter(|it| is_default && it.is_default);
        if let Some(first) = first.filter_map(|entry| entry.queue.upgrade()).next() {
            return Some(first);
        }
        let others = of_device().filter(|entry| !entry.is_default).count();
        (is_default || others < limits::DEVICE_QUEUES as usize).then(|| {
            entries.push(Entry { queue: Arc::downgrade(queue), device, is_default });
            Arc::clone(queue)
        })
    }

    /// Makes a listed queue the default one of its device.
    pub fn set_default(&self, queue: &Ref<Queue>) {
        let device = Arc::as_ptr(&queue.device).addr();
        for entry in self.0.lock().iter_mut().filter(|entry| entry.device == device) {
            entry.is_default = entry.queue.as_ptr() == Arc::as_ptr(queue);
        }
    }

    /// Returns the queues of a device as they are now.
    pub fn of(&self, device: &Ref<Device>) -> Available {
        let entries = self.0.lock();
        let of_device = || entries.iter().filter(|it| it.device == Arc::as_ptr(device).addr());
        Available {
            queues: of_device().filter_map(|entry| entry.queue.upgrade()).collect(),
            default: of_device().filter(|it| it.is_default).find_map(|it| it.queue.upgrade()),
        }
    }
}
