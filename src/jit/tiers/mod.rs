//! Which machine code a launch gets.
//!
//! A kernel starts on *quick* code, which assumes nothing. Each kind of launch also has an
//! *optimized* version, which assumes all that is true of it; that is compiled at once for a large
//! launch, and otherwise in the background once launches have spent enough time without it. The
//! same rule then leads on to a *steady* version, with the arguments fixed that stay the same.

mod background;
mod version;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ferrocl_abi::binary::MachineCode;
use ferrocl_abi::protocol::Tier;
use ferrocl_abi::signature::{ArgumentKind, INITIALIZER, KernelSignature};
use ferrocl_abi::specialization::{Fixed, GroupShape, Specialization};

pub use self::version::{Recipe, Version};
use super::toolchain::{BuildFailure, Ir, Toolchain};
use crate::config::{CONFIG, Specialize};
use crate::devices::cpu::execution::LoadedCode;
use crate::sync::lock;
use crate::tools::is_checking;

/// A launch of this many cycles as scalar code takes longer than optimizing does.
const PLAINLY_LARGE_CYCLES: u64 = 100_000_000;
/// Optimizing takes longer for a large kernel: about this many cycles for each byte of quick code.
const OPTIMIZING_CYCLES_PER_BYTE: u64 = 40_000;
/// The cost of a work-item, in cycles, before there is any code to tell.
const LEAST_ITEM_COST: u64 = 8;
/// Past this many optimized versions, new ones serve any size of group.
const MOST_EXACT_VERSIONS: usize = 12;
/// Past this many, the general one serves.
const MOST_VERSIONS: usize = 24;
const MOST_STEADY_VERSIONS: usize = 8;
/// The sets of argument values that are watched at once.
const STEADY_CANDIDATES: usize = 4;
/// Shorter launches than this, in nanoseconds, gain nothing from fixed arguments.
const SHORTEST_STEADY_LAUNCH: u64 = 10_000;

/// About how long it takes to optimize the kernel that has this quick code.
pub fn optimizing_cycles(quick: &LoadedCode) -> u64 {
    quick.object_bytes * OPTIMIZING_CYCLES_PER_BYTE
}

pub struct Choice {
    current: Arc<Version>,
    /// Would serve better, and hears of the time that the launch takes without it.
    pub better: Option<Arc<Version>>,
}

impl Choice {
    #[inline]
    pub fn code(&self) -> &LoadedCode {
        self.current.code().expect("only a version that has its code is chosen")
    }

    pub fn is_quick(&self) -> bool {
        self.code().facts.tier == Tier::Quick
    }

    #[inline]
    pub fn better_code(&self) -> Option<&LoadedCode> {
        self.better.as_ref()?.code()
    }
}

/// All the code of one kernel.
pub struct Tiers {
    recipe: Arc<Recipe>,
    /// Assumes nothing. Under `ferrocl check` it is the checked code, and the only one.
    quick: Arc<Version>,
    versions: Mutex<Versions>,
    /// Nanoseconds for each work-item of the latest launch, as the bits of an `f32`, or zero.
    pace: AtomicU32,
}

#[derive(Default)]
struct Versions {
    /// From the program's binary, until the first launch loads it.
    shipped: Vec<MachineCode>,
    optimized: Vec<Arc<Version>>,
    /// The most recently wanted last.
    steady: Vec<Arc<Version>>,
}

impl Tiers {
    pub fn new(recipe: Recipe, shipped: Vec<MachineCode>) -> Self {
        let recipe = Arc::new(recipe);
        let is_checked = is_checking() && recipe.kernel.name != INITIALIZER;
        let first_tier = if is_checked { Tier::Checked } else { Tier::Quick };
        Self {
            quick: Version::new(&recipe, first_tier, Specialization::default()),
            recipe,
            versions: Mutex::new(Versions { shipped, ..Versions::default() }),
            pace: AtomicU32::new(0),
        }
    }

    pub fn signature(&self) -> &KernelSignature {
        &self.recipe.kernel
    }

    pub fn ir(&self) -> &Ir {
        &self.recipe.ir
    }

    /// The time that so many work-items will take on one thread, if any launch has been timed.
    #[inline]
    pub fn predict_nanoseconds(&self, items: u64) -> Option<u64> {
        let pace = f32::from_bits(self.pace.load(Relaxed));
        (pace > 0.0).then_some((pace * items as f32) as u64)
    }

    #[inline]
    pub fn record(&self, items: u64, nanoseconds: u64) {
        self.pace.store((nanoseconds.max(1) as f32 / items as f32).to_bits(), Relaxed);
    }

    /// Waits for the compiler if there is no code yet for a launch of which `facts` hold.
    pub fn choose(
        &self,
        mut facts: Specialization,
        items: u64,
        arguments: &[u8],
    ) -> Result<Choice, BuildFailure> {
        let tuning = &*CONFIG.jit;
        let settled =
            |current: Arc<Version>| current.make().map(|()| Choice { current, better: None });
        if self.quick.tier() == Tier::Checked {
            return settled(Arc::clone(&self.quick));
        }
        self.load_shipped()?;
        if Toolchain::current().is_none() {
            // Without such code, the attempt to make some tells what is missing.
            return settled(self.best_loaded(&facts).unwrap_or_else(|| Arc::clone(&self.quick)));
        }
        if tuning.tier == Some(Tier::Quick) {
            return settled(Arc::clone(&self.quick));
        }
        match tuning.specialize {
            Specialize::None => facts = Specialization::default(),
            Specialize::All => {
                facts.exceeds_caches = true;
                let all = 0..self.signature().arguments.len() as u32;
                return settled(self.optimized(&self.with_fixed(&facts, all, arguments)));
            }
            Specialize::Auto => {}
        }

        let wanted = self.optimized(&facts);
        if tuning.tier == Some(Tier::Optimized) {
            wanted.make()?;
        }
        if wanted.code().is_none()
            && let Some(current) = self.stopgap(&wanted, &facts, items)?
        {
            return Ok(Choice { current, better: Some(wanted) });
        }
        Ok(match self.steady(&wanted, items, arguments) {
            Some(steady) if steady.code().is_some() => Choice { current: steady, better: None },
            better => Choice { current: wanted, better },
        })
    }

