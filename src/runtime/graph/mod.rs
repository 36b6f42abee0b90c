//! The command graph: queues, events and what a command can end in.

mod batch;
pub mod error;
pub mod event;
pub mod queue;
