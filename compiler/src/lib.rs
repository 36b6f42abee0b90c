//! The compiler of ferrocl. `ARCHITECTURE.md` describes the way of a kernel through it.

pub mod builtins;
pub mod frontend;
pub mod lld;
pub mod serve;
mod shim;

/// Why a request failed, worded for the build log.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);
