//! What a command buffer has recorded, and how that runs.
//!
//! A node of the command graph costs more than a small command does. So the steps are gathered into
//! *chains*, each of which is one node whose steps run in turn. All that is recorded on one in-order
//! queue is one chain. Large steps that may run at the same time are in different chains:
//!
//! ```text
//! steps:   a → b → C → e        chains:  [a b] → [C] → [e]
//!                ↘ D ↗                         ↘ [D] ↗
//! ```

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::devices::Device;
use crate::devices::cpu::pool::Runner;
use crate::object::Ref;
use crate::runtime::launch::{LaunchError, Range};
use crate::runtime::{Failure, Kernel, Work};

/// The indices of steps or of chains, in rising order.
pub type Indices = SmallVec<[u32; 4]>;

/// A recorded command.
#[derive(Clone)]
pub struct Step {
    pub work: Work,
    /// The index of its queue in the command buffer's list.
    pub queue: usize,
    /// The earlier steps that it waits for.
    pub after: Indices,
    /// Whether all later steps wait for it.
    pub is_barrier: bool,
    /// The entry point that recorded it, for `ferrocl trace`.
    pub call: &'static str,
    /// What its work was made from, if it is a launch.
    pub dispatch: Option<Arc<Dispatch>>,
}

/// A kernel's arguments and a range, as they were recorded or last updated.
pub struct Dispatch {
    /// A copy of the application's kernel object, which nothing changes.
    pub kernel: Ref<Kernel>,
    /// The range of the launch.
    pub range: Range,
}

impl Dispatch {
    /// Checks and plans the launch. While arguments are missing, it has no work yet.
    pub(super) fn plan(&self, device: &Ref<Device>) -> Result<Work, LaunchError> {
        if !self.kernel.has_all_arguments() {
            return self.kernel.check_range(device, &self.range).map(|()| Work::Nothing);
        }
        Ok(self.kernel.plan_launch(device, &self.range)?.map_or(Work::Nothing, Work::Launch))
    }
}

/// Steps that share a node of the command graph.
#[derive(Debug, PartialEq)]
pub struct Chain {
    pub queue: usize,
    pub steps: Vec<u32>,
    /// The earlier chains that it waits for.
    pub after: Indices,
    /// Whether all of its steps are small.
    pub is_small: bool,
}

/// The steps of a command buffer. An enqueue shares them, and an update then makes a copy.
#[derive(Default)]
pub struct Recording {
    steps: Vec<Step>,
    chains: OnceLock<Vec<Chain>>,
}

impl Clone for Recording {
    fn clone(&self) -> Self {
        Self::new(self.steps.clone())
    }
}

impl Recording {
    pub fn new(steps: Vec<Step>) -> Self {
        Self { steps, chains: OnceLock::new() }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn steps_mut(&mut self) -> &mut Vec<Step> {
        self.chains.take();
        &mut self.steps
    }

    pub fn chains(&self) -> &[Chain] {
        self.chains.get_or_init(|| gather(&self.steps, |step| step.work.is_small()))
    }
}

/// Adds each step to the latest chain of its queue if that holds up nothing large, and otherwise
/// begins a chain with it.
fn gather(steps: &[Step], is_small: impl Fn(&Step) -> bool) -> Vec<Chain> {
    let mut dependents = vec![0u32; steps.len()];
    steps.iter().flat_map(|step| &step.after).for_each(|&it| dependents[it as usize] += 1);
    let queues = steps.iter().map(|step| step.queue + 1).max().unwrap_or(0);
    // The chain of each queue that may still grow: no other chain waits for it.
    let mut open: Vec<Option<u32>> = vec![None; queues];
    let (mut chains, mut chain_of) = (Vec::<Chain>::new(), Vec::<u32>::with_capacity(steps.len()));
    for (index, step) in (0..).zip(steps) {
        let mut after: Indices = step.after.iter().map(|&it| chain_of[it as usize]).collect();
        let is_small = is_small(step);
        let can_join = |&number: &u32| {
            let chain = &chains[number as usize];
            let last = chain.steps[chain.steps.len() - 1];
            let is_sole_successor = dependents[last as usize] == 1 && step.after.contains(&last);
            (is_sole_successor || is_small && chain.is_small)
                && after.iter().all(|it| *it == number || chain.after.binary_search(it).is_ok())
        };
        let number = open[step.queue].filter(can_join).unwrap_or_else(|| {
            after.sort_unstable();
            after.dedup();
            for &earlier in &after {
                open[chains[earlier as usize].queue].take_if(|it| *it == earlier);
            }
            chains.push(Chain { queue: step.queue, steps: Vec::new(), after, is_small });
            *open[step.queue].insert(chains.len() as u32 - 1)
        });
        chains[number as usize].steps.push(index);
        chains[number as usize].is_small &= is_small;
        chain_of.push(number);
    }
    chains
}

/// The work of one chain of a recording.
#[derive(Clone)]
pub struct Replay {
    pub(super) recording: Arc<Recording>,
    pub(super) chain: usize,
}

impl Replay {
    pub(in crate::runtime) fn is_small(&self) -> bool {
        self.recording.chains()[self.chain].is_small
    }

