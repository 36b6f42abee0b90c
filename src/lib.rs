//! The ferrocl OpenCL driver. `ARCHITECTURE.md` is the map.

mod api;
pub mod devices;
mod environment;
pub mod object;
pub mod process;
pub mod runtime;
pub mod sync;

pub use runtime::cache::Cache;
pub use runtime::toolchain::{BuildFailure, Toolchain};
