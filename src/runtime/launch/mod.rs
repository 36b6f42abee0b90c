//! Kernel launches, in three steps.
//!
//! | Step | Does | When |
//! |---|---|---|
//! | `snapshot.rs` | checks the range and copies the arguments | at enqueue, under the kernel's lock |
//! | `plan.rs` | chooses code, groups and threads; may wait for the compiler | at enqueue, with no lock held |
//! | `run.rs` | runs the groups and times them | on the pool, any number of times |
//!
//! A kernel that enqueues others runs with them as one command, in `family/`.

mod arguments;
mod bouts;
mod family;
mod host_call;
mod inspected;
mod plan;
mod range;
mod run;
mod snapshot;

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use self::family::Parent;
pub(crate) use self::host_call::host_call;
use self::inspected::Inspected;
pub(super) use self::plan::Plan;
pub use self::range::Range;
use self::snapshot::Snapshot;
use super::objects::kernel::{Arguments, Binding, Kernel, State};
use super::{Failure, Memory, Work};
use crate::devices::cpu::pool::Runner;
use crate::devices::{Device, limits};
use crate::jit::toolchain::BuildFailure;
use crate::object::Ref;
use crate::tools;

/// Why a launch is refused. Each sentence follows the kernel's name, and says what the case is.
#[allow(missing_docs)]
#[derive(Clone, Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("its program was not built for the queue's device")]
    NoExecutable,
    #[error("argument {0} (`{1}`) has not been set")]
    Unset(usize, String),
    #[error("the memory object of argument {0} (`{1}`) has been released")]
    Released(usize, String),
    #[error("the global size {0:?} has more work-items than a size_t can count")]
    GlobalSize([u64; 3]),
    #[error("the offset {offset:?} plus the global size {global:?} does not fit in a size_t")]
    Offset { offset: [u64; 3], global: [u64; 3] },
    #[error("the local size is {0:?}, the limit in each dimension is {limit}", limit = limits::GROUP_SIZE)]
    ItemSize([u64; 3]),
    #[error("the local size is {local:?}, and a group has from 1 to {limit} work-items")]
    GroupSize { local: [u64; 3], limit: u64 },
    #[error("the local size is {local:?}, and the kernel requires {required:?}")]
    RequiredSize { local: [u64; 3], required: [u64; 3] },
    #[error(
        "the local size {local:?} does not make the {required} sub-groups that the kernel requires"
    )]
    SubGroupCount { local: [u64; 3], required: u32 },
    #[error("the local size {local:?} does not divide the global size {global:?}")]
    Uneven { local: [u64; 3], global: [u64; 3] },
    #[error("{what}: {bytes} bytes of local memory asked for, the limit is {limit}", limit = limits::LOCAL_BYTES)]
    LocalMemory { what: String, bytes: u64 },
    #[error("a group needs {0} bytes of private memory, the limit is {limit}", limit = limits::PRIVATE_BYTES)]
    PrivateMemory(u64),
    #[error("{}", .0.log.trim_end())]
    NoCode(#[from] BuildFailure),
}

/// A planned launch, with the memory objects that it keeps alive.
#[derive(Clone)]
pub struct Launch {
    plan: Arc<Plan>,
    memory: SmallVec<[Ref<Memory>; 4]>,
    /// Present if the kernel uses device-side queues.
    parent: Option<Arc<Parent>>,
}

impl Launch {
    #[inline]
    pub(super) fn is_small(&self) -> bool {
        self.plan.is_small() && self.parent.is_none()
    }

    pub(super) fn own_end(&self) -> Option<u64> {
        self.parent.as_ref()?.own_end()
    }

    /// Returns true if better code may have come since the plan was made, and could matter.
    #[inline]
    pub(super) fn needs_preparing(&self) -> bool {
        self.plan.choice.better.is_some() && !self.is_small()
    }

    /// Runs on the thread that is about to run the launch, before its start is stamped. Returns the
    /// launch with a new plan if better code has come.
    pub(super) fn prepare(&self) -> Option<Self> {
        let plan = self.plan.await_better_code()?;
        Some(Self { plan: Arc::new(plan), ..self.clone() })
    }

    /// Returns true if a recorded launch should be [planned again](Self::planned_again).
    #[inline]
    pub(super) fn is_outdated(&self) -> bool {
        self.plan.is_outdated()
    }

    /// Returns the launch with a plan for its best code and its measured time, or none if that
    /// cannot be had. Launches that shared a plan share the new one, through `made`.
    pub(super) fn planned_again(&self, made: &mut NewPlans) -> Option<Self> {
        let make = || Plan::new(self.plan.snapshot(), self.plan.measured()).ok().map(Arc::new);
        let plan = made.0.entry(Arc::as_ptr(&self.plan)).or_insert_with(make).clone()?;
        Some(Self { plan, ..self.clone() })
    }

    pub(super) fn has_plan_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.plan, &other.plan)
    }

    #[inline]
    pub(super) fn run(&self, runner: &Runner) -> Result<(), Failure> {
        self.zero_new_memory(runner);
        match &self.parent {
            None => self.plan.run(runner),
            Some(parent) => parent.run(&self.plan, runner, |plan| plan.run(runner)),
        }
    }

    #[inline]
    fn zero_new_memory(&self, runner: &Runner) {
        self.memory.iter().for_each(|memory| memory.zero_if_new(Some(runner)));
    }
}

