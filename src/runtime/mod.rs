//! Contexts, queues, events, memory and programs, with no C handles and no error codes.

mod ahead_of_time;
mod batch;
pub mod cache;
pub mod callbacks;
mod compiler;
pub mod context;
pub mod error;
pub mod event;
pub mod image;
pub mod inspect;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod printf;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod shared_memory;
mod tiers;
pub mod toolchain;
pub mod transfer;
mod tuning;

pub use context::Context;
pub use error::Failure;
pub use event::Event;
pub use kernel::Kernel;
pub use memory::Memory;
pub use program::Program;
pub use queue::{Command, Queue};
pub use sampler::Sampler;
