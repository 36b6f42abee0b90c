//! The functions that LLVM's code generator may call on its own.

use ferrocl_abi::target::Target;
use ferrocl_kernellib as kernellib;
use inkwell::GlobalVisibility;
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::{Linkage, Module};

use super::units;
use crate::Failure;

const HALF_CONVERSIONS: [&str; 4] =
    ["__extendhfsf2", "__extendhfdf2", "__truncsfhf2", "__truncdfhf2"];

/// Adds the conversions of half to a finished native module, as hidden functions.
pub fn link_support(module: &Module, target: &Target) -> Result<(), Failure> {
    let symbols = HALF_CONVERSIONS.map(|name| kernellib::find(name).expect("the library has it"));
    for symbol in symbols {
        units::request(module, symbol);
    }
    units::link_requested(module, symbols[0].unit(), target.variant)?;
    for function in HALF_CONVERSIONS.iter().filter_map(|name| module.get_function(name)) {
        function.set_call_conventions(LLVMCallConv::LLVMCCallConv as u32);
        function.set_linkage(Linkage::External);
        function.as_global_value().set_visibility(GlobalVisibility::Hidden);
    }
    Ok(())
}
