//! The CPU that kernels run on.

pub mod detect;