    /// Code to run until `wanted` is made, or none after making that instead.
    fn stopgap(
        &self,
        wanted: &Version,
        facts: &Specialization,
        items: u64,
    ) -> Result<Option<Arc<Version>>, BuildFailure> {
        if let Some(loaded) = self.best_loaded(facts) {
            return Ok(Some(loaded));
        }
        let is_large = || {
            let quick = self.quick.code();
            let cost = quick.map_or(LEAST_ITEM_COST, |code| code.facts.item_cost);
            items.saturating_mul(cost)
                >= PLAINLY_LARGE_CYCLES.max(quick.map_or(0, optimizing_cycles))
        };
        // Sub-groups need LLVM anyway. A second kind of launch gets code that serves all kinds.
        let skips_quick =
            self.signature().uses_sub_groups && lock(&self.versions).optimized.len() == 1;
        if (skips_quick || is_large()) && wanted.try_make() {
            return Ok(None);
        }
        let quick = self.quick.make();
        if (quick.is_err() || is_large()) && wanted.try_make() {
            return Ok(None);
        }
        quick.map(|()| Some(Arc::clone(&self.quick)))
    }

    fn load_shipped(&self) -> Result<(), BuildFailure> {
        let versions = &mut *lock(&self.versions);
        while let Some(shipped) = versions.shipped.last() {
            let version =
                Version::new(&self.recipe, Tier::Optimized, shipped.specialization.clone());
            version.adopt(shipped.code.clone())?;
            versions.optimized.insert(0, version);
            versions.shipped.pop();
        }
        Ok(())
    }

    fn best_loaded(&self, facts: &Specialization) -> Option<Arc<Version>> {
        let serves = |it: &&Arc<Version>| it.code().is_some() && it.assumptions().admits(facts);
        lock(&self.versions).optimized.iter().rfind(serves).cloned()
    }

    /// The optimized version for such launches, with its code if the cache has it.
    fn optimized(&self, facts: &Specialization) -> Arc<Version> {
        let mut versions = lock(&self.versions);
        let known = &mut versions.optimized;
        let find = |wanted: &_| known.iter().find(|it| it.assumptions() == wanted).cloned();
        if let Some(version) = find(facts) {
            return version;
        }
        let mut loosened = facts.clone();
        if let (GroupShape::Exact(size), MOST_EXACT_VERSIONS..) = (facts.groups, known.len()) {
            loosened.groups = GroupShape::typical(size.map(u64::from));
        }
        if known.len() >= MOST_VERSIONS && find(&loosened).is_none() {
            loosened = Specialization::default();
        }
        if let Some(version) = find(&loosened) {
            return version;
        }
        let version = Version::new(&self.recipe, Tier::Optimized, loosened);
        known.push(Arc::clone(&version));
        drop(versions);
        version.look_in_cache();
        version
    }

    fn steady(&self, optimized: &Version, items: u64, arguments: &[u8]) -> Option<Arc<Version>> {
        let worth_fixing = &optimized.code()?.facts.worth_fixing;
        let is_short =
            self.predict_nanoseconds(items).is_some_and(|it| it < SHORTEST_STEADY_LAUNCH);
        if worth_fixing.is_empty() || is_short || CONFIG.jit.specialize == Specialize::None {
            return None;
        }
        let facts =
            self.with_fixed(optimized.assumptions(), worth_fixing.iter().copied(), arguments);
        let steady = &mut lock(&self.versions).steady;
        let ordered = steady.iter().filter(|version| version.is_ordered()).count();
        let version = match steady.iter().position(|version| *version.assumptions() == facts) {
            Some(index) => steady.remove(index),
            None if ordered >= MOST_STEADY_VERSIONS => return None,
            None => {
                if steady.len() - ordered >= STEADY_CANDIDATES {
                    steady.remove(steady.iter().position(|version| !version.is_ordered())?);
                }
                Version::steady(&self.recipe, facts)
            }
        };
        steady.push(Arc::clone(&version));
        Some(version)
    }

    /// Adds the values of those of the arguments that are scalars.
    fn with_fixed(
        &self,
        facts: &Specialization,
        indices: impl Iterator<Item = u32>,
        block: &[u8],
    ) -> Specialization {
        let value = |index: u32| {
            let argument = self.signature().arguments.get(index as usize)?;
            let bytes = &block[argument.offset as usize..][..argument.size as usize];
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let is_scalar =
                argument.kind == ArgumentKind::Value && matches!(bytes.len(), 1 | 2 | 4 | 8);
            is_scalar.then_some((index, Fixed::Bits(bits)))
        };
        let mut facts = facts.clone();
        facts.fixed.extend(indices.filter_map(value));
        facts.fixed.sort_unstable_by_key(|(index, _)| *index);
        facts
    }
}
