//! What nearly every file of entry points uses.

pub use ferrocl_macros::entry_point;
pub use opencl_sys::*;

pub use super::context::check_context;
pub use crate::api::ffi::error::{Error, Result};
pub(crate) use crate::api::ffi::error::{bail, ensure, error};
pub use crate::api::ffi::handle::{Borrowed, Handle, reference_count};
pub use crate::api::ffi::info::Reply;
pub use crate::api::ffi::pointers::{Address, In, InSlice, Out, OutSlice};
pub use crate::api::ffi::properties::Properties;
pub use crate::devices::Device;
pub use crate::object::{Object, Ref};
pub use crate::runtime::{Context, Event, Memory, Queue, Sampler};
