//! Chooses cheaper float functions for a translation unit whose options allow them.
//!
//! The choice is a renaming in the neutral IR, so every tier and every link sees the same one.

use ferrocl_abi::options::BuildOptions;
use ferrocl_kernellib as kernellib;

use super::mangling;
use crate::llvm::Module;

const OPTIONS: [&str; 2] = ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"];

pub fn relax_math(module: &Module, options: &BuildOptions) {
    if !OPTIONS.iter().any(|option| options.has(option)) {
        return;
    }
    for declaration in module.functions().into_iter().filter(|function| function.is_declaration()) {
        if let Some(relaxed) = relaxed_symbol(&declaration.name()) {
            declaration.rename(&relaxed);
        }
    }
}

fn relaxed_symbol(symbol: &str) -> Option<String> {
    let overload = mangling::parse(symbol)?;
    let prefix = mangling::prefix(&format!("__ferrocl_relaxed_{}", overload.name));
    let parameters = symbol.strip_prefix(&mangling::prefix(overload.name))?;
    let applies =
        overload.parameters.first()?.element == "f" && !kernellib::with_prefix(&prefix).is_empty();
    applies.then(|| prefix + parameters)
}
