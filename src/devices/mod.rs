//! The device, its limits and its target.

pub mod cpu;
pub mod installation;
pub mod target;
