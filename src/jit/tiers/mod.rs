//! Which machine code a launch gets.
//!
//! A kernel starts on *quick* code, which assumes nothing. Each kind of launch also has an
//! *optimized* version, which assumes all that is true of it. That is compiled in the background:
//! early if a core is idle, and otherwise once launches have spent enough time without it. The same
//! rule then leads on to a *steady* version, with the arguments fixed that stay the same. Where the
//! compiler is unsure of the packet, it leads to *rival* versions first.
//!
//! | Module | Job |
//! |---|---|
//! | `version` | one kind of code of one kernel, and how much launches have missed it |
//! | `policy` | when a version is worth compiling, and worth waiting for |
//! | `fit` | which code stands in best for code that is not there yet |
//! | `contest` | whether a rival is faster |
//! | `early` | orders from before the first launch |
//! | `siblings` | the size of group that a program's kernels are likely to share |
//! | `history` | what earlier processes wanted |
//! | `scheduler` | which orders are compiled when |
//! | `explain` | all of this in words, for a trace |

mod contest;
mod early;
mod explain;
mod fit;
mod history;
mod policy;
mod scheduler;
mod siblings;
mod version;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ferrocl_abi::binary::MachineCode;
use ferrocl_abi::protocol::Tier;
use ferrocl_abi::signature::{ArgumentKind, INITIALIZER, KernelSignature};
use ferrocl_abi::specialization::{Fixed, GroupShape, Specialization};

pub use self::explain::pending;
pub use self::history::History;
use self::history::Progress;
pub use self::policy::CYCLES_PER_NANOSECOND;
use self::policy::{SHORTEST_CONTEST, SHORTEST_STEADY_LAUNCH, VECTOR_CHECKS};
pub use self::siblings::Siblings;
pub use self::version::{Recipe, Version};
use super::toolchain::{BuildFailure, Ir, Toolchain};
use crate::config::{CONFIG, Specialize};
use crate::devices::cpu::execution::LoadedCode;
use crate::sync::lock;
use crate::tools::is_checking;

/// Past this many optimized versions, new ones serve any size of group.
const MOST_EXACT_VERSIONS: usize = 12;
/// Past this many, the general one serves.
const MOST_VERSIONS: usize = 24;
const MOST_STEADY_VERSIONS: usize = 8;
/// The sets of argument values that are watched at once.
const STEADY_CANDIDATES: usize = 4;

/// The code that a launch starts on, and the code that it would rather have.
pub struct Choice {
    current: Arc<Version>,
    /// A version with no code yet that would serve better, or a rival that may. The launch tells it
    /// of its time.
    pub better: Option<Arc<Version>>,
}

impl Choice {
    fn new(current: Arc<Version>, better: Option<Arc<Version>>) -> Self {
        better.iter().for_each(|better| better.would_replace(&current));
        Self { current, better }
    }

    /// The code that was there when the choice was made.
    #[inline]
    pub fn code(&self) -> &LoadedCode {
        self.current.code().expect("only a version that has its code is chosen")
    }

    /// Whether [`Self::code`] is scalar code, which optimized code beats many times over.
    #[inline]
    pub fn is_quick(&self) -> bool {
        self.code().facts.tier == Tier::Quick
    }

    /// The code of [`Self::better`], if it has arrived since.
    #[inline]
    pub fn better_code(&self) -> Option<&LoadedCode> {
        self.better.as_ref()?.proven_code()
    }

    /// [`Self::better`] and its code, if the launch is to try that beside its own.
    #[inline]
    pub fn rival(&self) -> Option<(&Version, &LoadedCode)> {
        let rival = self.better.as_deref().filter(|better| better.is_contending())?;
        Some((rival, rival.code()?))
    }

    /// As [`Self::wait_if_worth_it`], before a launch that would be `busy` for so long.
    pub fn wait_before_launch(&self, threads: u64, busy: u64) {
        self.wait_if_worth_it(threads, policy::before_launch(busy / threads));
    }

    /// Sleeps until better code arrives, if that is likely to be sooner done than running on. The
    /// launch has `ahead` nanoseconds of work left for each of its `threads`.
    pub fn wait_if_worth_it(&self, threads: u64, ahead: u64) {
        if let Some(better) = self.better.as_ref().filter(|it| it.is_pending()) {
            better.wait_if_worth_it(&self.current, threads, ahead);
        }
    }
}

/// All the code of one kernel.
pub struct Tiers {
    recipe: Arc<Recipe>,
    /// Assumes nothing. Under `ferrocl check` it is the scalar checked code.
    quick: Arc<Version>,
    versions: Mutex<Versions>,
    siblings: Arc<Siblings>,
    /// Nanoseconds for each work-item of the latest launch, as the bits of an `f32`, or zero.
    pace: AtomicU32,
}

