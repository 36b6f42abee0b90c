//! The objects that the application holds, apart from those of the command graph.

pub mod callbacks;
pub mod context;
pub mod device_queue;
pub mod image;
pub mod kernel;
pub mod memory;
pub mod program;
pub mod sampler;
pub mod semaphore;
pub mod shared_memory;
