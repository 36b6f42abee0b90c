//! Defines the builtins that a module calls.
//!
//! The library holds little more than each builtin's scalar form, with generic pointers. A call is
//! resolved to one of its functions, only the units that hold those are loaded, and the overloads
//! that it lacks are written here as adaptors.

mod adaptor;
mod mangling;
mod printf;
mod relaxed;
mod resolve;
mod shuffle;
mod support;
#[cfg(test)]
mod tests;
mod traits;
mod units;
mod values;
mod work_item;

use ferrocl_abi::target::{Target, Variant};
use ferrocl_kernellib::{self as kernellib, Unit};
use inkwell::builder::BuilderError;
use inkwell::module::{Linkage, Module};
use inkwell::values::GlobalValue;
use rustc_hash::FxHashSet;

use crate::Failure;
pub use relaxed::relax_math;
use resolve::{Definition, resolve};
pub use support::link_support;
pub use traits::{Traits, describe};
use values::name_of;

/// Gives every builtin that `module` calls an internal definition. What is no builtin stays
/// undefined, and so do the primitives.
pub fn link(module: &Module, target: &Target) -> Result<(), Failure> {
    link_variant(module, target.variant)
}

fn link_variant(module: &Module, variant: Variant) -> Result<(), Failure> {
    rename_namesakes(module);
    printf::lower(module).map_err(failure)?;
    work_item::fold_constant_dimensions(module).map_err(failure)?;

    let mut seen = FxHashSet::default();
    let mut resolved = Vec::new();
    // The library's units call one another, so each round may bring new declarations.
    loop {
        let mut needed: Vec<&Unit> = Vec::new();
        let undefined: Vec<_> = symbols(module).filter(|symbol| symbol.is_declaration()).collect();
        for declaration in undefined {
            let name = name_of(declaration);
            if !seen.insert(name.clone()) {
                continue;
            }
            let Some(definition) = resolve(&name) else { continue };
            if let Some(symbol) = definition.library_symbol() {
                units::request(module, symbol);
                if !needed.iter().any(|unit| unit.name == symbol.unit().name) {
                    needed.push(symbol.unit());
                }
            }
            let declared_type = module.get_function(&name).map(|function| function.get_type());
            resolved.push((name, definition, declared_type));
        }
        if needed.is_empty() {
            break;
        }
        for unit in needed {
            units::link_requested(module, unit, variant)?;
        }
    }

    for (name, definition, declared_type) in resolved {
        let Some(function) = module.get_function(&name) else { continue };
        let fits = match definition {
            Definition::Library(_) => Some(function.get_type()) == declared_type,
            Definition::Adapted(adaptor) => adaptor.define(module, function).map_err(failure)?,
            Definition::Shuffle => shuffle::define(module, function).map_err(failure)?,
        };
        if !fits {
            let name = mangling::parse(&name).map_or(&*name, |overload| overload.name);
            return Err(Failure(format!("the builtin `{name}` is declared with the wrong type")));
        }
        function.set_linkage(Linkage::Internal);
    }
    for symbol in symbols(module).filter(is_defined_under_library_name) {
        symbol.set_linkage(Linkage::Internal);
    }
    Ok(())
}

/// A program may define a function with a builtin's name and parameters. The program's calls go to
/// that one, and the library's must not.
fn rename_namesakes(module: &Module) {
    for symbol in symbols(module).filter(|symbol| !symbol.is_declaration()) {
        let name = name_of(symbol);
        if resolve(&name).is_some() {
            symbol.set_name(&format!("{name}.own"));
        }
    }
}

fn is_defined_under_library_name(symbol: &GlobalValue) -> bool {
    !symbol.is_declaration() && kernellib::find(&name_of(*symbol)).is_some()
}

fn symbols<'ctx>(module: &Module<'ctx>) -> impl Iterator<Item = GlobalValue<'ctx>> {
    module.get_functions().map(|function| function.as_global_value()).chain(module.get_globals())
}

fn failure(error: BuilderError) -> Failure {
    Failure(format!("internal error while defining builtins: {error}"))
}
