//! Contexts, queues, events, memory and programs, with no C handles and no error codes.

pub mod command;
pub mod command_buffer;
pub mod graph;
pub mod launch;
pub mod objects;
pub mod printf;
pub mod transfer;
mod zeroing;

pub use command::{Command, Work};
pub use graph::error::Failure;
pub use graph::event::Event;
pub use graph::queue::Queue;
pub use objects::context::Context;
pub use objects::kernel::Kernel;
pub use objects::memory::Memory;
pub use objects::program::Program;
pub use objects::sampler::Sampler;
