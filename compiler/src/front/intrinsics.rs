//! Which of LLVM's intrinsics neutral IR may hold. Source reaches them through `__builtin_*`, and
//! SPIR-V imports them by name.

use crate::llvm::Module;

/// What the back end takes on every CPU.
const SUPPORTED: &str = "abs annotation assume bitreverse bswap canonicalize copysign ctlz ctpop \
    cttz dbg debugtrap expect experimental.noalias fabs fmuladd fptosi.sat fptoui.sat fshl fshr \
    invariant is.fpclass lifetime maximumnum maxnum memcpy memmove memset minimumnum minnum \
    ptr.annotation ptrmask sadd scmp smax smin smul.with sqrt ssub trap uadd ucmp umax umin \
    umul.with usub var.annotation vector.reduce.add vector.reduce.and vector.reduce.mul \
    vector.reduce.or vector.reduce.smax vector.reduce.smin vector.reduce.umax vector.reduce.umin \
    vector.reduce.xor";

pub fn is_supported(symbol: &str) -> bool {
    SUPPORTED.split(' ').any(|family| is_of_family(symbol, family))
}

/// Returns true if `symbol` is the intrinsic `llvm.FAMILY`, for any types.
pub fn is_of_family(symbol: &str, family: &str) -> bool {
    let rest = symbol.strip_prefix("llvm.").and_then(|name| name.strip_prefix(family));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Drops prefetches, and answers the intrinsics that ask what the optimizer knows. Left alone,
/// those would give another answer on each tier.
pub fn settle_queries(module: &Module) {
    for intrinsic in module.functions().into_iter().filter(|function| function.is_intrinsic()) {
        let symbol = intrinsic.name();
        for call in intrinsic.call_sites() {
            let ty = call.ty();
            if is_of_family(&symbol, "prefetch") {
                call.erase();
            } else if is_of_family(&symbol, "is.constant") {
                call.replace(ty.zero());
            } else if is_of_family(&symbol, "objectsize") {
                // The second operand asks for a lower bound.
                call.replace(if call.operand(1).is_null() { ty.ones() } else { ty.zero() });
            }
        }
    }
}
