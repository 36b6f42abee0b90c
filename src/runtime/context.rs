//! Contexts.

use std::io::Write;
use std::sync::LazyLock;

use super::callbacks::Destructors;
use super::shared_memory::SharedMemory;
use crate::devices::Device;
use crate::object::Ref;

pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    /// As the application gave them.
    pub properties: Vec<isize>,
    pub on_error: Option<ErrorCallback>,
    pub shared_memory: SharedMemory,
    pub destructors: Destructors,
}

impl Context {
    pub fn has_device(&self, device: &Ref<Device>) -> bool {
        self.devices.contains(device)
    }
}

/// Tells of an error: to the context's callback, and to standard error under `FERROCL_LOG=error`.
pub fn report_error(context: Option<&Context>, sentence: &str) {
    static LOGS: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("FERROCL_LOG").is_some_and(|level| !level.is_empty() && level != "off")
    });
    if *LOGS {
        _ = std::io::stderr().write_all(format!("ferrocl: {sentence}\n").as_bytes());
    }
    if let Some(callback) = context.and_then(|context| context.on_error.as_ref()) {
        callback(sentence);
    }
}