#[derive(Default)]
struct Versions {
    /// From the program's binary, until the first launch loads it.
    shipped: Vec<MachineCode>,
    optimized: Vec<Arc<Version>>,
    rivals: Vec<Arc<Version>>,
    /// The most recently wanted last.
    steady: Vec<Arc<Version>>,
    was_launched: bool,
    /// The time that launches on checked code were expected to take.
    checked_time: u64,
    vector_checks: Option<Arc<Version>>,
}

impl Tiers {
    /// `shipped` is the kernel's code from the program's binary.
    pub fn new(recipe: Recipe, shipped: Vec<MachineCode>, siblings: &Arc<Siblings>) -> Self {
        let recipe = Arc::new(recipe);
        let is_checked = is_checking() && recipe.kernel.name != INITIALIZER;
        let first_tier = if is_checked { Tier::Checked } else { Tier::Quick };
        Self {
            quick: Arc::new(Version::new(&recipe, first_tier, Specialization::default())),
            recipe,
            versions: Mutex::new(Versions { shipped, ..Versions::default() }),
            siblings: Arc::clone(siblings),
            pace: AtomicU32::new(0),
        }
    }

    /// The kernel.
    pub fn signature(&self) -> &KernelSignature {
        &self.recipe.kernel
    }

    /// The kernel's program.
    pub fn ir(&self) -> &Ir {
        &self.recipe.ir
    }

    /// The time that so many work-items will take on one thread, if any launch has been timed.
    #[inline]
    pub fn predict_nanoseconds(&self, items: u64) -> Option<u64> {
        let pace = f32::from_bits(self.pace.load(Relaxed));
        (pace > 0.0).then_some((pace * items as f32) as u64)
    }

    /// As [`Self::predict_nanoseconds`], with a guess from the code and the argument block if no
    /// launch has been timed.
    pub fn estimate_nanoseconds(&self, code: &LoadedCode, items: u64, arguments: &[u8]) -> u64 {
        self.predict_nanoseconds(items).unwrap_or_else(|| {
            let value_of = |index| self.scalar_bits(index, arguments);
            policy::untimed_launch(items, &code.facts.work, value_of)
        })
    }

    /// Notes the busy time of a launch that has ended.
    #[inline]
    pub fn record(&self, items: u64, nanoseconds: u64) {
        self.pace.store((nanoseconds.max(1) as f32 / items as f32).to_bits(), Relaxed);
    }

    /// Chooses the code for a launch of `items` work-items of which `facts` hold. Waits for the
    /// compiler only if there is no code yet that the launch may run.
    pub fn choose(
        &self,
        mut facts: Specialization,
        items: u64,
        arguments: &[u8],
    ) -> Result<Choice, BuildFailure> {
        let config = &*CONFIG.jit;
        let settled = |current: &Arc<Version>| {
            current.make().map(|()| Choice::new(Arc::clone(current), None))
        };
        if self.quick.tier() == Tier::Checked {
            return settled(&self.checked(items, arguments)?);
        }
        let is_first = self.begin_launch()?;
        if Toolchain::current().is_none() {
            // Without such code, the attempt to make some tells what is missing.
            return settled(self.best_loaded(&facts).as_ref().unwrap_or(&self.quick));
        }
        if config.tier == Some(Tier::Quick) {
            return settled(&self.quick);
        }
        match config.specialize {
            Specialize::None => facts = Specialization::default(),
            Specialize::All => {
                facts.exceeds_caches = true;
                let all = 0..self.signature().arguments.len() as u32;
                return settled(&self.optimized(&self.with_fixed(&facts, all, arguments)).0);
            }
            Specialize::Auto => {}
        }

        if is_first {
            self.withdraw_guesses(&facts);
        }
        let (wanted, is_new) = self.optimized(&facts);
        if (is_new || is_first) && wanted.code().is_none() {
            wanted.look_in_cache();
        }
        if config.tier == Some(Tier::Optimized) {
            wanted.make()?;
        }
        if (is_new || is_first) && wanted.code().is_none() {
            self.load_remembered(&facts);
        }
        let wanted = self.equivalent(&wanted).unwrap_or(wanted);
        if wanted.code().is_none() {
            if is_first {
                self.guess_from_range(&wanted, &facts, items);
            }
            let choice = self.stopgap(&wanted, &facts)?;
            if let Some(better) = choice.better.as_ref().filter(|_| is_first && choice.is_quick()) {
                let busy = self.estimate_nanoseconds(choice.code(), items, arguments);
                self.guess_from_launch(better, busy);
            }
            return Ok(choice);
        }
        let (champion, rival) = self.contest(wanted, items);
        Ok(match self.steady(&champion, items, arguments) {
            Some(steady) if steady.code().is_some() => Choice::new(steady, None),
            steady => Choice::new(champion, rival.or(steady)),
        })
    }

