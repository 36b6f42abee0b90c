//! What nearly every file of entry points uses.

pub use ferrocl_macros::entry_point;
pub use opencl_sys::*;

pub use super::error::{Error, Result};
pub(crate) use super::error::{bail, ensure, error};
pub use super::handle::{Borrowed, Handle, reference_count};
pub use super::info::Reply;
pub use super::pointers::{Address, In, Out};
pub use crate::devices::Device;
pub use crate::object::{Object, Ref};
pub use crate::runtime::{Context, Event, Memory, Queue, Sampler};
