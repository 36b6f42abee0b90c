//! The ferrocl OpenCL driver. `ARCHITECTURE.md` is the map.

mod api;
pub mod devices;
mod environment;
pub mod jit;
pub mod object;
pub mod process;
pub mod runtime;
pub mod sync;
pub mod tools;

pub use jit::cache::Cache;
pub use jit::toolchain::{BuildFailure, Toolchain};
