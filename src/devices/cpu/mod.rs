//! The CPU that kernels run on.

pub mod allocation;
pub mod detect;
pub mod execution;
pub mod float_environment;
pub mod geometry;
pub mod guard;
mod library;
pub mod pool;
pub mod sampler;
mod scratch;
pub mod topology;
