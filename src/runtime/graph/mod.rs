//! The command graph: queues, events and what a command can end in.

mod batch;
pub mod error;
pub mod event;
#[cfg(all(test, feature = "model-check"))]
mod interleavings;
pub mod queue;
pub(crate) mod subgraph;
