//! Kernel launches. A [`Plan`] is made when one is enqueued, and says how it will run.

mod arguments;
mod host_call;
mod inspected;
mod plan;
mod range;
mod run;

use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use self::host_call::host_call;
use self::inspected::Inspected;
pub(super) use self::plan::Plan;
pub use self::range::Range;
use super::graph::queue::Command;
use super::objects::kernel::{Binding, Kernel};
use crate::devices::{Device, limits};
use crate::jit::toolchain::BuildFailure;
use crate::object::Ref;
use crate::sync::lock;
use crate::tools;

/// Each sentence follows the kernel's name.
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
    #[error("the local size {local:?} does not divide the global size {global:?}")]
    Uneven { local: [u64; 3], global: [u64; 3] },
    #[error("{what}: {bytes} bytes of local memory asked for, the limit is {limit}", limit = limits::LOCAL_BYTES)]
    LocalMemory { what: String, bytes: u64 },
    #[error("a group needs {0} bytes of private memory, the limit is {limit}", limit = limits::PRIVATE_BYTES)]
    PrivateMemory(u64),
    #[error("{}", .0.log.trim_end())]
    NoCode(#[from] BuildFailure),
}

impl Kernel {
    /// The command that runs the kernel with its present arguments. If no code for it exists yet,
    /// this waits for the compiler, so that the command's own time is that of the kernel.
    #[inline]
    pub fn launch(
        &self,
        label: u32,
        device: &Ref<Device>,
        range: &Range,
    ) -> Result<Command, LaunchError> {
        let code = self.code_for(device).ok_or(LaunchError::NoExecutable)?;
        let threads = device.compute_units as u64;
        let arguments = &mut *lock(&self.arguments);
        let mut held = SmallVec::<[_; 4]>::new();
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
        if range.global.contains(&0) {
            return Ok(Command::empty(label));
        }
        let plan = match &arguments.plan {
            Some(plan) if plan.serves_again(code, range) => Arc::clone(plan),
            _ => {
                let plan = Plan::new(code, arguments, range, threads).inspect_err(|error| {
                    if let LaunchError::NoCode(failure) = error {
                        self.program.add_to_log(failure);
                    }
                })?;
                Arc::clone(arguments.plan.insert(Arc::new(plan)))
            }
        };
        if let Some(tools) = tools::tools() {
            let small = plan.is_small();
            let launch = Inspected::new(tools, self, arguments, range, plan);
            return Ok(Command::new(label, small, move |runner| {
                let _held = held;
                launch.run(runner)
            }));
        }
        Ok(Command::new(label, plan.is_small(), move |runner| {
            let _held = held;
            plan.run(runner)
        }))
    }

    /// The local size that a launch gets if it names none.
    pub fn suggested_local_size(
        &self,
        device: &Ref<Device>,
        range: &Range,
    ) -> Result<[u64; 3], LaunchError> {
        let signature = self.code_for(device).ok_or(LaunchError::NoExecutable)?.signature();
        let is_unset = |binding: &Binding| matches!(binding, Binding::Unset);
        if let Some(index) = lock(&self.arguments).bindings.iter().position(is_unset) {
            return Err(LaunchError::Unset(index, signature.arguments[index].name.clone()));
        }
        range.count_items()?;
        Ok(range.local_size(signature, device.compute_units as u64))
    }
}
