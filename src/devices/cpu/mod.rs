//! The CPU that kernels run on.

pub mod allocation;
pub mod detect;
pub mod pool;
pub mod topology;