    /// Checked code is scalar until launches promise to repay the making of vector code.
    fn checked(&self, items: u64, arguments: &[u8]) -> Result<Arc<Version>, BuildFailure> {
        self.quick.make()?;
        let scalar = self.quick.code().expect("it has been made");
        let Some(&width) = scalar.facts.rivals.first() else { return Ok(Arc::clone(&self.quick)) };
        let busy = self.estimate_nanoseconds(scalar, items, arguments);
        let mut versions = lock(&self.versions);
        versions.checked_time += busy;
        if versions.checked_time < VECTOR_CHECKS * self.quick.compile_time() {
            return Ok(Arc::clone(&self.quick));
        }
        let vector = || Arc::new(self.quick.with_width(width));
        Ok(Arc::clone(versions.vector_checks.get_or_insert_with(vector)))
    }

    /// Returns `optimized` or the first rival that has beaten it, and the one to try or load next.
    fn contest(&self, optimized: Arc<Version>, items: u64) -> (Arc<Version>, Option<Arc<Version>>) {
        for &width in optimized.code().map_or(&[][..], |code| &code.facts.rivals) {
            let rival = self.rival(optimized.assumptions(), width);
            if rival.proven_code().is_some() {
                return (rival, None);
            } else if rival.is_contending() {
                let is_long =
                    self.predict_nanoseconds(items).is_none_or(|it| it >= SHORTEST_CONTEST);
                return (optimized, is_long.then_some(rival));
            } else if rival.has_won() && rival.is_pending() {
                return (optimized, Some(rival));
            }
        }
        (optimized, None)
    }

    fn rival(&self, facts: &Specialization, width: u32) -> Arc<Version> {
        let mut versions = lock(&self.versions);
        let is_it =
            |it: &&Arc<Version>| it.rival_width() == Some(width) && it.assumptions() == facts;
        if let Some(known) = versions.rivals.iter().find(is_it) {
            return Arc::clone(known);
        }
        let (rival, progress) = Version::recall(&self.recipe, facts.clone(), false, Some(width));
        versions.rivals.push(Arc::clone(&rival));
        drop(versions);
        if matches!(progress, Some(Progress::Due | Progress::Made | Progress::Won)) {
            rival.look_in_cache();
        }
        rival
    }

    /// Chooses for a launch whose own version, `wanted`, has no code yet.
    fn stopgap(
        &self,
        wanted: &Arc<Version>,
        facts: &Specialization,
    ) -> Result<Choice, BuildFailure> {
        let until_wanted = |current: &Arc<Version>| {
            let better = (!Arc::ptr_eq(current, wanted)).then(|| Arc::clone(wanted));
            Ok(Choice::new(Arc::clone(current), better))
        };
        if let Some(loaded) = self.best_loaded(facts) {
            return until_wanted(&loaded);
        }
        // Sub-groups need LLVM anyway. A second kind of launch gets code that serves all kinds.
        let has_code = || lock(&self.versions).optimized.iter().any(|it| it.code().is_some());
        if self.signature().uses_sub_groups && self.quick.code().is_none() && !has_code() {
            let soonest = self.under_way(facts).unwrap_or_else(|| Arc::clone(wanted));
            if soonest.make().is_ok() {
                return until_wanted(&soonest);
            }
        }
        if let Err(failure) = self.quick.make() {
            return wanted.make().map_err(|_| failure).and_then(|()| until_wanted(wanted));
        }
        // Optimized code may have arrived while quick code was compiled.
        if let Some(loaded) = self.best_loaded(facts) {
            return until_wanted(&loaded);
        }
        let soonest = self.under_way(facts).unwrap_or_else(|| Arc::clone(wanted));
        Ok(Choice::new(Arc::clone(&self.quick), Some(soonest)))
    }

    /// Loads the code from the program's binary. Returns true for the kernel's first launch.
    fn begin_launch(&self) -> Result<bool, BuildFailure> {
        let mut versions = lock(&self.versions);
        let is_first = !std::mem::replace(&mut versions.was_launched, true);
        if versions.shipped.is_empty() {
            return Ok(is_first);
        }
        let shipped = versions.shipped.clone();
        drop(versions);
        let load = |shipped: MachineCode| {
            let version = Version::new(&self.recipe, Tier::Optimized, shipped.specialization);
            version.adopt(shipped.code).map(|()| Arc::new(version))
        };
        let loaded = shipped.into_iter().map(load).collect::<Result<Vec<_>, _>>()?;
        let mut versions = lock(&self.versions);
        // Of several threads that got here at once, the first one's copies are kept.
        if !std::mem::take(&mut versions.shipped).is_empty() {
            versions.optimized.splice(0..0, loaded);
        }
        Ok(is_first)
    }

