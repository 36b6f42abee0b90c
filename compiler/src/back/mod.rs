//! From a work-group function to a shared object.

pub(crate) mod cranelift;
pub mod lld;
pub(crate) mod llvm;

/// Machine code.
pub(crate) struct Object {
    pub bytes: Vec<u8>,
    /// An upper bound on the stack that it needs, in bytes.
    pub stack: u64,
}
