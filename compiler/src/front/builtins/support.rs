//! The functions that LLVM's code generator may call on its own.

use ferrocl_abi::target::Target;
use ferrocl_kernellib as kernellib;

use super::archive;
use crate::Failure;
use crate::llvm::{Convention, Linkage, Module};

const HALF_CONVERSIONS: [&str; 4] =
    ["__extendhfsf2", "__extendhfdf2", "__truncsfhf2", "__truncdfhf2"];

/// Adds the conversions of half to a finished native module, as hidden functions.
pub fn link_support(module: &Module, target: &Target) -> Result<(), Failure> {
    let symbols = HALF_CONVERSIONS.map(|name| kernellib::find(name).expect("the library has it"));
    for symbol in symbols {
        archive::request(module, symbol);
    }
    archive::link_requested(module, symbols[0].member(), target.variant)?;
    for function in HALF_CONVERSIONS.iter().filter_map(|name| module.function(name)) {
        function.set_convention(Convention::C);
        function.set_linkage(Linkage::LLVMExternalLinkage);
        function.make_hidden();
    }
    Ok(())
}
