//! The compiler's own passes on LLVM IR. `pipeline/source.rs` runs them between LLVM's.

pub mod aliasing;
pub mod checked;
pub mod entry;
pub mod inline;
pub mod overflow;
pub mod primitives;
pub mod settle;
pub mod undefined;
pub mod unreachable;
pub mod unroll;
