//! Chooses cheaper float functions for a translation unit whose options allow them.
//!
//! The choice is a call in the neutral IR, so every tier and every link sees the same one.

use ferrocl_abi::options::BuildOptions;
use ferrocl_kernellib as kernellib;

use super::mangling;
use crate::llvm::{Builder, Module, Opcode, Val};

const OPTIONS: [&str; 2] = ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"];

pub fn relax_math(module: &Module, options: &BuildOptions) {
    if !OPTIONS.iter().any(|option| options.has(option)) {
        return;
    }
    let is_exact = options.has("-cl-fp32-correctly-rounded-divide-sqrt");
    for function in module.functions() {
        let name = function.name();
        let may_change = function.is_declaration() && !(is_exact && name.starts_with("_Z4sqrt"));
        if let Some(relaxed) = relaxed_symbol(&name).filter(|_| may_change) {
            function.rename(&relaxed);
        }
        for inst in function.instructions().into_iter().filter(|_| !is_exact) {
            relax_division(module, inst);
        }
    }
}

/// A constant divisor is left, since a power of two becomes a multiplication.
fn relax_division(module: &Module, inst: Val) {
    let ty = inst.ty();
    if !inst.is(Opcode::LLVMFDiv)
        || ty.scalar().scalar_bits() != Some(32)
        || inst.operand(1).is_constant()
    {
        return;
    }
    let parameters = ty.lanes().map_or("ff".into(), |lanes| format!("Dv{lanes}_fS_"));
    let (b, name) =
        (Builder::new(module), mangling::prefix("__ferrocl_relaxed_divide") + &parameters);
    let declare = || b.add_function(&name, b.function_type(ty, &[ty, ty]));
    b.insert_before(inst);
    inst.location().into_iter().for_each(|line| b.locate(line));
    inst.replace(b.call(ty, module.function(&name).unwrap_or_else(declare), &inst.operands()));
}

fn relaxed_symbol(symbol: &str) -> Option<String> {
    let overload = mangling::parse(symbol)?;
    let prefix = mangling::prefix(&format!("__ferrocl_relaxed_{}", overload.name));
    let parameters = symbol.strip_prefix(&mangling::prefix(overload.name))?;
    let applies =
        overload.parameters.first()?.element == "f" && !kernellib::with_prefix(&prefix).is_empty();
    applies.then(|| prefix + parameters)
}
