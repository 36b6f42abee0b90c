//! The passes on LLVM IR that knows no CPU. They bring it into the form that `lift` reads: one
//! function with nearly all inlined, in SSA form, reducible, and with every choice that changes a
//! result settled.

use ferrocl_abi::protocol::GenerateRequest;

use super::runner::{Form, Pass};
use crate::front::builtins;
use crate::front::normalize::inline::Effort;
use crate::front::normalize::*;
use crate::llvm::machine::{self, run_passes};
use crate::llvm::{Module, Val};
use crate::{Failure, debug};

pub type SourcePass = Pass<fn(&mut Source) -> Result<(), Failure>>;

/// A kernel with all that it calls.
pub struct Source<'a> {
    pub module: Module<'a>,
    request: &'a GenerateRequest,
    /// Present if the kernel is to be debugged.
    pub debug: Option<debug::Source>,
}

impl<'a> Source<'a> {
    pub fn new(module: Module<'a>, request: &'a GenerateRequest) -> Self {
        Self { module, request, debug: None }
    }

    /// The function that stands for the kernel, once `wrap-entry` has run.
    pub fn entry(&self) -> Result<Val, Failure> {
        self.function(entry::NAME)
    }

    fn function(&self, name: &str) -> Result<Val, Failure> {
        self.module
            .function(name)
            .ok_or_else(|| Failure(format!("error: no kernel is named {name}")))
    }

    fn llvm(&self, passes: &str) -> Result<(), Failure> {
        run_passes(&self.module, passes, None)
    }

    fn inline(&self, effort: Effort) -> Result<(), Failure> {
        inline::inline(&self.module, self.entry()?, effort);
        self.llvm("function(sroa)")
    }
}

impl Form for Source<'_> {
    fn size(&self) -> usize {
        self.module.instruction_count()
    }

    fn text(&self) -> String {
        self.module.to_string()
    }

    fn verify(&self) -> Result<(), Failure> {
        machine::verify(&self.module)
    }
}

pub const DEFINE_OPERATIONS: SourcePass = Pass::required("define-operations", |source| {
    undefined::define_operations(&source.module);
    Ok(())
});

pub const CLEAR_VARIABLES: SourcePass = Pass::optional("clear-variables", |source| {
    undefined::clear_variables(&source.module);
    Ok(())
});

pub const END_WORK_ITEMS: SourcePass = Pass::required("end-work-items", |source| {
    unreachable::end_work_items(&source.module);
    Ok(())
});

pub const ZERO_PRIVATE: SourcePass = Pass::required("zero-private", |source| {
    if source.request.settings.zeroes_private {
        undefined::zero_private_memory(&source.module);
    }
    Ok(())
});

pub const MARK_FOR_CHECKS: SourcePass = Pass::required("mark-for-checks", |source| {
    if !source.request.settings.zeroes_private {
        checked::mark_variables(&source.module);
    }
    checked::mark_fences(&source.module);
    Ok(())
});

pub const LINK_BUILTINS: SourcePass = Pass::required("link-builtins", |source| {
    builtins::link(&source.module, &source.request.target)
});

pub const WRAP_ENTRY: SourcePass = Pass::required("wrap-entry", |source| {
    entry::wrap(&source.module, source.function(&source.request.kernel.name)?, source.request)
});

pub const COPY_IMAGE_DESCRIPTORS: SourcePass = Pass::optional("copy-image-descriptors", |source| {
    entry::copy_image_descriptors(&source.module, source.entry()?, source.request);
    Ok(())
});

pub const DESCRIBE_ENTRY: SourcePass = Pass::required("describe-entry", |source| {
    let kernel = source.function(&source.request.kernel.name)?;
    source.debug = debug::Source::attach(&source.module, source.entry()?, kernel);
    Ok(())
});

pub const DEFINE_QUERIES: SourcePass = Pass::required("define-queries", |source| {
    primitives::define(&source.module, source.request);
    Ok(())
});

pub const SETTLE: SourcePass = Pass::required("settle", |source| {
    settle::settle(&source.module, source.entry()?, source.request);
    Ok(())
});

/// Promoted before it is inlined, a function's variables are not copied to each of its calls.
pub const PROMOTE_VARIABLES: SourcePass =
    Pass::required("promote-variables", |source| source.llvm("globaldce,function(sroa)"));

/// SROA would drop the accesses that it sees to be out of bounds.
pub const PROMOTE_SCALARS: SourcePass =
    Pass::required("promote-scalars", |source| source.llvm("globaldce,function(mem2reg)"));

pub const INLINE: SourcePass = Pass::required("inline", |source| source.inline(Effort::Sharing));

pub const INLINE_SMALL: SourcePass =
    Pass::required("inline-small", |source| source.inline(Effort::Least));

pub const INLINE_FOR_DEBUGGER: SourcePass = Pass::required("inline-for-debugger", |source| {
    inline::inline(&source.module, source.entry()?, Effort::All);
    Ok(())
});

pub const INLINE_FOR_CHECKS: SourcePass = Pass::required("inline-for-checks", |source| {
    checked::allow_inlining(&source.module);
    inline::inline(&source.module, source.entry()?, Effort::All);
    checked::simplify(&source.module, source.entry()?)
});

pub const DECLARE_DISJOINT: SourcePass = Pass::optional("declare-disjoint", |source| {
    if source.request.settings.specialization.disjoint {
        aliasing::declare_disjoint(&source.module, source.entry()?, &source.request.kernel);
    }
    Ok(())
});

pub const TAG_ACCESSES: SourcePass = Pass::optional("tag-accesses", |source| {
    let request = source.request;
    aliasing::tag_accesses(
        source.entry()?,
        &request.kernel,
        request.settings.specialization.disjoint,
    );
    Ok(())
});

/// This comes before inlining, since LLVM simplifies what it copies.
pub const WRAP_SIGNED: SourcePass = Pass::optional("wrap-signed", |source| {
    source.module.functions().into_iter().for_each(overflow::wrap_signed_arithmetic);
    Ok(())
});

const SIMPLIFICATION: &str = "early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>";

pub const SIMPLIFY: SourcePass =
    Pass::optional("simplify", |source| source.llvm(&format!("function({SIMPLIFICATION})")));

/// Nothing here widens or replaces induction variables, which would hide their strides.
pub const HOIST: SourcePass = Pass::optional("hoist", |source| {
    source.llvm(
        "function(loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,\
        loop-rotate,licm),simplifycfg,instcombine<no-verify-fixpoint>)",
    )
});

pub const KEEP_LONG_LOOPS: SourcePass = Pass::optional("keep-long-loops", |source| {
    unroll::keep_long_loops(source.entry()?);
    Ok(())
});

pub const UNROLL: SourcePass = Pass::optional("unroll", |source| {
    const UNROLLING: &str = "loop(loop-deletion,loop-unroll-full),sroa";
    // Unrolling an outer loop can give an inner one its constant bounds.
    for _ in 0..2 {
        if !unroll::mark_loops(source.entry()?) {
            break;
        }
        source.llvm(&format!("function({UNROLLING},{SIMPLIFICATION})"))?;
    }
    source.llvm(&format!("function({UNROLLING})"))
});

pub const NUMBER_VALUES: SourcePass = Pass::optional("number-values", |source| {
    source.llvm(
        "function(gvn<no-pre;no-load-pre>,sccp,instcombine<no-verify-fixpoint>,dse,\
        loop-mssa(licm),adce,simplifycfg<hoist-common-insts>)",
    )
});

pub const STRUCTURE: SourcePass =
    Pass::required("structure", |source| source.llvm("function(lower-switch,fix-irreducible)"));
