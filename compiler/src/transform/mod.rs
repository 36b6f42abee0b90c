//! Passes from IR to IR.

pub mod arguments;
pub mod check;
pub mod cleanup;
pub mod fission;
pub mod indices;
pub mod private;
pub mod spaces;
pub mod ssa;
pub mod streaming;
pub mod workgroup;
