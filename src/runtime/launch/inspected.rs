//! A launch while a tool is on.

use tracing::field::Empty;

use super::{Plan, Range};
use crate::devices::cpu::pool::Runner;
use crate::runtime::objects::kernel::Arguments;
use crate::runtime::{Failure, Kernel};
use crate::tools::capture::Recording;
use crate::tools::check::Objects;
use crate::tools::verify::Verification;
use crate::tools::{Launch, Tools};

pub(super) struct Inspected {
    tools: &'static Tools,
    recording: Option<Recording>,
    verification: Option<Verification>,
    objects: Objects,
}

impl Inspected {
    /// Takes what the tools need of the arguments, which may change before the launch runs.
    #[cold]
    pub fn new(tools: &'static Tools, kernel: &Kernel, arguments: &Arguments, plan: &Plan) -> Self {
        let (code, range) = (&plan.kernel, &plan.range);
        Self {
            recording: Recording::prepare(tools, kernel, code, arguments, range),
            verification: Verification::prepare(tools, kernel, code, arguments, range),
            objects: Objects::of(&kernel.program.context, code.signature(), arguments),
            tools,
        }
    }

    /// For a block, which is neither captured nor verified.
    pub fn of_block(tools: &'static Tools, objects: Objects) -> Self {
        Self { tools, recording: None, verification: None, objects }
    }

    pub fn run(&self, plan: &Plan, runner: &Runner) -> Result<(), Failure> {
        match &self.recording {
            Some(recording) => recording.around(|| self.run_traced(plan, runner)),
            None => self.run_traced(plan, runner),
        }
    }

    fn run_traced(&self, plan: &Plan, runner: &Runner) -> Result<(), Failure> {
        let tools = self.tools;
        // A trace shows the code that the launch would have had without it.
        let prepared = (!plan.is_small()).then(|| plan.await_better_code()).flatten();
        let plan = prepared.as_ref().unwrap_or(plan);
        let (kernel, code) = (&*plan.kernel, plan.choice.code());
        let span = tracing::info_span!(
            "launch",
            name = kernel.signature().name,
            program = %kernel.tiers.ir().hash(),
            range = describe(&plan.range),
            tier = Empty,
            width = Empty,
            why = Empty,
            reason = Empty,
        );
        let (call, grid, objects) = (&plan.call, &plan.grid, &self.objects);
        let launch = Launch { tools, kernel, code, call, grid, objects };
        let run = || launch.guarded(runner, call, || plan.run_timed(runner));
        let outcome = match (&tools.checker, &self.verification) {
            (Some(checker), _) => launch.check(runner, checker),
            (_, Some(verification)) => verification.run(runner, &launch, run),
            _ => run(),
        };
        let last = &plan.choice.better_code().unwrap_or(code).facts;
        span.record("tier", tracing::field::debug(last.tier)).record("width", last.width);
        span.record("why", plan.choice.explain());
        outcome.inspect_err(|failure| _ = span.record("reason", failure.to_string()))
    }
}

fn describe(range: &Range) -> String {
    let sizes =
        |all: [u64; 3]| all.map(|size| size.to_string())[..range.dimensions as usize].join("x");
    match range.local {
        Some(local) => format!("{} work-items in groups of {}", sizes(range.global), sizes(local)),
        None => format!("{} work-items", sizes(range.global)),
    }
}
