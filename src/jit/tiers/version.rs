//! One kernel as machine code of one kind, from the wish for it until it is loaded.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use ferrocl_abi::protocol::{Code, CodeSettings, Tier};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::Specialization;
use ferrocl_abi::target::Target;

use super::MOST_STEADY_VERSIONS;
use super::contest::{Score, Verdict};
use super::fit;
use super::history::{History, Progress, Record};
use super::policy::{self, FIRST_LAUNCH_FACTOR, LEAST_LAUNCH, Outlook, SCALAR_COMPILES};
use super::scheduler::{self, Cause, Stage};
use crate::config::{CONFIG, LogLevel};
use crate::devices::cpu::execution::LoadedCode;
use crate::jit::compiler::Urgency;
use crate::jit::toolchain::{BuildFailure, CodeOrder, Ir, StoredCode, Toolchain};
use crate::process::{ForkGuard, announce, generation, nanoseconds};
use crate::tools;

/// What all versions of a kernel are made from.
pub struct Recipe {
    /// The program.
    pub ir: Arc<Ir>,
    /// The kernel in it.
    pub kernel: KernelSignature,
    /// The CPU to compile for.
    pub target: &'static Target,
    /// How the program's kernels were launched before.
    pub history: Arc<History>,
    /// How many steady versions have been ordered.
    steady_orders: AtomicUsize,
}

impl Recipe {
    /// The recipe of a kernel that has no versions yet.
    pub fn new(
        ir: &Arc<Ir>,
        kernel: KernelSignature,
        target: &'static Target,
        history: &Arc<History>,
    ) -> Self {
        let (ir, history) = (Arc::clone(ir), Arc::clone(history));
        Self { ir, kernel, target, history, steady_orders: AtomicUsize::new(0) }
    }
}

/// One kernel at one tier, under one set of assumptions. It may not have its code yet.
pub struct Version {
    pub(super) recipe: Arc<Recipe>,
    settings: CodeSettings,
    is_steady: bool,
    /// Its width, if that is a rival's.
    rival_width: Option<u32>,
    /// Present if it is a rival itself, and not a steady version of one.
    score: Option<Score>,
    made: OnceLock<Made>,
    /// Whether compiling it in the background has failed, which is not tried twice.
    has_failed: AtomicBool,
    demand: Demand,
}

struct Made {
    code: LoadedCode,
    source: Source,
    /// How long the compiler took, in this process or in another. Zero if unknown.
    compile_time: u64,
}

impl Made {
    /// About how long optimized code for the same kernel takes to make.
    fn optimizing_time(&self) -> u64 {
        match self.code.facts.tier {
            Tier::Quick => policy::optimizing_time(self.code.object_bytes, self.compile_time),
            _ => self.compile_time,
        }
    }
}

/// Where a version's code came from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Binary,
    Cache,
    Compiler(Cause),
}

/// How much launches want a version that has no code. Times are busy nanoseconds.
#[derive(Default)]
struct Demand {
    /// The time that launches of this process have spent without it.
    missed: AtomicU64,
    /// The part of `missed` that launches which have ended spent.
    missed_earlier: AtomicU64,
    /// The part of `missed` that the history has.
    recorded: AtomicU64,
    /// The time that launches of earlier processes spent without it.
    remembered: u64,
    /// Whether an earlier process ordered it, and ended first.
    was_cut_short: bool,
    /// The time after which it is ordered.
    patience: AtomicU64,
    /// The time after which the history first hears of it, and then whenever that has doubled.
    first_record: AtomicU64,
    /// The time on the wall that launches have waited for it.
    waited: AtomicU64,
    /// One more than the [`generation`] of the process that ordered it as hot, or zero.
    ordered_by: AtomicU32,
}

impl Version {
    /// A version that the history has nothing to say of.
    pub(super) fn new(recipe: &Arc<Recipe>, tier: Tier, assumptions: Specialization) -> Self {
        Self {
            recipe: Arc::clone(recipe),
            settings: CodeSettings {
                width: CONFIG.jit.width,
                line_tables: CONFIG.jit.line_tables,
                passes: CONFIG.jit.passes.clone(),
                ..CodeSettings::new(tier, assumptions)
            },
            is_steady: false,
            rival_width: None,
            score: None,
            made: OnceLock::new(),
            has_failed: AtomicBool::new(false),
            demand: Demand::default(),
        }
    }

    /// The same kind of version at another width.
    pub(super) fn with_width(&self, width: u32) -> Self {
        let mut version = Self::new(&self.recipe, self.tier(), self.assumptions().clone());
        version.settings.width = Some(width);
        version
    }

