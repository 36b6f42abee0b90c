//! Copies functions from the library's units into a module.

use std::mem::ManuallyDrop;
use std::ptr;

use ferrocl_abi::target::Variant;
use ferrocl_kernellib::{Symbol, Unit};
use inkwell::llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use inkwell::llvm_sys::core::{LLVMCreateMemoryBufferWithMemoryRange, LLVMSetDataLayout};
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::module::{Linkage, Module};

use super::symbols;
use crate::Failure;

/// Declares `symbol`, so that the next link of its unit defines it. The linker corrects the type.
pub fn request(module: &Module, symbol: &Symbol) {
    if module.get_function(symbol.name).is_none() && module.get_global(symbol.name).is_none() {
        module.add_function(
            symbol.name,
            module.get_context().void_type().fn_type(&[], false),
            None,
        );
    }
}

/// Defines what `module` declares and `unit` has, with all that this uses from the same unit.
/// No other function's body is even read.
pub fn link_requested(module: &Module, unit: &Unit, variant: Variant) -> Result<(), Failure> {
    let source = load_lazily(module, unit, variant)?;
    source.set_triple(&module.get_triple());
    // SAFETY: both modules are alive, and the string is copied.
    unsafe { LLVMSetDataLayout(source.as_mut_ptr(), module.get_data_layout().as_str().as_ptr()) };
    for symbol in symbols(&source) {
        if !symbol.is_declaration() && symbol.get_linkage() == Linkage::External {
            // The linker takes these only on demand.
            symbol.set_linkage(Linkage::LinkOnceODR);
        }
    }
    let source = ManuallyDrop::new(source);
    // inkwell's `link_in_module` would leave the context with a dangling diagnostic handler.
    // SAFETY: both modules are of one context. The linker destroys `source`, which is not dropped.
    match unsafe { LLVMLinkModules2(module.as_mut_ptr(), source.as_mut_ptr()) } {
        0 => Ok(()),
        _ => Err(Failure(format!("cannot link the builtins of {}", unit.name))),
    }
}

fn load_lazily<'ctx>(
    beside: &Module<'ctx>,
    unit: &Unit,
    variant: Variant,
) -> Result<Module<'ctx>, Failure> {
    let bitcode = unit.bitcode(variant).ok_or_else(|| {
        let variant = variant.name();
        Failure(format!("this compiler was built without the {variant} variant of the builtins"))
    })?;
    let mut module = ptr::null_mut();
    // SAFETY: the bitcode is static, so it outlives the module, which takes over the buffer.
    let failed = unsafe {
        let (start, name) = (bitcode.as_ptr().cast(), c"kernellib".as_ptr());
        let buffer = LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0);
        LLVMGetBitcodeModuleInContext2(beside.get_context().raw(), buffer, &mut module)
    };
    if failed != 0 {
        return Err(Failure(format!("cannot read the builtins of {}", unit.name)));
    }
    // SAFETY: the module was just made, and has no other owner.
    Ok(unsafe { Module::new(module) })
}
