//! Which of LLVM's intrinsics neutral IR may hold. Source reaches them through `__builtin_*`.

use inkwell::module::Module;
use inkwell::types::AnyTypeEnum;

use crate::llvm::checked::{self, Value};

/// What the back end takes on every CPU.
const SUPPORTED: &str = "abs assume bitreverse bswap copysign ctlz ctpop cttz dbg expect \
    experimental.noalias fabs fmuladd fptosi.sat fptoui.sat fshl fshr invariant lifetime maxnum \
    memcpy memmove memset minnum sadd smax smin smul.with sqrt ssub trap uadd umax umin umul.with \
    usub";

/// Those that have the name and the meaning of a builtin function.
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
    for intrinsic in module.get_functions().filter(|function| function.get_intrinsic_id() != 0) {
        let symbol = checked::name_of(intrinsic);
        let Some(name) = LIKE_BUILTINS.split(' ').find(|name| is_of_family(&symbol, name)) else {
            continue;
        };
        let context = module.get_context();
        let code = match intrinsic.get_first_param().map(|first| Value::of(first).value_type()) {
            Some(AnyTypeEnum::FloatType(float)) if float == context.f32_type() => "f",
            Some(AnyTypeEnum::FloatType(float)) if float == context.f64_type() => "d",
            _ => continue,
        };
        let parameters = code.repeat(intrinsic.count_params() as usize);
        let mangled = format!("_Z{}{name}{parameters}", name.len());
        let builtin = module
            .get_function(&mangled)
            .unwrap_or_else(|| module.add_function(&mangled, intrinsic.get_type(), None));
        Value::of(intrinsic).replace_uses_with(Value::of(builtin));
    }
}
