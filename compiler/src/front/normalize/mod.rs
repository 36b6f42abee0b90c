//! Brings a kernel's neutral IR into the form that `lift` reads: one function with nearly all
//! inlined, in SSA form, reducible, and with every choice that changes a result settled.

mod aliasing;
mod checked;
mod entry;
mod inline;
mod overflow;
pub mod primitives;
mod settle;
pub mod unreachable;
mod unroll;

use ferrocl_abi::protocol::{GenerateRequest, Tier};

use crate::front::builtins;
use crate::llvm::machine::run_passes;
use crate::llvm::{self, Module, Val};
use crate::{Failure, debug};

const CLEAN: &str = "early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>";
/// Nothing here widens or replaces induction variables, which would hide their strides.
const LOOPS: &str = "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,\
    loop-rotate,licm),simplifycfg,instcombine<no-verify-fixpoint>";
const UNROLL: &str = "loop(loop-deletion,loop-unroll-full)";
const FINISH: &str = "sroa,gvn<no-pre;no-load-pre>,sccp,instcombine<no-verify-fixpoint>,dse,\
    loop-mssa(licm),adce,simplifycfg<hoist-common-insts>";
const STRUCTURE: &str = "lower-switch,fix-irreducible";

pub struct Normalized {
    /// The function that stands for the kernel.
    pub entry: Val,
    /// Present if the kernel is to be debugged, and so was not optimized.
    pub debug: Option<debug::Source>,
}

pub fn normalize(
    module: &Module,
    request: &GenerateRequest,
    tier: Tier,
) -> Result<Normalized, Failure> {
    // Sub-groups need the vectorizer, and that needs optimized code.
    let is_debugged =
        tier != Tier::Checked && !request.kernel.uses_sub_groups && debug::is_requested(module);
    settle::user_code(module, tier);
    unreachable::end_work_items(module);
    builtins::link(module, &request.target)?;
    let kernel = llvm::functions(module).into_iter().find(|f| f.name() == request.kernel.name);
    let missing = || Failure(format!("error: no kernel is named {}", request.kernel.name));
    let kernel = kernel.ok_or_else(missing)?;
    let entry = entry::wrap(module, kernel, request, tier)?;
    let debug = is_debugged.then(|| debug::Source::attach(module, entry, kernel)).flatten();
    primitives::define(module, request);
    settle::all_code(module, entry, request);
    if tier == Tier::Checked {
        checked::allow_inlining(module);
    }
    inline::plan(module, entry, if is_debugged { Tier::Optimized } else { tier });
    let run = |passes: String| run_passes(module, &passes, None);
    if tier == Tier::Checked {
        checked::simplify(module, entry)?;
        run(format!("function({STRUCTURE})"))?;
        return Ok(Normalized { entry, debug });
    }
    if is_debugged || tier == Tier::Quick {
        let inlining = if is_debugged {
            "always-inline"
        } else {
            "function(sroa),always-inline,function(sroa)"
        };
        run(format!("{inlining},function({STRUCTURE})"))?;
        return Ok(Normalized { entry, debug });
    }
    run("function(sroa),always-inline,globaldce,function(sroa)".into())?;
    if request.settings.specialization.disjoint {
        aliasing::declare_disjoint(module, entry, &request.kernel);
    }
    llvm::functions(module).into_iter().for_each(overflow::wrap_signed_arithmetic);
    run(format!("function({CLEAN},{LOOPS})"))?;
    // Unrolling an outer loop can give an inner one its constant bounds.
    for _ in 0..2 {
        if !unroll::mark_loops(entry) {
            break;
        }
        run(format!("function({UNROLL},sroa,{CLEAN})"))?;
    }
    run(format!("function({UNROLL},{FINISH},{STRUCTURE})"))?;
    Ok(Normalized { entry, debug })
}
