//! Defines the builtins that a module calls.
//!
//! The library holds little more than each builtin's scalar form, with generic pointers. A call is
//! resolved to one of its functions, only the members that hold those are loaded, and the overloads
//! that it lacks are written here as adaptors.

mod adaptor;
mod archive;
mod mangling;
mod printf;
mod relaxed;
mod resolve;
mod shuffle;
mod support;
#[cfg(test)]
mod tests;
mod traits;
mod values;
mod work_item;

use ferrocl_abi::target::{Target, Variant};
use ferrocl_kernellib::{self as kernellib, Member};
use rustc_hash::FxHashSet;

use crate::Failure;
use crate::llvm::{Module, Val};
pub use relaxed::relax_math;
use resolve::{Definition, resolve};
pub use support::link_support;
pub use traits::describe;

/// Gives every builtin that `module` calls an internal definition. What is no builtin stays
/// undefined, and so do the primitives.
pub fn link(module: &Module, target: &Target) -> Result<(), Failure> {
    link_variant(module, target.variant)
}

fn link_variant(module: &Module, variant: Variant) -> Result<(), Failure> {
    rename_namesakes(module);
    printf::lower(module);
    work_item::fold_constant_dimensions(module);

    let mut seen = FxHashSet::default();
    let mut resolved = Vec::new();
    // The library's members call one another, so each round may bring new declarations.
    loop {
        let mut needed: Vec<&Member> = Vec::new();
        for declaration in module.globals().into_iter().filter(|global| global.is_declaration()) {
            let name = declaration.name();
            if !seen.insert(name.clone()) {
                continue;
            }
            let Some(definition) = resolve(&name) else { continue };
            if let Some(symbol) = definition.library_symbol() {
                archive::request(module, symbol);
                if !needed.iter().any(|member| member.name == symbol.member().name) {
                    needed.push(symbol.member());
                }
            }
            resolved.push((name, definition, declaration.global_type()));
        }
        if needed.is_empty() {
            break;
        }
        for member in needed {
            archive::link_requested(module, member, variant)?;
        }
    }

    for (name, definition, declared_type) in resolved {
        let Some(function) = module.function(&name) else { continue };
        let fits = match definition {
            Definition::Library(_) => function.global_type() == declared_type,
            Definition::Adapted(adaptor) => adaptor.define(module, function).is_some(),
            Definition::Shuffle => shuffle::define(module, function).is_some(),
        };
        if !fits {
            let name = mangling::parse(&name).map_or(&*name, |overload| overload.name);
            return Err(Failure(format!("the builtin `{name}` is declared with the wrong type")));
        }
        function.make_internal();
    }
    let from_library = |global: &Val| kernellib::find(&global.name()).is_some();
    definitions(module).filter(from_library).for_each(Val::make_internal);
    Ok(())
}

/// A program may define a function with a builtin's name and parameters. The program's calls go to
/// that one, and the library's must not.
fn rename_namesakes(module: &Module) {
    for global in definitions(module) {
        let name = global.name();
        if resolve(&name).is_some() {
            global.rename(&format!("{name}.own"));
        }
    }
}

fn definitions(module: &Module) -> impl Iterator<Item = Val> + use<> {
    module.globals().into_iter().filter(|global| !global.is_declaration())
}