    /// How long the compiler took, or zero.
    pub(super) fn compile_time(&self) -> u64 {
        self.made.get().map_or(0, |made| made.compile_time)
    }

    /// An optimized version, and how far earlier processes got with it.
    pub(super) fn recall(
        recipe: &Arc<Recipe>,
        assumptions: Specialization,
        is_steady: bool,
        rival_width: Option<u32>,
    ) -> (Arc<Self>, Option<Progress>) {
        let record = recipe.history.recall(&recipe.kernel.name, &assumptions, rival_width);
        let progress = record.map(|(_, progress)| progress);
        let score = (rival_width.is_some() && !is_steady).then(|| match progress {
            Some(Progress::Won) => Score::decided(Verdict::Won),
            Some(Progress::Lost | Progress::Failed) => Score::decided(Verdict::Lost),
            _ => Score::default(),
        });
        let mut version = Self {
            is_steady,
            rival_width,
            score,
            ..Self::new(recipe, Tier::Optimized, assumptions)
        };
        version.settings.width = rival_width.or(version.settings.width);
        let was_cut_short = progress == Some(Progress::Due);
        // Runs that are too short to finish a compile would each lose a core to it. Steady and rival
        // code gain too little to be waited for, so they start cold again.
        let is_given_up = was_cut_short && (is_steady || rival_width.is_some());
        if let Some((missed, _)) = record.filter(|it| it.1 != Progress::Failed && !is_given_up) {
            (version.demand.remembered, version.demand.was_cut_short) = (missed, was_cut_short);
        }
        (Arc::new(version), progress)
    }

    /// The code, once it is loaded and known to be worth running.
    #[inline]
    pub fn proven_code(&self) -> Option<&LoadedCode> {
        self.code().filter(|_| self.score.is_none() || self.has_won())
    }

    #[inline]
    pub(super) fn has_won(&self) -> bool {
        self.score.as_ref().is_some_and(|score| score.verdict() == Some(Verdict::Won))
    }

    /// Whether it is a rival that may yet win or lose.
    #[inline]
    pub fn is_contending(&self) -> bool {
        self.score.as_ref().is_some_and(|score| score.verdict().is_none()) && !self.has_failed()
    }

    /// Counts one of a rival's bouts, by each side's nanoseconds for a group.
    pub fn note_bout(&self, champion: f64, rival: f64) {
        if !self.score.as_ref().is_some_and(|score| score.note_bout(champion, rival)) {
            return;
        }
        let has_won = self.has_won();
        if *CONFIG.log == LogLevel::Debug {
            let (name, width) = (&self.recipe.kernel.name, self.rival_width.unwrap_or_default());
            let outcome = if has_won { "faster" } else { "no faster" };
            announce(format_args!("kernel `{name}`: Measured width {width} as {outcome}"));
        }
        self.note_in_history(if has_won { Progress::Won } else { Progress::Lost });
        scheduler::save(&self.recipe.history);
    }

    pub(super) fn rival_width(&self) -> Option<u32> {
        self.rival_width
    }

    /// The code, once it is loaded.
    #[inline]
    pub fn code(&self) -> Option<&LoadedCode> {
        Some(&self.made.get()?.code)
    }

    pub(super) fn source(&self) -> Option<Source> {
        Some(self.made.get()?.source)
    }

    pub(super) fn assumptions(&self) -> &Specialization {
        &self.settings.specialization
    }

    /// Whether it serves a launch of which `facts` hold, and has its lanes laid out for such groups.
    pub(super) fn suits(&self, facts: &Specialization) -> bool {
        self.assumptions().admits(facts) && self.assumptions().groups == facts.groups
    }

    /// The work-items in a packet of its code, or 1 while it has none.
    pub(super) fn width(&self) -> u32 {
        self.code().map_or(1, |code| code.facts.width)
    }

    pub(super) fn tier(&self) -> Tier {
        self.settings.tier
    }

