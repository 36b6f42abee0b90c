//! The tools that look inside an application: trace, dump, capture, check, verify, profile
//! and crash reports.
//!
//! Environment variables turn them on, and `docs/debugging.md` describes them. While all are off,
//! each hook in the driver is one load and one branch.

pub mod capture;
pub mod check;
mod crash;
mod dump;
mod general_code;
mod history;
pub mod names;
pub mod profile;
mod report_file;
pub mod trace;
pub mod verify;

use std::sync::{MutexGuard, OnceLock};

use ferrocl_abi::protocol::{Module, Source};

use self::capture::Recorder;
use self::check::Checker;
use self::dump::Dump;
use self::history::{Histories, History, Unit};
use self::profile::Profiler;
use self::verify::Verifier;
use crate::config::CONFIG;
use crate::devices::cpu::execution::{Call, LoadedCode};
use crate::devices::cpu::geometry::Grid;
use crate::jit::toolchain::{BuildFailure, CodeOrder, Ir};
use crate::process::nanoseconds;
use crate::runtime::objects::program::KernelCode;

/// The tools that are on in this process.
pub struct Tools {
    traces: bool,
    /// Whether a kernel that crashes or runs too long is stopped and reported.
    catches: bool,
    dump: Option<Dump>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) checker: Option<Checker>,
    pub(crate) verifier: Option<Verifier>,
    profiler: Option<Profiler>,
    histories: Histories,
}

/// A planned launch, as the tools see it.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub tools: &'a Tools,
    pub kernel: &'a KernelCode,
    pub code: &'a LoadedCode,
    pub call: &'a Call,
    pub grid: &'a Grid,
    pub objects: &'a check::Objects,
}

static TOOLS: OnceLock<Option<Box<Tools>>> = OnceLock::new();

/// Returns the tools that are on, or none if all are off.
#[inline]
pub fn tools() -> Option<&'static Tools> {
    TOOLS.get_or_init(Tools::from_environment).as_deref()
}

/// Returns false if nothing has asked for the tools yet.
fn were_started() -> bool {
    TOOLS.get().is_some()
}

#[inline]
pub(crate) fn checker() -> Option<&'static Checker> {
    tools()?.checker.as_ref()
}

/// Returns the tools if one of them must see each launch. The profiler need not.
#[inline]
pub fn inspectors() -> Option<&'static Tools> {
    tools().filter(|tools| tools.traces || tools.reads_source())
}

pub(crate) fn profiler() -> Option<&'static Profiler> {
    tools()?.profiler.as_ref()
}

/// Whether calls and launches go to a log or a timeline.
#[inline]
pub fn is_tracing() -> bool {
    tools().is_some_and(|tools| tools.traces)
}

/// Whether kernels run as checked code.
#[inline]
pub fn is_checking() -> bool {
    checker().is_some()
}

/// Waits, while `ferrocl verify` is on, until no other command that writes memory runs. That tool
/// undoes a launch, and would undo the other command with it.
#[inline]
pub fn take_turn() -> Option<MutexGuard<'static, ()>> {
    Some(tools()?.verifier.as_ref()?.take_turn())
}

impl Tools {
    fn from_environment() -> Option<Box<Self>> {
        let config = &*CONFIG.tools;
        let tools = Self {
            catches: config.catch || config.time_limit.is_some() || config.verify.is_some(),
            traces: trace::start(),
            dump: config.dump.clone().map(Dump::new),
            recorder: Recorder::from_environment(),
            checker: Checker::from_environment(),
            verifier: Verifier::from_environment(),
            profiler: Profiler::from_environment(),
            histories: Histories::default(),
        };
        (tools.traces || tools.needs_histories()).then(|| Box::new(tools))
    }

    fn needs_histories(&self) -> bool {
        self.reads_source() || self.profiler.is_some()
    }

    fn reads_source(&self) -> bool {
        self.catches || self.dump.is_some() || self.recorder.is_some() || self.checker.is_some()
    }

    /// `options` are as the application gave them.
    pub(crate) fn compile(
        &self,
        source: Source,
        options: &[u8],
        compile: impl FnOnce(Source) -> Result<Module, BuildFailure>,
    ) -> Result<Module, BuildFailure> {
        if !self.needs_histories() {
            return compile(source);
        }
        let unit = Unit::new(source.clone(), options);
        // A compiler that never answers is when the source is wanted most.
        self.dump.iter().for_each(|dump| dump.save_inputs(&History::Compiled(unit.clone())));
        let start = nanoseconds();
        let built = compile(source);
        self.profiler.iter().for_each(|profiler| profiler.note_build(nanoseconds() - start));
        let dependencies = built.as_ref().map_or(&[][..], |module| &module.dependencies);
        self.note_build(History::Compiled(unit.with_files(dependencies)), &built);
        built
    }

    pub(crate) fn note_link<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Ir>,
        options: &[String],
        built: &Result<Module, BuildFailure>,
    ) {
        if let Some(inputs) = inputs.map(|ir| self.histories.of(ir)).collect() {
            self.note_build(History::Linked { inputs, options: options.join(" ") }, built);
        }
    }

    pub(crate) fn note_binary(&self, ir: &Ir, binary: &[u8]) {
        // Where this process built the same program, its source says more.
        if self.needs_histories() && self.histories.of(ir).is_none() {
            let history = History::Binary(binary.to_vec());
            self.dump.iter().for_each(|dump| dump.save_inputs(&history));
            self.histories.add(ir.hash(), history);
        }
    }

    /// Hears of machine code that launches will run.
    pub(crate) fn note_code(&self, order: CodeOrder) {
        if let Some((dump, history)) = self.dump.as_ref().zip(self.histories.of(order.ir)) {
            dump.save_version(&history, order);
        }
    }

    fn note_build(&self, history: History, built: &Result<Module, BuildFailure>) {
        if let Some(dump) = &self.dump {
            dump.save_inputs(&history);
            dump.save_outcome(&history, built);
        }
        if let Ok(module) = built {
            self.histories.add(blake3::hash(&module.ir), history);
        }
    }
}

/// A kernel's name as part of a file's. In SPIR-V it may be any text.
fn file_stem(name: &str) -> String {
    const LONGEST: usize = 100;
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let stem: String = name.chars().filter(is_plain).take(LONGEST).collect();
    if stem == name { stem } else { format!("{stem}-{}", short_hash(name.as_bytes())) }
}

fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..8].to_owned()
}
