//! The OpenCL API, as the application calls it.

mod entry;
mod ffi;
