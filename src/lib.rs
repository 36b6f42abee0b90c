//! The ferrocl OpenCL driver. `ARCHITECTURE.md` is the map.

mod api;
mod config;
pub mod devices;
pub mod jit;
pub mod object;
pub mod process;
pub mod runtime;
pub mod sync;
pub mod tools;

pub use jit::cache::Cache;
pub use jit::toolchain::{BuildFailure, Toolchain};
