//! Runs passes: skips, times, verifies and prints them, as the request asks.

use ferrocl_abi::protocol::{GenerateRequest, PassOptions, PassReport};

use super::tiers;
use crate::Failure;
use crate::back::Object;

/// A change to one form of the kernel. `F` takes that form.
pub struct Pass<F> {
    pub name: &'static str,
    /// Whether the code is right without it.
    pub optional: bool,
    pub run: F,
}

impl<F> Pass<F> {
    pub const fn required(name: &'static str, run: F) -> Self {
        Self { name, optional: false, run }
    }

    pub const fn optional(name: &'static str, run: F) -> Self {
        Self { name, optional: true, run }
    }
}

/// A form that the kernel takes.
pub trait Form {
    /// In instructions, or for machine code in bytes.
    fn size(&self) -> usize;
    fn text(&self) -> String;
    fn verify(&self) -> Result<(), Failure>;
}

impl Form for Object {
    fn size(&self) -> usize {
        self.bytes.len()
    }

    fn text(&self) -> String {
        format!("; {} bytes, which need at most {} on the stack\n", self.bytes.len(), self.stack)
    }

    fn verify(&self) -> Result<(), Failure> {
        Ok(())
    }
}

pub struct Runner<'r> {
    options: &'r PassOptions,
    wants_reports: bool,
    pub reports: Vec<PassReport>,
}

impl<'r> Runner<'r> {
    /// Fails if the request skips a pass that is not optional.
    pub fn new(request: &'r GenerateRequest) -> Result<Self, Failure> {
        let options = &request.settings.passes;
        if let Some(name) =
            options.skipped.iter().find(|name| !optional_passes().contains(&name.as_str()))
        {
            let known = optional_passes().join(", ");
            return Err(Failure(format!(
                "error: `{name}` is not one of the optional passes: {known}"
            )));
        }
        Ok(Self { options, wants_reports: request.listings, reports: Vec::new() })
    }

    pub fn run<S: Form, F>(&mut self, passes: &[Pass<F>], form: &mut S) -> Result<(), Failure>
    where
        F: Fn(&mut S) -> Result<(), Failure>,
    {
        for pass in
            passes.iter().filter(|pass| !self.options.skipped.iter().any(|name| name == pass.name))
        {
            let start = cpu_time();
            (pass.run)(form)?;
            self.finish(pass.name, pass.optional, start, form)?;
        }
        Ok(())
    }

    /// Runs a step that makes a new form.
    pub fn step<S: Form>(
        &mut self,
        name: &str,
        make: impl FnOnce() -> Result<S, Failure>,
    ) -> Result<S, Failure> {
        let start = cpu_time();
        let form = make()?;
        self.finish(name, false, start, &form).map(|()| form)
    }

    fn finish(
        &mut self,
        name: &str,
        optional: bool,
        start: u64,
        form: &impl Form,
    ) -> Result<(), Failure> {
        if self.wants_reports {
            let nanoseconds = cpu_time() - start;
            let is_printed =
                self.options.printed.iter().any(|printed| printed == name || printed == "all");
            let (size, text) = (form.size() as u64, is_printed.then(|| form.text()));
            self.reports.push(PassReport { name: name.into(), optional, nanoseconds, size, text });
        }
        let verified = if self.options.verify { form.verify() } else { Ok(()) };
        verified.map_err(|fault| {
            Failure(format!("error: internal compiler error: after `{name}`: {fault}"))
        })
    }
}

/// In nanoseconds. Unlike the time of day, it does not count what else the machine does.
fn cpu_time() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn optional_passes() -> Vec<&'static str> {
    fn names<F>(passes: &[Pass<F>]) -> impl Iterator<Item = &'static str> {
        passes.iter().filter(|pass| pass.optional).map(|pass| pass.name)
    }
    let of_tier = |tier: &tiers::Passes| {
        names(tier.source).chain(names(tier.kernel)).chain(names(tier.native))
    };
    let mut all: Vec<&str> = tiers::ALL.into_iter().flat_map(of_tier).collect();
    all.sort_unstable();
    all.dedup();
    all
}
