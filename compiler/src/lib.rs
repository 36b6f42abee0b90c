//! The compiler of ferrocl. `ARCHITECTURE.md` describes the way of a kernel through it.

pub mod builtins;
mod check;
mod debug;
pub mod frontend;
mod generate;
mod ir;
mod lanes;
mod lift;
pub mod lld;
mod llvm;
mod memory;
mod normalize;
mod quick;
pub mod serve;
mod shim;
mod vectorize;
mod workgroup;

/// Why a request failed, worded for the build log.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);
