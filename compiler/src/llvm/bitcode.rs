//! Reads, writes and links modules as bitcode. No function's body is read unless it is needed.

use std::ffi::c_void;
use std::mem::ManuallyDrop;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use rustc_hash::FxHashSet;

use super::exchange::Sink;
use super::extras::{ferrocl_finish_loading, ferrocl_materialize};
use super::*;

impl<'c> Module<'c> {
    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.as_mut_ptr())))
    }

    pub fn read(context: &'c Context, bitcode: &[u8]) -> Result<Self, String> {
        Self::read_reached(context, bitcode, Self::functions)
    }

    /// Reads the functions that `roots` reach, and leaves the others as declarations.
    pub fn read_reached(
        context: &'c Context,
        bitcode: &[u8],
        roots: impl FnOnce(&Self) -> Vec<Val>,
    ) -> Result<Self, String> {
        // SAFETY: on return the module is dropped, or has finished loading.
        let module = unsafe { Self::open(context, bitcode) }?;
        let (mut pending, mut seen, mut log) =
            (roots(&module), FxHashSet::default(), Sink::default());
        while let Some(global) = pending.pop() {
            if !seen.insert(global) {
                continue;
            }
            if global.is_function() {
                if !llvm!(ferrocl_materialize(global.0, &mut log)) {
                    return Err(log.into_text());
                }
                let operands = global.instructions().into_iter().flat_map(Val::operands);
                operands.for_each(|operand| operand.collect_globals(&mut pending));
            } else if let Some(initializer) = global.initializer() {
                initializer.collect_globals(&mut pending);
            }
        }
        let finished = llvm!(ferrocl_finish_loading(module.as_mut_ptr(), &mut log));
        if finished { Ok(module) } else { Err(log.into_text()) }
    }

    /// Moves all of `other`, which must be of the same context, into this module.
    pub fn link(&self, other: Self) -> Result<(), String> {
        assert_eq!(self.context().raw(), other.context().raw());
        // The linker destroys its source.
        let other = ManuallyDrop::new(other);
        let link = || llvm!(LLVMLinkModules2(self.as_mut_ptr(), other.as_mut_ptr()));
        catch_errors(self.context(), link)
    }

    /// Defines what this module declares and `library` has, with all that those definitions use.
    pub fn link_on_demand(&self, library: &[u8]) -> Result<(), String> {
        // SAFETY: the link below consumes the module.
        let source = unsafe { Self::open(self.context(), library) }?;
        let (from, to) = (source.as_mut_ptr(), self.as_mut_ptr());
        llvm!(LLVMSetTarget(from, LLVMGetTarget(to)));
        llvm!(LLVMSetDataLayout(from, LLVMGetDataLayoutStr(to)));
        for global in source.globals() {
            if !global.is_declaration() && global.linkage() == Linkage::LLVMExternalLinkage {
                // The linker takes a definition of this linkage only if it is asked for.
                global.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
            }
        }
        self.link(source)
    }

    /// Reads all but the functions' bodies.
    ///
    /// # Safety
    /// `bitcode` lives until the module has finished loading or is gone.
    unsafe fn open(context: &'c Context, bitcode: &[u8]) -> Result<Self, String> {
        let (start, name) = (bitcode.as_ptr().cast(), c"program".as_ptr());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0));
        let mut raw = std::ptr::null_mut();
        let open = || llvm!(LLVMGetBitcodeModuleInContext2(context.raw(), buffer, &mut raw));
        catch_errors(context, open)?;
        // SAFETY: LLVM just made the module, in `context`.
        unsafe { Self::from_raw(context, raw) }.ok_or_else(|| "it holds no module".into())
    }
}

/// Runs a call that returns nonzero on failure. Without a handler, LLVM would exit on an error.
fn catch_errors(context: &Context, call: impl FnOnce() -> i32) -> Result<(), String> {
    extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
        if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
            // SAFETY: `catch_errors` passes its string, and does not touch it meanwhile.
            let errors = unsafe { &mut *errors.cast::<String>() };
            *errors += &take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
    let (raw, mut errors) = (context.raw(), String::new());
    let former = llvm!(LLVMContextGetDiagnosticHandler(raw));
    let former_data = llvm!(LLVMContextGetDiagnosticContext(raw));
    llvm!(LLVMContextSetDiagnosticHandler(raw, Some(record), (&raw mut errors).cast()));
    let failed = call();
    llvm!(LLVMContextSetDiagnosticHandler(raw, former, former_data));
    if failed == 0 { Ok(()) } else { Err(errors) }
}
