//! The device, its limits and its target.

pub mod cpu;
mod device;
pub mod features;
pub mod image_format;
pub mod installation;
pub mod limits;
pub mod target;

pub use device::{Device, Partition};
