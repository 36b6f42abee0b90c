//! What makes the C interface safe to use: handles, pointers, the shim and the dispatch table.

pub mod codes;
pub mod dispatch;
pub mod error;
pub mod handle;
pub mod info;
pub mod pointers;
pub mod properties;
pub mod shim;
pub mod signatures;
pub mod trace;
