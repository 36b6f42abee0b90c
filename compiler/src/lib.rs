//! The compiler of ferrocl. `ARCHITECTURE.md` describes the way of a kernel through it.

mod analysis;
pub mod back;
mod debug;
pub mod front;
mod ir;
mod llvm;
pub mod pipeline;
mod plan;
pub mod serve;
mod shim;
mod transform;

/// Why a request failed, worded for the build log.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);
