//! Takes one kernel from neutral IR to a shared object, through the passes that `tiers.rs` lists.
//!
//! The kernel is in three forms on its way, each with a file of passes: LLVM IR as the front ends
//! left it (`source`), the compiler's own IR (`kernel`), and LLVM IR for one CPU (`native`).

mod analyses;
pub mod isolated;
mod kernel;
mod native;
mod runner;
mod source;
mod tiers;

use ferrocl_abi::protocol::{Code, GenerateRequest, Listings, Remark, RemarkKind, Tier};

use crate::analysis::lock_step;
use crate::back::{Object, cranelift, lld};
use crate::front::{self, denormals, lift};
use crate::ir::{Location, SourceLine};
use crate::llvm::Context;
use crate::{Failure, debug};
use kernel::Kernel;
use native::Native;
use runner::Runner;
use source::Source;
use tiers::Passes;

/// Makes the machine code that `request` asks for.
pub fn generate(request: &GenerateRequest) -> Result<Code, Failure> {
    generate_with(request, None)
}

/// `passes` take the place of those that the request would get.
fn generate_with(request: &GenerateRequest, passes: Option<&Passes>) -> Result<Code, Failure> {
    let (context, mut runner) = (Context::create(), Runner::new(request)?);
    let mut listings = Listings::default();

    let load = || {
        Ok(Source::new(front::load_kernel(&context, &request.ir, &request.kernel.name)?, request))
    };
    let mut source = runner.step("load", load)?;
    let passes = passes.unwrap_or_else(|| select(request, &source));
    runner.run(passes.source, &mut source)?;
    if request.listings {
        listings.scalar_ir = source.module.to_string();
    }

    let flushes_denormals = denormals::are_flushed(source.entry()?);
    let mut kernel = runner.step("lift", || {
        let (entry, debug) = (source.entry()?, source.debug.take());
        let (program, debug) = lift::lift(&source.module, entry, debug, &request.kernel)?;
        Ok(Kernel::new(program, debug, request, passes.tier))
    })?;
    drop(source);
    if passes.tier == Tier::Quick && lock_step::assumed_lanes(&kernel.program).is_some() {
        return generate_with(request, Some(&tiers::OPTIMIZED));
    }
    runner.run(passes.kernel, &mut kernel)?;

    let object = match quick_object(&mut runner, &kernel, &mut listings)? {
        Some(object) => object,
        None => {
            let mut native = runner.step("emit", || Native::emit(&context, &kernel, passes))?;
            runner.run(passes.native, &mut native)?;
            if request.listings {
                (listings.vector_ir, listings.assembly) = native.listings()?;
            }
            runner.step("select-instructions", || native.object())?
        }
    };
    let linked =
        runner.step("link", || Ok(Object { bytes: lld::link_shared(&object.bytes)?, ..object }))?;
    let listings = request.listings.then(|| Listings {
        remarks: remarks(&kernel),
        passes: runner.reports,
        ..listings
    });
    Ok(kernel.describe(linked, flushes_denormals, listings))
}

fn select(request: &GenerateRequest, source: &Source) -> &'static Passes {
    match request.settings.tier {
        Tier::Checked => &tiers::CHECKED,
        // Sub-groups are lanes, which scalar code does not have.
        _ if request.kernel.uses_sub_groups => &tiers::OPTIMIZED,
        _ if debug::is_requested(&source.module) => &tiers::DEBUGGED,
        Tier::Quick => &tiers::QUICK,
        Tier::Optimized => &tiers::OPTIMIZED,
    }
}

/// Quick code from Cranelift. None for any other tier, and for what only LLVM can compile.
fn quick_object(
    runner: &mut Runner,
    kernel: &Kernel,
    listings: &mut Listings,
) -> Result<Option<Object>, Failure> {
    let Kernel { program, request, .. } = kernel;
    let options = &request.settings.passes;
    if kernel.tier != Tier::Quick
        || options.quick_with_llvm
        || !cranelift::supports(program, &request.target)
    {
        return Ok(None);
    }
    let assembly = request.listings.then(|| {
        listings.vector_ir = program.to_string();
        &mut listings.assembly
    });
    runner
        .step("cranelift", || {
            cranelift::compile(program, &request.target, options.verify, assembly)
        })
        .map(Some)
}

fn remarks(kernel: &Kernel) -> Vec<Remark> {
    let packet = kernel.choice.packet;
    let summary = match kernel.choice.scalar_reason {
        Some(reason) => RemarkKind::Scalar(reason.into()),
        None => RemarkKind::Packet { columns: packet.columns(), rows: packet.rows },
    };
    let place = |(location, kind)| {
        let SourceLine { file, line } = kernel.program.lines[location].clone();
        Remark { file, line, kind }
    };
    let by_line = kernel.with_plan(|plan| plan.remarks());
    let mut remarks: Vec<Remark> =
        by_line.into_iter().chain([(Location::default(), summary)]).map(place).collect();
    remarks.sort();
    remarks.dedup();
    remarks
}
