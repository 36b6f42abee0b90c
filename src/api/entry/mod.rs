//! The C entry points, a file for each chapter of the specification: check, convert, call.

pub mod absent;
pub mod buffer;
pub mod buffer_commands;
pub mod build;
pub mod context;
pub mod device;
pub mod device_info;
pub mod enqueue;
pub mod event;
pub mod image;
pub mod image_commands;
pub mod kernel;
pub mod kernel_info;
pub mod launch;
pub mod memory;
pub mod memory_flags;
pub mod native_kernel;
pub mod platform;
pub mod prelude;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod svm;
pub mod usm;
pub mod versions;
