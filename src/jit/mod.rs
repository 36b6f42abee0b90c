//! The machine code of programs: the compiler process, the cache and the tiers.

pub(crate) mod ahead_of_time;
pub mod cache;
pub(crate) mod compiler;
pub(crate) mod tiers;
pub mod toolchain;
