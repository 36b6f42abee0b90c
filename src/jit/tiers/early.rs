//! Orders optimized code before any launch asks for it.
//!
//! A program that has run before gets what its history says is due. One that is new gets guesses:
//! code for the usual launch, on cores that are idle while the application prepares its input.

use std::sync::Arc;

use ferrocl_abi::protocol::Tier;
use ferrocl_abi::signature::ArgumentKind;
use ferrocl_abi::specialization::{GroupShape, Specialization};

use super::history::Progress;
use super::scheduler::{self, Cause, Stage};
use super::{Tiers, Version, policy};
use crate::config::{CONFIG, Specialize};
use crate::devices::Device;
use crate::jit::toolchain::Toolchain;
use crate::sync::lock;

/// A program with more kernels than this is a library, of which few kernels may be used.
const MOST_KERNELS_GUESSED_AT_BUILD: usize = 4;

impl Tiers {
    /// Notes that the kernel's program, which has this many kernels, was built.
    pub fn note_built(self: &Arc<Self>, kernels: usize) {
        if !self.may_start_early() {
            return;
        }
        for record in self.recipe.history.of_kernel(&self.signature().name) {
            if record.progress == Progress::Due && !record.is_steady {
                scheduler::order(&self.optimized(&record.assumptions).0, Cause::Remembered);
            }
        }
        if kernels <= MOST_KERNELS_GUESSED_AT_BUILD {
            self.guess(Cause::Built);
        }
    }

    /// Notes that the application has made an object for the kernel.
    pub fn note_created(self: &Arc<Self>) {
        self.guess(Cause::Created);
    }

    fn guess(self: &Arc<Self>, cause: Cause) {
        let signature = self.signature();
        // Code that does not know the size of its groups, or the formats of its images, is large,
        // and takes long to compile.
        let has_images =
            signature.arguments.iter().any(|it| matches!(it.kind, ArgumentKind::Image(..)));
        if has_images || !self.may_guess() || lock(&self.versions).was_launched {
            return;
        }
        let groups = match signature.required_group_size {
            _ if !signature.observes_groups => Some(GroupShape::default()),
            Some(size) => Some(GroupShape::Exact(size)),
            // Another kernel's groups may not divide into that many.
            None if signature.required_sub_group_count.is_some() => None,
            None => self.siblings.groups_for(self),
        };
        let Some(groups) = groups else { return };
        let usual = Specialization {
            groups,
            small_ids: true,
            zero_offset: true,
            small_objects: true,
            disjoint: true,
            ..Specialization::default()
        };
        scheduler::order(&self.optimized(&usual).0, cause);
    }

    /// Drops the guesses that have not started, or do not suit a first launch of which `facts` hold.
    pub(super) fn withdraw_guesses(&self, facts: &Specialization) {
        let versions = lock(&self.versions).optimized.clone();
        for version in &versions {
            scheduler::withdraw_guess(version, !version.suits(facts));
        }
    }

    /// Orders the version that a first launch of many `items` wants, so that it is compiled beside
    /// the quick code and not after it.
    pub(super) fn guess_from_range(
        &self,
        wanted: &Arc<Version>,
        facts: &Specialization,
        items: u64,
    ) {
        if items >= policy::LEAST_PROMISING_RANGE
            && self.may_guess()
            && self.under_way(facts).is_none()
        {
            scheduler::order(wanted, Cause::Enqueued);
        }
    }

    /// Orders the version that a first launch on quick code wants, if the launch will be `busy` for
    /// long enough to promise more. The program's other kernels then get code for the same groups.
    pub(super) fn guess_from_launch(&self, wanted: &Arc<Version>, busy: u64) {
        if busy >= policy::LEAST_PROMISING_LAUNCH && self.may_guess() {
            scheduler::order(wanted, Cause::Enqueued);
            if let groups @ GroupShape::Exact(_) = wanted.assumptions().groups {
                self.siblings.learn(groups).iter().for_each(|it| it.guess(Cause::Sibling));
            }
        }
    }

    /// A version that suits a launch of which `facts` hold, and is being compiled already.
    pub(super) fn under_way(&self, facts: &Specialization) -> Option<Arc<Version>> {
        let versions = lock(&self.versions).optimized.clone();
        versions.into_iter().rfind(|version| {
            version.suits(facts) && matches!(scheduler::stage(version), Some(Stage::Compiling(_)))
        })
    }

    fn may_guess(&self) -> bool {
        self.recipe.history.is_new && self.may_start_early()
    }

    fn may_start_early(&self) -> bool {
        CONFIG.jit.tier.is_none()
            && CONFIG.jit.specialize == Specialize::Auto
            // A dump shows the code that launches got.
            && CONFIG.tools.dump.is_none()
            && self.quick.tier() == Tier::Quick
            // With one core, none is ever idle.
            && Device::root().is_ok_and(|device| device.compute_units > 1)
            && Toolchain::current().is_some()
            && lock(&self.versions).shipped.is_empty()
    }
}
