//! Reads, writes and links neutral IR.

use std::ffi::{CStr, c_void};

use inkwell::context::Context;
use inkwell::llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use inkwell::llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::{LLVMDiagnosticHandler, LLVMDiagnosticSeverity};
use inkwell::module::Module;
use rustc_hash::FxHashSet;

use crate::Failure;
use crate::llvm::checked::{self, Value};
use crate::shim::{self, Sink};

pub fn write(module: &Module) -> Vec<u8> {
    // SAFETY: the buffer is freed after it is copied.
    unsafe {
        let buffer = LLVMWriteBitcodeToMemoryBuffer(module.as_mut_ptr());
        let (start, size) = (LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
        let bytes = std::slice::from_raw_parts(start.cast(), size).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// The kernel `name` of an executable, with only what it reaches. No other body is even read.
pub fn load_kernel<'c>(context: &'c Context, ir: &[u8], name: &str) -> Result<Module<'c>, Failure> {
    let module = load(context, ir, |module| {
        let kernel = module.get_function(name).filter(|&function| checked::is_kernel(function));
        let missing = || Failure(format!("error: the program has no kernel '{name}'\n"));
        Ok(vec![Value::of(kernel.ok_or_else(missing)?)])
    })?;
    remove_unused(&module, name);
    Ok(module)
}

pub fn link<'c, 'a>(
    context: &'c Context,
    units: impl Iterator<Item = &'a [u8]>,
) -> Result<Module<'c>, Failure> {
    let mut linked: Option<Module> = None;
    for ir in units {
        let unit = load(context, ir, |module| Ok(module.get_functions().map(Value::of).collect()))?;
        let Some(linked) = &linked else {
            linked = Some(unit);
            continue;
        };
        let unit = std::mem::ManuallyDrop::new(unit);
        // SAFETY: both are of one context, and LLVM takes over `unit`.
        catch_errors(context, || unsafe {
            LLVMLinkModules2(linked.as_mut_ptr(), unit.as_mut_ptr())
        })
        .map_err(|errors| Failure(format!("error: {}\n", as_in_source(&errors))))?;
    }
    linked.ok_or_else(|| Failure("error: there is nothing to link\n".into()))
}

fn as_in_source(link_error: &str) -> String {
    match link_error.split('\'').nth(1) {
        Some(symbol) if link_error.contains("multiply defined") => {
            format!("'{}' is defined in more than one unit", super::unit::source_name(symbol))
        }
        _ => link_error.to_owned(),
    }
}

/// Reads the functions that `roots` reach, and leaves the others as declarations.
fn load<'c>(
    context: &'c Context,
    ir: &[u8],
    roots: impl FnOnce(&Module<'c>) -> Result<Vec<Value<'c>>, Failure>,
) -> Result<Module<'c>, Failure> {
    let damaged = |reason| Failure(format!("error: the program's IR is damaged: {reason}\n"));
    let mut raw = std::ptr::null_mut();
    // SAFETY: the module takes over the buffer, and is dropped or done with `ir` on return.
    catch_errors(context, || unsafe {
        let (data, name) = (ir.as_ptr().cast(), c"program".as_ptr());
        let buffer = LLVMCreateMemoryBufferWithMemoryRange(data, ir.len(), name, 0);
        LLVMGetBitcodeModuleInContext2(context.raw(), buffer, &mut raw)
    })
    .map_err(damaged)?;
    // SAFETY: LLVM reported success, so `raw` is a module that nothing else owns.
    let module = unsafe { Module::new(raw) };

    let mut log = Sink::default();
    let mut pending = roots(&module)?;
    let mut seen = FxHashSet::default();
    while let Some(global) = pending.pop() {
        if !seen.insert(global) {
            continue;
        }
        if let Some(initializer) = global.initializer() {
            initializer.collect_globals(&mut pending);
        } else if let Some(function) = global.as_function() {
            // SAFETY: the value is a function of the lazily loaded module.
            if !unsafe { shim::ferrocl_materialize(global.raw(), &mut log) } {
                return Err(damaged(log.into_text()));
            }
            let operands = checked::instructions(function).flat_map(Value::operands);
            operands.for_each(|operand| operand.collect_globals(&mut pending));
        }
    }
    // SAFETY: the module is live.
    let finished = unsafe { shim::ferrocl_finish_loading(raw, &mut log) };
    if finished { Ok(module) } else { Err(damaged(log.into_text())) }
}

fn remove_unused(module: &Module, kernel: &str) {
    let kernel = module.get_function(kernel);
    // A variable may be the last user of another.
    let mut removed = true;
    while std::mem::take(&mut removed) {
        for variable in module.get_globals().collect::<Vec<_>>().into_iter().rev() {
            if Value::of(variable).is_unused_global() {
                // SAFETY: nothing refers to it.
                unsafe { variable.delete() };
                removed = true;
            }
        }
    }
    for function in module.get_functions().collect::<Vec<_>>() {
        if Some(function) != kernel && Value::of(function).is_unused_global() {
            // SAFETY: nothing refers to it.
            unsafe { function.delete() };
        }
    }
}

/// Runs a call that gives true on failure. Without a handler, LLVM would exit on an error.
fn catch_errors(context: &Context, call: impl FnOnce() -> i32) -> Result<(), String> {
    extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
        // SAFETY: `errors` is the string below, and the message is freed after it is copied.
        unsafe {
            if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
                let message = LLVMGetDiagInfoDescription(diagnostic);
                (*errors.cast::<String>()).push_str(&CStr::from_ptr(message).to_string_lossy());
                LLVMDisposeMessage(message);
            }
        }
    }
    let (raw, mut errors) = (context.raw(), String::new());
    // SAFETY: the former handler is back before `errors` moves.
    let failed = unsafe {
        let former: LLVMDiagnosticHandler = LLVMContextGetDiagnosticHandler(raw);
        let former_data = LLVMContextGetDiagnosticContext(raw);
        LLVMContextSetDiagnosticHandler(raw, Some(record), (&raw mut errors).cast());
        let failed = call();
        LLVMContextSetDiagnosticHandler(raw, former, former_data);
        failed
    };
    if failed == 0 { Ok(()) } else { Err(errors) }
}
