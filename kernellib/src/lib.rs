//! The builtin library as LLVM bitcode, for each CPU variant.
