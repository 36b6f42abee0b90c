//! One kernel as machine code of one kind, from the wish for it until it is loaded.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use ferrocl_abi::protocol::{Code, CodeSettings, Tier};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::Specialization;
use ferrocl_abi::target::Target;

use super::background;
use crate::config::{CONFIG, LogLevel};
use crate::devices::cpu::execution::LoadedCode;
use crate::jit::toolchain::{BuildFailure, CodeOrder, Ir, StoredCode, Toolchain};
use crate::runtime::objects::context::report_error;
use crate::sync::lock;
use crate::tools;

/// How many nanoseconds launches spend without a version before it is compiled.
#[derive(Clone, Copy)]
struct Patience {
    /// For the first launch, which may well be the only one.
    first: u64,
    repeated: u64,
}

const OPTIMIZED: Patience = Patience { first: 30_000_000, repeated: 4_000_000 };
const STEADY: Patience = Patience { first: 200_000_000, repeated: 40_000_000 };
/// A launch counts for at least this much, since a kernel that is launched often will be again.
const LEAST_LAUNCH: u64 = 4_000;

/// What all versions of a kernel are made from.
pub struct Recipe {
    pub ir: Arc<Ir>,
    pub kernel: KernelSignature,
    pub target: &'static Target,
}

pub struct Version {
    recipe: Arc<Recipe>,
    settings: CodeSettings,
    code: OnceLock<LoadedCode>,
    /// Held while the compiler works. True once it has failed.
    failed: Mutex<bool>,
    patience: Patience,
    /// Nanoseconds that launches have spent without it.
    missed: AtomicU64,
    was_launched: AtomicBool,
    ordered: AtomicBool,
}

impl Version {
    pub(super) fn new(recipe: &Arc<Recipe>, tier: Tier, assumptions: Specialization) -> Arc<Self> {
        Self::with_patience(recipe, tier, assumptions, OPTIMIZED)
    }

    pub(super) fn steady(recipe: &Arc<Recipe>, assumptions: Specialization) -> Arc<Self> {
        Self::with_patience(recipe, Tier::Optimized, assumptions, STEADY)
    }

    fn with_patience(
        recipe: &Arc<Recipe>,
        tier: Tier,
        specialization: Specialization,
        patience: Patience,
    ) -> Arc<Self> {
        Arc::new(Self {
            recipe: Arc::clone(recipe),
            settings: CodeSettings { tier, specialization, width: CONFIG.jit.width },
            code: OnceLock::new(),
            failed: Mutex::new(false),
            patience,
            missed: AtomicU64::new(0),
            was_launched: AtomicBool::new(false),
            ordered: AtomicBool::new(false),
        })
    }

    #[inline]
    pub fn code(&self) -> Option<&LoadedCode> {
        self.code.get()
    }

    pub(super) fn assumptions(&self) -> &Specialization {
        &self.settings.specialization
    }

    pub(super) fn tier(&self) -> Tier {
        self.settings.tier
    }

    pub(super) fn is_ordered(&self) -> bool {
        self.ordered.load(Relaxed)
    }

    /// Hears that a running launch has spent more time without this version.
    #[inline]
    pub fn note_time(self: &Arc<Self>, nanoseconds: u64) {
        if self.is_ordered() {
            return;
        }
        let Patience { first, repeated } = self.patience;
        let patience = if self.was_launched.load(Relaxed) { repeated } else { first };
        let missed = self.missed.fetch_add(nanoseconds, Relaxed) + nanoseconds;
        if missed >= patience && !self.ordered.swap(true, Relaxed) {
            background::order(self);
        }
    }

    /// Hears that a launch has ended, with the time that it has not told of yet.
    #[inline]
    pub fn note_launch(self: &Arc<Self>, nanoseconds: u64) {
        self.note_time(nanoseconds.max(LEAST_LAUNCH));
        self.was_launched.store(true, Relaxed);
    }

    /// For code that a launch cannot do without. A failure is not final: the compiler may only
    /// have been killed.
    pub(super) fn make(&self) -> Result<(), BuildFailure> {
        match self.code() {
            Some(_) => Ok(()),
            None => self.compile(&mut lock(&self.failed)),
        }
    }

    /// For code that would only be faster. It is tried once.
    pub fn try_make(&self) -> bool {
        let mut failed = lock(&self.failed);
        if !*failed && let Err(failure) = self.compile(&mut failed) {
            drop(failed);
            let name = &self.recipe.kernel.name;
            report_error(None, &format!("kernel `{name}` could not be optimized: {failure}"));
        }
        self.code().is_some()
    }

    pub(super) fn look_in_cache(&self) {
        let start = Instant::now();
        if let Some(stored) = Toolchain::current().and_then(|it| it.cached_code(self.order())) {
            _ = self.load(stored.code, stored.file.as_deref(), start);
        }
    }

    /// Takes code from a program binary.
    pub(super) fn adopt(&self, code: Code) -> Result<(), BuildFailure> {
        self.load(code, None, Instant::now())
    }

    fn compile(&self, failed: &mut bool) -> Result<(), BuildFailure> {
        if self.code().is_some() {
            return Ok(());
        }
        let start = Instant::now();
        let Recipe { ir, kernel, .. } = &*self.recipe;
        let tier = self.settings.tier;
        let _span = tracing::info_span!("compile", name = kernel.name, program = %ir.hash(), ?tier);
        let toolchain = Toolchain::current().ok_or_else(|| BuildFailure {
            log: "the binary has no machine code for this launch, and there is no compiler".into(),
        })?;
        let stored = toolchain.code(self.order());
        stored
            .and_then(|StoredCode { code, file }| self.load(code, file.as_deref(), start))
            .inspect_err(|_| *failed = true)
    }

    fn load(&self, code: Code, file: Option<&Path>, since: Instant) -> Result<(), BuildFailure> {
        let name = &self.recipe.kernel.name;
        let loaded = LoadedCode::new(code, file, name)
            .map_err(|error| BuildFailure { log: format!("its code cannot be loaded: {error}") })?;
        if *CONFIG.log == LogLevel::Debug {
            let (Code { tier, width, .. }, time) = (&loaded.facts, since.elapsed());
            let what = format!("{tier:?} code of width {width} in {time:.1?}");
            report_error(None, &format!("kernel `{name}`: {what}, for {:?}", self.assumptions()));
        }
        if let Some(tools) = tools::tools() {
            tools.note_code(self.order());
        }
        _ = self.code.set(loaded);
        Ok(())
    }

    fn order(&self) -> CodeOrder<'_> {
        let Recipe { ir, kernel, target } = &*self.recipe;
        CodeOrder { ir, kernel, target, settings: &self.settings }
    }
}
