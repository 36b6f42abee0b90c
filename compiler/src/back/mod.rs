//! From a work-group function to a shared object.

pub(crate) mod cranelift;
pub mod lld;
pub(crate) mod llvm;
