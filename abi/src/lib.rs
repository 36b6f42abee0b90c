//! What the driver and the compiler share. This crate knows neither of them.

pub mod binary;
pub mod check;
pub mod cpus;
pub mod frame;
pub mod options;
pub mod protocol;
pub mod signature;
pub mod specialization;
pub mod target;