    /// Stops at the first failure, since the later steps may need that one's results.
    pub(in crate::runtime) fn run(&self, runner: &Runner) -> Result<(), Failure> {
        let (steps, chain) = (self.recording.steps(), &self.recording.chains()[self.chain]);
        chain.steps.iter().try_for_each(|&index| steps[index as usize].work.prepare_and_run(runner))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name of a large step begins with a capital.
    fn step(call: &'static str, queue: usize, after: &[u32]) -> Step {
        let (work, after) = (Work::Nothing, after.into());
        Step { work, queue, after, is_barrier: false, call, dispatch: None }
    }

    fn chains(steps: &[Step]) -> Vec<Chain> {
        gather(steps, |step| step.call.starts_with(char::is_lowercase))
    }

    fn describe(steps: &[Step]) -> String {
        let describe = |chain: &Chain| {
            let names: String = chain.steps.iter().map(|&it| steps[it as usize].call).collect();
            format!("{names}{:?}", chain.after)
        };
        chains(steps).iter().map(describe).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn steps_in_a_row_and_small_independent_steps_are_one_chain() {
        let in_a_row = [step("a", 0, &[]), step("B", 0, &[0]), step("c", 0, &[1])];
        assert_eq!(describe(&in_a_row), "aBc[]");
        assert_eq!(describe(&[step("a", 0, &[]), step("b", 0, &[]), step("c", 0, &[0])]), "abc[]");
    }

    #[test]
    fn large_independent_steps_and_other_queues_get_chains_of_their_own() {
        let diamond = [
            step("a", 0, &[]),
            step("b", 0, &[0]),
            step("C", 0, &[1]),
            step("D", 0, &[1]),
            step("e", 0, &[2, 3]),
        ];
        assert_eq!(describe(&diamond), "ab[] C[0] D[0] e[1, 2]");
        let there_and_back = [step("a", 0, &[]), step("b", 1, &[0]), step("c", 0, &[0, 1])];
        assert_eq!(describe(&there_and_back), "a[] b[0] c[0, 1]");
    }

    #[test]
    fn chains_keep_every_dependency_of_random_graphs_and_have_no_cycle() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let queues = random.usize(1..4);
            let steps: Vec<_> = (0..30)
                .map(|index: u32| {
                    let after = (index.saturating_sub(5)..index).filter(|_| random.u8(..4) == 0);
                    let after: Vec<_> = after.collect();
                    step(["s", "L"][random.usize(..2)], random.usize(..queues), &after)
                })
                .collect();
            let chains = chains(&steps);
            assert_eq!(chains.iter().map(|chain| chain.steps.len()).sum::<usize>(), steps.len());
            for (number, chain) in (0..).zip(&chains) {
                assert!(chain.steps.is_sorted() && chain.after.iter().all(|&it| it < number));
                let has_run = |step: &u32| {
                    let mut earlier = chain.after.iter().map(|&it| &chains[it as usize]);
                    chain.steps.contains(step) || earlier.any(|it| it.steps.contains(step))
                };
                for step in chain.steps.iter().map(|&it| &steps[it as usize]) {
                    assert!(step.queue == chain.queue && step.after.iter().all(has_run));
                }
            }
        }
    }
}
