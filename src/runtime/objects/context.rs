//! Contexts.

use super::callbacks::{Destructors, call_application};
use super::device_queue::DeviceQueues;
use super::shared_memory::SharedMemory;
use crate::config::{CONFIG, LogLevel};
use crate::devices::Device;
use crate::devices::cpu::execution::ZeroedMemory;
use crate::object::{Object, Ref, WeakList};
use crate::process::announce;
use crate::runtime::graph::queue::Queue;
use crate::sync::{Lock, rank};

/// Hears the sentence of each error.
pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

/// A context.
pub struct Context {
    /// Its devices, each once.
    pub devices: Vec<Ref<Device>>,
    /// Its list of properties, as the application gave it.
    pub properties: Vec<isize>,
    /// The memory that its kernels find filled with zeros.
    pub zeroed: ZeroedMemory,
    /// The application's callback for errors.
    pub on_error: Option<ErrorCallback>,
    /// Its SVM and USM allocations.
    pub shared_memory: SharedMemory,
    /// The queues that its kernels enqueue on.
    pub device_queues: DeviceQueues,
    /// What to call when it is deleted.
    pub destructors: Destructors,
    /// Held while a command takes its place on several queues.
    pub(crate) spanning: Lock<(), rank::Spanning>,
    queues: Lock<WeakList<Queue>, rank::Leaf>,
}

impl Context {
    /// Makes a context with no queues and no memory.
    pub fn new(
        devices: Vec<Ref<Device>>,
        properties: Vec<isize>,
        zeroed: ZeroedMemory,
        on_error: Option<ErrorCallback>,
    ) -> Ref<Self> {
        Object::new(Self {
            devices,
            properties,
            zeroed,
            on_error,
            shared_memory: SharedMemory::default(),
            device_queues: DeviceQueues::default(),
            destructors: Destructors::default(),
            spanning: Lock::default(),
            queues: Lock::default(),
        })
    }

    pub(crate) fn add_queue(&self, queue: &Ref<Queue>) {
        self.queues.lock().push(queue, |earlier| earlier.strong_count() > 0);
    }

    /// Returns its queues, and those that the application released while they had commands.
    pub fn queues(&self) -> Vec<Ref<Queue>> {
        self.queues.lock().live()
    }

    /// Returns the size of the largest allocation that some device allows.
    pub fn max_allocation_bytes(&self) -> usize {
        self.devices.iter().map(|device| device.max_allocation_bytes()).max().unwrap_or(0) as usize
    }

    /// Returns true if it was made with this very device.
    pub fn has_device(&self, device: &Ref<Device>) -> bool {
        self.devices.contains(device)
    }
}

/// Reports an error to the context's callback, and to standard error under `FERROCL_LOG=error`.
pub fn report_error(context: Option<&Context>, sentence: &str) {
    if *CONFIG.log >= LogLevel::Error {
        announce(sentence);
    }
    if let Some(callback) = context.and_then(|context| context.on_error.as_ref()) {
        call_application(|| callback(sentence));
    }
}
