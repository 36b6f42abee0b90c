//! Says in words why a launch has its code, and what is still being compiled.

use std::time::Duration;

use super::scheduler::{self, Cause, Stage};
use super::version::Source;
use super::{Choice, Version};
use crate::config::CONFIG;
use crate::process::nanoseconds;

impl Choice {
    /// Why a launch that ends now has the code that it has, and what it would rather have.
    pub fn explain(&self) -> String {
        match &self.better {
            Some(better) if better.proven_code().is_some() => origin(better),
            Some(rival) if rival.code().is_some() => {
                let state = if rival.is_contending() { "is being tried" } else { "was no faster" };
                format!("{}; {} {state}", origin(&self.current), kind(rival))
            }
            Some(better) => format!("{}; {}", origin(&self.current), prospect(better)),
            None => origin(&self.current),
        }
    }
}

/// One line for each compile that is under way or ordered, which the end of the process would cut
/// short.
pub fn pending() -> Vec<String> {
    let ([jobs, orders], now) = (scheduler::tasks(), nanoseconds());
    let tasks = jobs.iter().map(|job| (job, "compiling"));
    (tasks.chain(orders.iter().map(|order| (order, "queued"))))
        .filter_map(|(task, state)| {
            let version = task.version.upgrade()?;
            let (name, age) = (version.recipe.kernel.name.escape_debug(), time(now - task.since));
            Some(format!("{name}: {}, {state} for {age}, {}", kind(&version), reason(task.cause)))
        })
        .collect()
}

fn origin(version: &Version) -> String {
    let origin = match version.source() {
        _ if CONFIG.jit.tier.is_some() && !version.is_steady() => "set by FERROCL_TIER".into(),
        Some(Source::Binary) => "from the program's binary".into(),
        Some(Source::Cache) | None => "from the cache".into(),
        Some(Source::Compiler(cause)) => format!("compiled {}", reason(cause)),
    };
    let origin = match version.rival_width() {
        Some(_) => format!("{origin}, at the width that measured faster"),
        None => origin,
    };
    if version.is_steady() { format!("with fixed arguments, {origin}") } else { origin }
}

fn prospect(better: &Version) -> String {
    let kind = kind(better);
    match scheduler::stage(better) {
        _ if better.has_failed() => {
            format!("{kind} failed to compile (FERROCL_LOG=error says why)")
        }
        Some(Stage::Compiling(elapsed)) => {
            format!("{kind} has been compiling for {}", time(elapsed))
        }
        Some(Stage::Ordered(cause)) if cause < Cause::Hot => format!("{kind} awaits an idle core"),
        Some(Stage::Ordered(_)) => format!("{kind} is queued behind other kernels"),
        None => {
            let (heat, patience) = (time(better.heat()), time(better.patience()));
            format!("has run {heat} of the {patience} that earn it {kind}")
        }
    }
}

fn kind(version: &Version) -> String {
    match version.rival_width() {
        _ if version.is_steady() => "code with fixed arguments".into(),
        Some(width) => format!("code of width {width}"),
        None => format!("{:?} code", version.tier()).to_lowercase(),
    }
}

fn reason(cause: Cause) -> &'static str {
    match cause {
        Cause::Built => "on a guess when the program was built",
        Cause::Created => "on a guess when the kernel was created",
        Cause::Sibling => "on a guess when another kernel of its program was launched",
        Cause::Enqueued => "on an idle core after its first enqueue",
        Cause::Remembered => "since it was hot in an earlier run",
        Cause::Hot => "since it became hot",
        Cause::Awaited => "while a launch waited",
        Cause::Needed => "for its first launch",
    }
}

fn time(nanoseconds: u64) -> String {
    format!("{:.1?}", Duration::from_nanos(nanoseconds)).replace('µ', "u")
}
