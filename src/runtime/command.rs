//! Commands, as data: what is to be done, apart from when.
//!
//! A [`Work`] has been checked, owns all that it uses and does not change when it runs. So it can
//! be inspected, merged into a batch, and run any number of times.

use std::sync::Arc;

use super::command_buffer::Replay;
use super::launch::{InspectedLaunch, Launch};
use super::objects::callbacks::call_application;
use super::transfer::{Copy, Fill};
use super::{Context, Failure, Memory};
use crate::devices::cpu::pool::Runner;
use crate::object::Ref;
use crate::tools;
use crate::tools::check::Checked;

/// What a command does.
#[derive(Clone, Default)]
pub enum Work {
    /// The command only takes its place in the order, as a marker or a map does.
    #[default]
    Nothing,
    /// Runs a kernel.
    Launch(Launch),
    /// Runs a kernel under the tools.
    Inspected(Arc<InspectedLaunch>),
    /// Copies a box of bytes.
    Copy(Box<Copy>),
    /// Repeats a pattern over a box of bytes.
    Fill(Box<Fill>),
    /// Frees the shared allocations of a context that start at these addresses.
    Free(Ref<Context>, Vec<usize>),
    /// Calls a function of the application.
    HostCall(Arc<HostCall>),
    /// Runs a chain of a command buffer's commands.
    Replay(Replay),
    /// Other work, under a span of `ferrocl trace`.
    Traced(Box<Traced>),
    /// Other work, with what `ferrocl check` knows of its command.
    Checked(Box<Checked>),
}

/// A function of the application as a command.
pub struct HostCall {
    /// Calls the function, with a fresh copy of any arguments that it may write.
    pub function: Box<dyn Fn() + Send + Sync>,
    /// The buffers whose addresses it is given.
    pub memory: Vec<Ref<Memory>>,
    /// Whether it is expected to be as brief as a small command.
    pub is_small: bool,
}

/// Work, with what `ferrocl trace` says of it.
#[derive(Clone)]
pub struct Traced {
    /// The entry point that enqueued it.
    pub call: &'static str,
    /// The handle of its queue.
    pub queue: usize,
    /// What runs inside the span.
    pub work: Work,
}

impl Work {
    /// Returns true if it is expected to take less time than waking a thread does, some tens of
    /// microseconds.
    #[inline]
    pub fn is_small(&self) -> bool {
        match self {
            Self::Nothing | Self::Free(..) => true,
            Self::Launch(launch) => launch.is_small(),
            Self::Inspected(inspected) => inspected.is_small(),
            Self::Copy(copy) => copy.is_small(),
            Self::Fill(fill) => fill.is_small(),
            Self::HostCall(call) => call.is_small,
            Self::Replay(replay) => replay.is_small(),
            Self::Traced(traced) => traced.work.is_small(),
            // It must have a position of its own, and so cannot join a batch.
            Self::Checked(_) => false,
        }
    }

    /// Returns false if [`Self::prepare`] has nothing to do.
    #[inline]
    pub fn needs_preparing(&self) -> bool {
        matches!(self, Self::Launch(launch) if launch.needs_preparing())
    }

    /// Does what comes right before a run, and is no part of its profiled time. Returns other work
    /// to run in its place, if that would be faster.
    #[inline]
    pub fn prepare(&self) -> Option<Self> {
        match self {
            Self::Launch(launch) if launch.needs_preparing() => launch.prepare().map(Self::Launch),
            _ => None,
        }
    }

    /// Returns when the latest run of a kernel that has children had ended apart from them.
    pub fn own_end(&self) -> Option<u64> {
        match self {
            Self::Launch(launch) => launch.own_end(),
            Self::Inspected(inspected) => inspected.own_end(),
            Self::Traced(traced) => traced.work.own_end(),
            Self::Checked(checked) => checked.work.own_end(),
            _ => None,
        }
    }

    /// Prepares the work and does it.
    #[inline]
    pub fn prepare_and_run(&self, runner: &Runner) -> Result<(), Failure> {
        self.prepare().as_ref().unwrap_or(self).run(runner)
    }

    /// Does the work on this thread, and on those that `runner` can get.
    #[inline]
    pub fn run(&self, runner: &Runner) -> Result<(), Failure> {
        match self {
            Self::Nothing => Ok(()),
            Self::Launch(launch) => launch.run(runner),
            Self::Inspected(inspected) => inspected.run(runner),
            Self::Copy(copy) => {
                let _turn = tools::take_turn();
                copy.run(runner)
            }
            Self::Fill(fill) => {
                let _turn = tools::take_turn();
                fill.run(runner)
            }
            Self::Free(context, addresses) => {
                addresses.iter().for_each(|&address| _ = context.shared_memory.free(address));
                Ok(())
            }
            Self::HostCall(call) => {
                call.memory.iter().for_each(|memory| memory.zero_if_new(Some(runner)));
                let shadows = call.memory.iter().filter_map(|it| Some((it.shadow.as_ref()?, it)));
                shadows.for_each(|(shadow, it)| {
                    shadow.note_write(it.address..it.address + it.size, true)
                });
                call_application(&call.function);
                Ok(())
            }
            Self::Replay(replay) => replay.run(runner),
            Self::Traced(traced) => traced.run(runner),
            Self::Checked(checked) => checked.around(|work| work.run(runner)),
        }
    }
}

impl Traced {
    #[cold]
    fn run(&self, runner: &Runner) -> Result<(), Failure> {
        let span = tracing::info_span!("command", name = self.call, queue = self.queue);
        span.in_scope(|| self.work.prepare_and_run(runner))
    }
}

/// Work on its way into a queue.
pub struct Command {
    /// The number by which the API knows this kind of command.
    pub command_type: u32,
    /// What it does.
    pub work: Work,
    /// Whether it wakes no worker. It is left for the thread that will wait for it, and starts a
    /// little later if none comes.
    pub small: bool,
    /// Whether it waits for all earlier commands, even on an out-of-order queue.
    pub follows_all: bool,
    /// Whether all later commands wait for it, even on an out-of-order queue.
    pub precedes_all: bool,
}

impl Command {
    /// Makes a command that is ordered by its queue and its wait list alone.
    #[inline]
    pub fn new(command_type: u32, work: Work) -> Self {
        let small = work.is_small();
        Self { command_type, work, small, follows_all: false, precedes_all: false }
    }

    /// Makes a command that only takes its place in the order.
    pub fn empty(command_type: u32) -> Self {
        Self::new(command_type, Work::Nothing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::cpu::pool::Pool;
    use crate::devices::cpu::topology::allowed_cpus;
    use crate::runtime::transfer::{self, Block, Shape};

    #[test]
    fn work_and_its_clone_can_each_run_again() {
        let mut bytes = [0u8; 8];
        let address = bytes.as_mut_ptr().expose_provenance();
        // SAFETY: `bytes` outlives every run below.
        let half = |offset| unsafe { Block::foreign(address, Shape::linear(offset, 4)) }.unwrap();
        let (fill, copy) = (transfer::fill(half(0), &[1, 2]), transfer::copy(half(0), half(4)));
        assert!(matches!((&fill, &copy), (Work::Fill(_), Work::Copy(_))) && fill.is_small());

        let clear = transfer::fill(half(0), &[0]);
        let pool = Pool::new(allowed_cpus().into(), 1, false);
        for work in [&fill, &copy, &clear, &copy.clone(), &fill] {
            pool.lead(|runner| work.run(runner)).unwrap().unwrap();
        }
        assert_eq!(bytes, [1, 2, 1, 2, 0, 0, 0, 0]);
    }
}
