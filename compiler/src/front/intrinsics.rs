//! Which of LLVM's intrinsics neutral IR may hold. Source reaches them through `__builtin_*`.

use crate::llvm::{Module, TypeKind};

/// What the back end takes on every CPU.
const SUPPORTED: &str = "abs assume bitreverse bswap copysign ctlz ctpop cttz dbg expect \
    experimental.noalias fabs fmuladd fptosi.sat fptoui.sat fshl fshr invariant lifetime maxnum \
    memcpy memmove memset minnum sadd smax smin smul.with sqrt ssub trap uadd umax umin umul.with \
    usub";

/// The intrinsics that have the name and the meaning of a builtin function.
const LIKE_BUILTINS: &str = "acos asin atan atan2 ceil cos cosh exp exp10 exp2 floor fma log \
    log10 log2 pow rint round sin sinh tan tanh trunc";

pub fn is_supported(symbol: &str) -> bool {
    SUPPORTED.split(' ').any(|family| is_of_family(symbol, family))
}

fn is_of_family(symbol: &str, family: &str) -> bool {
    let rest = symbol.strip_prefix("llvm.").and_then(|name| name.strip_prefix(family));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Makes `__builtin_sinf` and its kin call `sin` and its kin.
pub fn replace_with_builtins(module: &Module) {
    for intrinsic in module.functions().into_iter().filter(|function| function.is_intrinsic()) {
        let (symbol, parameters) = (intrinsic.name(), intrinsic.parameters());
        let Some(name) = LIKE_BUILTINS.split(' ').find(|name| is_of_family(&symbol, name)) else {
            continue;
        };
        let code = match parameters.first().map(|first| first.ty().kind()) {
            Some(TypeKind::LLVMFloatTypeKind) => "f",
            Some(TypeKind::LLVMDoubleTypeKind) => "d",
            _ => continue,
        };
        let mangled = format!("_Z{}{name}{}", name.len(), code.repeat(parameters.len()));
        intrinsic.replace_uses(module.declare(&mangled, intrinsic.global_type()));
    }
}
