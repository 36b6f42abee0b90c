//! Runs single passes on IR as text, for the tests in `compiler/tests/passes/`.

use ferrocl_abi::protocol::{GenerateRequest, Tier};

use super::kernel::Kernel;
use super::native::Native;
use super::runner::{Form, Runner};
use super::source::Source;
use super::{analyses, tiers};
use crate::analysis::{Order, Packet};
use crate::front::lift;
use crate::ir::verify::Role;
use crate::llvm::{Context, Module};
use crate::plan::choice::Choice;
use crate::{Failure, ir};

/// The IR that a test starts from.
pub enum Input<'a> {
    /// LLVM's, with the kernel under the name `ferrocl.kernel` unless `wrap-entry` is to run.
    Llvm(&'a str),
    /// The compiler's own.
    Own(&'a str),
}

/// Gives the text after `steps`. Each is the name of a pass, `lift`, `emit`, or at the end that of an
/// analysis. `packet` has the width, the strips and the rows, until a pass chooses others.
pub fn run(
    input: Input,
    steps: &[&str],
    request: &GenerateRequest,
    packet: [u32; 3],
) -> Result<String, Failure> {
    let (context, mut runner) = (Context::create(), Runner::new(request)?);
    let mut steps = steps.iter().copied().peekable();
    let program = match input {
        Input::Own(text) => ir::text::parse(text)?,
        Input::Llvm(text) => {
            let mut source = Source::new(Module::parse(&context, text).map_err(Failure)?, request);
            while let Some(name) = steps.next_if(|&name| name != "lift") {
                let mut known = tiers::ALL.iter().flat_map(|tier| tier.source);
                let pass = known.find(|pass| pass.name == name).ok_or_else(|| unknown(name))?;
                runner.run(std::slice::from_ref(pass), &mut source)?;
            }
            if steps.next().is_none() {
                return Ok(source.text());
            }
            lift::lift(&source.module, source.entry()?, None, &request.kernel)?.0
        }
    };
    let mut kernel = Kernel::new(program, None, request, Tier::Optimized);
    let [width, strips, rows] = packet;
    kernel.choice = Choice::of(Packet { width, strips, rows, order: Order::Grid([0, 1, 2]) });
    if !kernel.program.kernel.parameters.is_empty() {
        kernel.role = Role::WorkGroup;
    }
    kernel.verify()?;
    for name in steps {
        if let Some((_, report)) = analyses::ALL.iter().find(|analysis| analysis.0 == name) {
            kernel.has_canonical_loops = true;
            kernel.verify()?;
            return Ok(kernel.with_plan(|plan| report(&kernel, plan)));
        }
        if name == "emit" {
            let mut native =
                runner.step(name, || Native::emit(&context, &kernel, &tiers::OPTIMIZED))?;
            runner.run(&tiers::OPTIMIZED.native[..1], &mut native)?;
            return Ok(native.text());
        }
        let mut known = tiers::ALL.iter().flat_map(|tier| tier.kernel);
        let pass = known.find(|pass| pass.name == name).ok_or_else(|| unknown(name))?;
        runner.run(std::slice::from_ref(pass), &mut kernel)?;
    }
    Ok(kernel.program.to_string())
}

/// The names of the passes on either form of scalar IR, and of the analyses.
pub fn names() -> Vec<&'static str> {
    let of_tier = |tier: &&tiers::Passes| {
        tier.source.iter().map(|pass| pass.name).chain(tier.kernel.iter().map(|pass| pass.name))
    };
    tiers::ALL.iter().flat_map(of_tier).chain(analyses::ALL.map(|analysis| analysis.0)).collect()
}

fn unknown(name: &str) -> Failure {
    Failure(format!("no pass on this form is named `{name}`"))
}
