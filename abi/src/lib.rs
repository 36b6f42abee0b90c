//! What the driver and the compiler share. This crate knows neither of them.

pub mod binary;
pub mod check;
pub mod cpus;
pub mod enqueue;
pub mod frame;
pub mod greeting;
pub mod options;
pub mod pipe;
pub mod protocol;
pub mod signature;
pub mod specialization;
pub mod spirv;
pub mod target;

/// The major and minor version of the LLVM that the compiler is built on.
pub const LLVM_VERSION: (u32, u32) = (22, 1);
