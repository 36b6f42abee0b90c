//! The C entry points, a file for each chapter of the specification: check, convert, call.

mod dispatch;
mod enqueue;
mod error;
mod handle;
mod info;
mod pending;
pub(crate) mod pointers;
mod prelude;
mod properties;
mod sampler;
pub(crate) mod shim;
