//! A launch while a tool is on.

use std::sync::Arc;

use tracing::field::Empty;

use super::{Plan, Range};
use crate::devices::cpu::pool::Runner;
use crate::runtime::objects::kernel::Arguments;
use crate::runtime::{Failure, Kernel};
use crate::tools::Tools;
use crate::tools::capture::Recording;
use crate::tools::check::{self, CheckedLaunch};

pub(super) struct Inspected {
    tools: &'static Tools,
    plan: Arc<Plan>,
    range: Range,
    recording: Option<Recording>,
    extents: Vec<u8>,
}

impl Inspected {
    /// Takes what the tools need of the arguments, which may change before the launch runs.
    #[cold]
    pub fn new(
        tools: &'static Tools,
        kernel: &Kernel,
        arguments: &Arguments,
        range: &Range,
        plan: Arc<Plan>,
    ) -> Self {
        Self {
            recording: Recording::prepare(tools, kernel, &plan.kernel, arguments, range),
            extents: tools
                .checker
                .as_ref()
                .map_or_else(Vec::new, |_| check::extents(kernel, arguments)),
            tools,
            plan,
            range: *range,
        }
    }

    pub fn run(mut self, runner: &Runner) -> Result<(), Failure> {
        match self.recording.take() {
            Some(recording) => recording.around(|| self.run_traced(runner)),
            None => self.run_traced(runner),
        }
    }

    fn run_traced(&self, runner: &Runner) -> Result<(), Failure> {
        let Self { tools, plan, .. } = self;
        let (kernel, code) = (&*plan.kernel, plan.choice.code());
        let span = tracing::info_span!(
            "launch",
            name = kernel.signature().name,
            program = %kernel.tiers.ir().hash(),
            range = describe(&self.range),
            tier = Empty,
            width = Empty,
            reason = Empty,
        );
        let outcome = match &tools.checker {
            Some(checker) => {
                CheckedLaunch { tools, checker, kernel, code, call: &plan.call, grid: &plan.grid }
                    .run(runner, &self.extents)
            }
            None => plan.run_timed(runner),
        };
        let last = &plan.choice.better_code().unwrap_or(code).facts;
        span.record("tier", tracing::field::debug(last.tier)).record("width", last.width);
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
