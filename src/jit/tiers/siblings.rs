//! What the kernels of one program learn from each other before their first launches.
//!
//! A program's kernels tend to share one size of group, so the first that is launched gives it away.

use std::sync::{Arc, Mutex, Weak};

use ferrocl_abi::specialization::GroupShape;

use super::Tiers;
use crate::sync::lock;

/// The kernels of a program that wait to hear of a size of group.
#[derive(Default)]
pub struct Siblings(Mutex<State>);

#[derive(Default)]
struct State {
    groups: Option<GroupShape>,
    waiting: Vec<Weak<Tiers>>,
}

impl Siblings {
    /// The groups that a kernel was launched in. If there are none yet, `kernel` waits for them.
    pub(super) fn groups_for(&self, kernel: &Arc<Tiers>) -> Option<GroupShape> {
        let mut state = lock(&self.0);
        let kernel = Arc::downgrade(kernel);
        if state.groups.is_none() && !state.waiting.iter().any(|it| it.ptr_eq(&kernel)) {
            state.waiting.push(kernel);
        }
        state.groups
    }

    /// Notes the groups of a launch, and returns the kernels that waited for them.
    pub(super) fn learn(&self, groups: GroupShape) -> Vec<Arc<Tiers>> {
        let mut state = lock(&self.0);
        state.groups = Some(groups);
        state.waiting.drain(..).filter_map(|kernel| kernel.upgrade()).collect()
    }
}
