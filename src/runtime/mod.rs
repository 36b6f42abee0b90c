//! Contexts, queues, events, memory and programs, with no C handles and no error codes.

pub mod callbacks;
pub mod context;
pub mod error;
pub mod event;
pub mod image;
pub mod memory;
pub mod queue;
pub mod sampler;
pub mod shared_memory;
pub mod transfer;

pub use context::Context;
pub use error::Failure;
pub use event::Event;
pub use memory::Memory;
pub use queue::{Command, Queue};
pub use sampler::Sampler;