/// The plans that replace outdated ones, by the addresses of those.
#[derive(Default)]
pub(super) struct NewPlans(HashMap<*const Plan, Option<Arc<Plan>>>);

/// A launch, and what the tools have taken of its arguments.
pub struct InspectedLaunch {
    launch: Launch,
    inspected: Inspected,
}

impl InspectedLaunch {
    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.launch.plan.kernel.signature().name
    }

    pub(super) fn is_small(&self) -> bool {
        self.launch.is_small()
    }

    #[cold]
    pub(super) fn run(&self, runner: &Runner) -> Result<(), Failure> {
        self.launch.zero_new_memory(runner);
        let run = |plan: &Plan| self.inspected.run(plan, runner);
        match &self.launch.parent {
            None => run(&self.launch.plan),
            Some(parent) => parent.run(&self.launch.plan, runner, run),
        }
    }

    pub(super) fn own_end(&self) -> Option<u64> {
        self.launch.own_end()
    }
}

impl Kernel {
    /// Returns the work that runs the kernel with its present arguments. If no code for it exists
    /// yet, this waits for the compiler, so that the command's own time is that of the kernel.
    #[inline]
    pub fn launch(&self, device: &Ref<Device>, range: &Range) -> Result<Work, LaunchError> {
        let Some(launch) = self.plan_launch(device, range)? else { return Ok(Work::Nothing) };
        let Some(tools) = tools::inspectors() else { return Ok(Work::Launch(launch)) };
        let arguments = self.state.lock().arguments.clone();
        let inspected = Inspected::new(tools, self, &arguments, &launch.plan);
        Ok(Work::Inspected(Arc::new(InspectedLaunch { launch, inspected })))
    }

    /// Returns a launch that the tools do not see, or none if the range is empty.
    #[inline]
    pub(super) fn plan_launch(
        &self,
        device: &Ref<Device>,
        range: &Range,
    ) -> Result<Option<Launch>, LaunchError> {
        let code = self.code_for(device).ok_or(LaunchError::NoExecutable)?;
        let threads = device.compute_units as u64;
        let parent = code.blocks.as_ref().map(|it| Parent::new(&self.program.context, device, it));
        // Declared before the lock is taken, so that no object is deleted under it.
        let mut memory = SmallVec::new();
        let state = self.state.lock();
        let State { arguments, revision, latest_plan } = &*state;
        self.hold_memory(arguments, &mut memory)?;
        if range.global.contains(&0) {
            return Ok(None);
        }
        if let Some((planned_for, plan)) = latest_plan
            && planned_for == revision
            && plan.serves_again(code, range, threads)
        {
            return Ok(Some(Launch { plan: Arc::clone(plan), memory, parent }));
        }
        let (snapshot, revision) = (Snapshot::take(code, arguments, range, threads)?, *revision);
        drop(state);

        let plan = Arc::new(Plan::new(snapshot, None).inspect_err(|error| {
            if let LaunchError::NoCode(failure) = error {
                self.program.add_to_log(failure);
            }
        })?);
        if plan.is_small() {
            let replaced = self.state.lock().latest_plan.replace((revision, Arc::clone(&plan)));
            // A plan may be the last to hold some code, which is not unloaded under the lock.
            drop(replaced);
        }
        Ok(Some(Launch { plan, memory, parent }))
    }

    /// Checks that every argument is set, and adds their memory objects to `held`.
    #[inline]
    fn hold_memory(
        &self,
        arguments: &Arguments,
        held: &mut SmallVec<[Ref<Memory>; 4]>,
    ) -> Result<(), LaunchError> {
        for (index, binding) in arguments.bindings.iter().enumerate() {
            let name = || self.signature().arguments[index].name.clone();
            match binding {
                Binding::Unset => return Err(LaunchError::Unset(index, name())),
                Binding::Memory { object, .. } => {
                    held.push(
                        object.upgrade().ok_or_else(|| LaunchError::Released(index, name()))?,
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Checks all of a launch that does not depend on its arguments.
    pub(super) fn check_range(
        &self,
        device: &Ref<Device>,
        range: &Range,
    ) -> Result<(), LaunchError> {
        let signature = self.code_for(device).ok_or(LaunchError::NoExecutable)?.signature();
        if range.count_items()? == 0 { Ok(()) } else { range.check_local_size(signature) }
    }

    /// Returns the local size that a launch gets if it names none.
    pub fn suggested_local_size(
        &self,
        device: &Ref<Device>,
        range: &Range,
    ) -> Result<[u64; 3], LaunchError> {
        let signature = self.code_for(device).ok_or(LaunchError::NoExecutable)?.signature();
        let is_unset = |binding: &Binding| matches!(binding, Binding::Unset);
        if let Some(index) = self.state.lock().arguments.bindings.iter().position(is_unset) {
            return Err(LaunchError::Unset(index, signature.arguments[index].name.clone()));
        }
        range.count_items()?;
        Ok(range.local_size(signature, device.compute_units as u64))
    }
}
