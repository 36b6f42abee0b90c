//! Contexts.

use std::sync::{Arc, Mutex, Weak};

use super::callbacks::{Destructors, call_application};
use super::shared_memory::SharedMemory;
use crate::config::{CONFIG, LogLevel};
use crate::devices::Device;
use crate::object::{Object, Ref};
use crate::process::announce;
use crate::runtime::graph::queue::Queue;
use crate::sync::lock;

pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    /// As the application gave them.
    pub properties: Vec<isize>,
    pub on_error: Option<ErrorCallback>,
    pub shared_memory: SharedMemory,
    pub destructors: Destructors,
    queues: Mutex<Vec<Weak<Object<Queue>>>>,
}

impl Context {
    pub fn new(
        devices: Vec<Ref<Device>>,
        properties: Vec<isize>,
        on_error: Option<ErrorCallback>,
    ) -> Ref<Self> {
        Object::new(Self {
            devices,
            properties,
            on_error,
            shared_memory: SharedMemory::default(),
            destructors: Destructors::default(),
            queues: Mutex::default(),
        })
    }

    pub(crate) fn add_queue(&self, queue: &Ref<Queue>) {
        let mut queues = lock(&self.queues);
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }

    /// Those that the application released too, while they have commands.
    pub fn queues(&self) -> Vec<Ref<Queue>> {
        lock(&self.queues).iter().filter_map(Weak::upgrade).collect()
    }

    /// The largest allocation that some device allows.
    pub fn max_allocation_bytes(&self) -> usize {
        self.devices.iter().map(|device| device.max_allocation_bytes()).max().unwrap_or(0) as usize
    }

    pub fn has_device(&self, device: &Ref<Device>) -> bool {
        self.devices.contains(device)
    }
}

/// Tells of an error: to the context's callback, and to standard error under `FERROCL_LOG=error`.
pub fn report_error(context: Option<&Context>, sentence: &str) {
    if *CONFIG.log >= LogLevel::Error {
        announce(sentence);
    }
    if let Some(callback) = context.and_then(|context| context.on_error.as_ref()) {
        call_application(|| callback(sentence));
    }
}
