//! Copies functions from the library's members into a module.

use ferrocl_abi::target::Variant;
use ferrocl_kernellib::{Member, Symbol};

use crate::Failure;
use crate::llvm::{Builder, Module};

/// Declares `symbol`, so that the next link of its member defines it. The linker corrects the type.
pub fn request(module: &Module, symbol: &Symbol) {
    if module.variable(symbol.name).is_none() {
        let b = Builder::new(module);
        module.declare(symbol.name, b.function_type(b.void(), &[]));
    }
}

/// Defines what `module` declares and `member` has, with all that this uses from the same member.
pub fn link_requested(module: &Module, member: &Member, variant: Variant) -> Result<(), Failure> {
    let bitcode = member.bitcode(variant).ok_or_else(|| {
        let variant = variant.name();
        Failure(format!("this compiler was built without the {variant} variant of the builtins"))
    })?;
    module
        .link_on_demand(bitcode)
        .map_err(|error| Failure(format!("cannot link the builtins of {}: {error}", member.name)))
}