    pub(super) fn is_steady(&self) -> bool {
        self.is_steady
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// Whether it has no code, and may yet get some.
    pub(super) fn is_pending(&self) -> bool {
        self.code().is_none() && !self.has_failed()
    }

    /// Whether this process has ordered it for a hot kernel.
    pub(super) fn is_hot(&self) -> bool {
        self.demand.ordered_by.load(Relaxed) == generation().wrapping_add(1)
    }

    /// The busy time that launches of all processes have spent without it.
    pub(super) fn heat(&self) -> u64 {
        self.demand.missed.load(Relaxed).saturating_add(self.demand.remembered)
    }

    /// The heat at which it is ordered.
    pub(super) fn patience(&self) -> u64 {
        let is_repeated =
            self.demand.missed_earlier.load(Relaxed) > 0 || self.demand.remembered > 0;
        self.demand.patience.load(Relaxed)
            * if is_repeated || self.score.is_some() { 1 } else { FIRST_LAUNCH_FACTOR }
    }

    /// Notes that launches will run `current` for want of this version.
    pub(super) fn would_replace(&self, current: &Self) {
        let Some(made) = current.made.get() else { return };
        let (own, wanted) = (current.assumptions().groups, self.assumptions().groups);
        let is_close = made.code.facts.tier != Tier::Quick
            && (current.suits(self.assumptions())
                || fit::keeps_packet(own, wanted, current.width()));
        let is_scalar = self.rival_width == Some(1);
        let compile_time = made.optimizing_time() / if is_scalar { SCALAR_COMPILES } else { 1 };
        self.demand.patience.store(policy::patience(is_close, compile_time), Relaxed);
        self.demand.first_record.store(policy::first_record(is_close, compile_time), Relaxed);
    }

    /// Notes that a running launch has been busy for so much longer without this version.
    #[inline]
    pub fn note_time(self: &Arc<Self>, nanoseconds: u64) {
        let demand = &self.demand;
        let missed = demand.missed.fetch_add(nanoseconds, Relaxed) + nanoseconds;
        if !self.is_hot() && self.heat() >= self.patience() && self.has_room() {
            self.mark_hot();
            scheduler::order(self, Cause::Hot);
        }
        if missed >= demand.first_record.load(Relaxed).max(2 * demand.recorded.load(Relaxed)) {
            self.record();
        }
    }

    /// Notes that a launch has ended, with the busy time that it has not told of yet.
    #[inline]
    pub fn note_launch(self: &Arc<Self>, nanoseconds: u64) {
        self.note_time(nanoseconds.max(LEAST_LAUNCH));
        self.demand.missed_earlier.store(self.demand.missed.load(Relaxed), Relaxed);
    }

    /// Sleeps until the code is there, if that is likely to take less time than running on would
    /// lose. The launch runs `current` on `threads` threads, and has `ahead` nanoseconds to go.
    pub(super) fn wait_if_worth_it(self: &Arc<Self>, current: &Self, threads: u64, ahead: u64) {
        let Some(current) = current.made.get() else { return };
        let demand = &self.demand;
        let (remembered, waited) = (demand.remembered / threads, demand.waited.load(Relaxed));
        let mut outlook = match current.code.facts.tier {
            Tier::Quick => Outlook {
                ahead,
                earlier: demand.missed_earlier.load(Relaxed) / threads,
                remembered,
                waited,
                estimate: current.optimizing_time(),
                elapsed: 0,
            },
            _ if demand.was_cut_short => {
                Outlook::of_rerun(remembered, waited, current.compile_time)
            }
            _ => return,
        };
        if let Some(Stage::Compiling(elapsed)) = scheduler::stage(self) {
            outlook.elapsed = elapsed;
        }
        let Some(limit) = outlook.wait_limit().filter(|_| self.is_pending()) else { return };
        self.mark_hot();
        let start = nanoseconds();
        scheduler::wait(self, limit);
        // The threads of a launch wait side by side.
        let waited = outlook.waited + (nanoseconds() - start);
        self.note_wait(waited.saturating_sub(demand.waited.fetch_max(waited, Relaxed)));
        self.record();
    }

    /// A recorded launch keeps its steady version however many there are, so their bound is
    /// checked when one is to be ordered.
    fn has_room(&self) -> bool {
        !self.is_steady || self.recipe.steady_orders.load(Relaxed) < MOST_STEADY_VERSIONS
    }

    #[cold]
    fn mark_hot(&self) {
        self.recipe.steady_orders.fetch_add(usize::from(self.is_steady), Relaxed);
        self.demand.ordered_by.store(generation().wrapping_add(1), Relaxed);
        self.record();
    }

    /// Has the history saved soon, while there is something to ask of the next run.
    #[cold]
    fn record(&self) {
        self.demand.recorded.store(self.demand.missed.load(Relaxed), Relaxed);
        if self.is_pending() {
            self.note_in_history(if self.is_hot() { Progress::Due } else { Progress::Wanted });
            scheduler::save(&self.recipe.history);
        }
    }

    fn note_in_history(&self, progress: Progress) {
        self.recipe.history.note(Record {
            kernel: self.recipe.kernel.name.clone(),
            assumptions: self.assumptions().clone(),
            is_steady: self.is_steady,
            width: self.rival_width,
            missed: self.heat().saturating_add(self.demand.waited.load(Relaxed)),
            progress,
        });
    }

    /// Tells the history how a compile in the background has ended.
    pub(super) fn save_outcome(&self) {
        self.note_in_history(if self.has_failed() { Progress::Failed } else { Progress::Made });
        scheduler::save(&self.recipe.history);
    }

    /// Notes that a guess was given up, so that a launch may order the version anew.
    pub(super) fn note_abandoned(&self) {
        self.demand.ordered_by.store(0, Relaxed);
    }

    /// Notes that a compile in the background has failed. Launches keep the code that they have.
    pub(super) fn give_up(&self, failure: &BuildFailure) {
        self.has_failed.store(true, Relaxed);
        self.save_outcome();
        if *CONFIG.log >= LogLevel::Error {
            let (name, log) = (&self.recipe.kernel.name, failure.log.trim_end());
            announce(format_args!("kernel `{name}` could not be optimized: {log}"));
        }
    }

    /// Makes code that a launch cannot do without. A failure is not final: the compiler may only
    /// have been killed.
    pub(super) fn make(self: &Arc<Self>) -> Result<(), BuildFailure> {
        if self.code().is_some() {
            return Ok(());
        }
        let start = nanoseconds();
        scheduler::compile_now(self).inspect(|()| self.note_wait(nanoseconds() - start))
    }

    fn note_wait(&self, nanoseconds: u64) {
        if let Some(profiler) = tools::profiler() {
            profiler.note_wait(&self.recipe.ir, &self.recipe.kernel.name, nanoseconds);
        }
    }

    /// Loads the code if the cache has it.
    pub(super) fn look_in_cache(&self) {
        let (_guard, start) = (ForkGuard::take(), nanoseconds());
        if let Some(stored) = Toolchain::current().and_then(|it| it.cached_code(self.order())) {
            _ = self.load(stored, Source::Cache, start);
        }
    }

    /// Loads code from a program binary.
    pub(super) fn adopt(&self, code: Code) -> Result<(), BuildFailure> {
        let stored = StoredCode { code, file: None, compile_time: 0, is_fresh: false };
        self.load(stored, Source::Binary, nanoseconds())
    }

    /// The body of the scheduler's job for this version.
    pub(super) fn compile(&self, cause: Cause, urgency: Urgency) -> Result<(), BuildFailure> {
        if self.code().is_some() {
            return Ok(());
        }
        let start = nanoseconds();
        let Recipe { ir, kernel, .. } = &*self.recipe;
        let tier = self.settings.tier;
        let _span = tracing::info_span!("compile", name = kernel.name, program = %ir.hash(), ?tier);
        let toolchain = Toolchain::current().ok_or_else(|| BuildFailure {
            log: "the binary has no machine code for this launch, and there is no compiler".into(),
        })?;
        let stored = toolchain.code_with_urgency(self.order(), urgency)?;
        let source = if stored.is_fresh { Source::Compiler(cause) } else { Source::Cache };
        self.load(stored, source, start)
    }

    fn load(&self, stored: StoredCode, source: Source, since: u64) -> Result<(), BuildFailure> {
        let name = &self.recipe.kernel.name;
        let profiled = tools::profiler().map(|profiler| (profiler, stored.code.object.clone()));
        let mut code = LoadedCode::new(stored.code, stored.file.as_deref(), name)
            .map_err(|error| BuildFailure { log: format!("its code cannot be loaded: {error}") })?;
        if *CONFIG.log == LogLevel::Debug {
            let Code { tier, width, .. } = &code.facts;
            let time = std::time::Duration::from_nanos(nanoseconds() - since);
            let (bytes, assumptions) = (code.object_bytes, self.assumptions());
            announce(format_args!(
                "kernel `{name}`: {tier:?} code of width {width} in {time:.1?}, {bytes} bytes, \
                 for {assumptions:?}"
            ));
        }
        if let Some(tools) = tools::tools() {
            tools.note_code(self.order());
        }
        if let Some((profiler, object)) = profiled {
            profiler.watch(&self.recipe.ir, self.order(), object, &mut code);
        }
        _ = self.made.set(Made { code, source, compile_time: stored.compile_time });
        Ok(())
    }

    fn order(&self) -> CodeOrder<'_> {
        let Recipe { ir, kernel, target, .. } = &*self.recipe;
        CodeOrder { ir, kernel, target, settings: &self.settings }
    }
}