    /// Loads code that an earlier process made for other launches, if it can serve this one.
    fn load_remembered(&self, facts: &Specialization) {
        for record in self.recipe.history.of_kernel(&self.signature().name) {
            let serves = record.progress == Progress::Made && record.assumptions.admits(facts);
            if serves && !record.is_steady {
                let (version, _) = self.optimized(&record.assumptions);
                if version.code().is_none() {
                    version.look_in_cache();
                }
            }
        }
    }

    /// A loaded version whose code is what compiling `wanted` would give, if that has none yet.
    fn equivalent(&self, wanted: &Version) -> Option<Arc<Version>> {
        let facts = wanted.is_pending().then(|| wanted.assumptions())?;
        let is_equivalent = |it: &&Arc<Version>| {
            let own = it.assumptions();
            fit::gets_same_code(own.groups, facts.groups, it.width())
                && *facts == Specialization { groups: facts.groups, ..own.clone() }
        };
        lock(&self.versions).optimized.iter().find(is_equivalent).cloned()
    }

    fn best_loaded(&self, facts: &Specialization) -> Option<Arc<Version>> {
        let serves = |it: &&Arc<Version>| it.code().is_some() && it.assumptions().admits(facts);
        let rank = |it: &&Arc<Version>| (it.suits(facts), fit::rank(facts.groups, it.width()));
        lock(&self.versions).optimized.iter().filter(serves).max_by_key(rank).cloned()
    }

    /// Returns the optimized version for such launches, and whether it is new.
    fn optimized(&self, facts: &Specialization) -> (Arc<Version>, bool) {
        let known = &mut lock(&self.versions).optimized;
        let find = |wanted: &_| known.iter().find(|it| it.assumptions() == wanted).cloned();
        if let Some(version) = find(facts) {
            return (version, false);
        }
        let mut loosened = facts.clone();
        if let (GroupShape::Exact(size), MOST_EXACT_VERSIONS..) = (facts.groups, known.len()) {
            loosened.groups = GroupShape::typical(size.map(u64::from));
        }
        if known.len() >= MOST_VERSIONS && find(&loosened).is_none() {
            loosened = Specialization::default();
        }
        if let Some(version) = find(&loosened) {
            return (version, false);
        }
        let (version, _) = Version::recall(&self.recipe, loosened, false, None);
        known.push(Arc::clone(&version));
        (version, true)
    }

    /// The version that has this launch's values for the arguments that are worth fixing.
    fn steady(&self, optimized: &Version, items: u64, arguments: &[u8]) -> Option<Arc<Version>> {
        let worth_fixing = &optimized.code()?.facts.worth_fixing;
        let is_short =
            self.predict_nanoseconds(items).is_some_and(|it| it < SHORTEST_STEADY_LAUNCH);
        if worth_fixing.is_empty() || is_short || CONFIG.jit.specialize == Specialize::None {
            return None;
        }
        let facts =
            self.with_fixed(optimized.assumptions(), worth_fixing.iter().copied(), arguments);
        let mut versions = lock(&self.versions);
        let steady = &mut versions.steady;
        let is_candidate = |version: &Arc<Version>| version.is_pending() && !version.is_hot();
        let candidates = steady.iter().filter(|version| is_candidate(version)).count();
        let width = optimized.rival_width();
        let is_it = |it: &Arc<Version>| *it.assumptions() == facts && it.rival_width() == width;
        let (version, progress) = match steady.iter().position(is_it) {
            Some(index) => (steady.remove(index), None),
            None if steady.len() - candidates >= MOST_STEADY_VERSIONS => return None,
            None => {
                if candidates >= STEADY_CANDIDATES {
                    steady.remove(steady.iter().position(is_candidate)?);
                }
                Version::recall(&self.recipe, facts, true, width)
            }
        };
        steady.push(Arc::clone(&version));
        drop(versions);
        if matches!(progress, Some(Progress::Due | Progress::Made)) {
            version.look_in_cache();
        }
        Some(version)
    }

    /// The value of an argument, if it is a scalar.
    fn scalar_bits(&self, index: u32, block: &[u8]) -> Option<u64> {
        let argument = self.signature().arguments.get(index as usize)?;
        let bytes = &block[argument.offset as usize..][..argument.size as usize];
        let is_scalar =
            argument.kind == ArgumentKind::Value && matches!(bytes.len(), 1 | 2 | 4 | 8);
        is_scalar.then(|| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// Adds the values of those of the arguments that are scalars.
    fn with_fixed(
        &self,
        facts: &Specialization,
        indices: impl Iterator<Item = u32>,
        block: &[u8],
    ) -> Specialization {
        let value = |index| Some((index, Fixed::Bits(self.scalar_bits(index, block)?)));
        let mut facts = facts.clone();
        facts.fixed.extend(indices.filter_map(value));
        facts.fixed.sort_unstable_by_key(|(index, _)| *index);
        facts
    }
}
