//! The C++ shim's calls of Clang and lld. `shim/` has the other side.

use std::ffi::{CString, c_char, c_void};

use crate::Failure;
pub use crate::llvm::exchange::{Bytes, Sink};
use crate::llvm::{RawContext, RawModule};

/// A command line as C wants it.
pub struct Arguments {
    pub pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl Arguments {
    pub fn new(arguments: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Result<Self, Failure> {
        let strings: Result<Vec<_>, _> = arguments.into_iter().map(CString::new).collect();
        let strings = strings.map_err(|_| Failure("error: an option holds a NUL byte\n".into()))?;
        Ok(Self { pointers: strings.iter().map(|text| text.as_ptr()).collect(), _strings: strings })
    }
}

/// What a run of Clang starts from. `name` and `source` have a NUL after their ends.
#[repr(C)]
pub struct Input<'a> {
    pub arguments: *const *const c_char,
    pub argument_count: usize,
    pub name: *const c_char,
    pub source: Bytes<'a>,
    pub files: *mut c_void,
}

#[expect(improper_ctypes, reason = "C++ only hands a `Sink` back")]
unsafe extern "C" {
    pub fn ferrocl_clang_compile(
        context: RawContext,
        input: &Input,
        preamble: *const c_void,
        log: &mut Sink,
        reads_clock: &mut bool,
    ) -> RawModule;
    pub fn ferrocl_clang_preamble_size(source: Bytes) -> usize;
    pub fn ferrocl_clang_precompile(input: &Input) -> *mut c_void;
    pub fn ferrocl_clang_drop_preamble(preamble: *mut c_void);
    pub fn ferrocl_lld_link(
        arguments: *const *const c_char,
        argument_count: usize,
        log: &mut Sink,
        can_run_again: &mut bool,
    ) -> bool;
}
