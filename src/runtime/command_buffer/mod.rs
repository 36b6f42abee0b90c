//! Command buffers: commands that are checked and planned once, and enqueued many times.
//!
//! An enqueue takes the `Recording` as it is then, so a buffer can be updated, enqueued again or
//! released while earlier enqueues of it are under way.

mod order;
mod recording;
mod replay;

use std::sync::{Arc, Weak};

use self::order::Order;
pub use self::recording::{Dispatch, Replay};
use self::recording::{Recording, Step};
use super::launch::{LaunchError, Range};
use super::{Context, Kernel, Queue, Work};
use crate::devices::cpu::pool::PoolError;
use crate::object::{Object, Ref};
use crate::sync::{Lock, rank};

/// Why a call on a command buffer is refused.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CommandBufferError {
    /// The call is only for a buffer that is recording.
    #[error("the command buffer has been finalized")]
    Finalized,
    /// The call is only for a buffer that has been finalized.
    #[error("the command buffer has not been finalized")]
    NotFinalized,
    /// So many launches still lack arguments.
    #[error("{0} of the command buffer's launches have arguments that are not set")]
    Incomplete(usize),
    /// A wait list names no recorded command.
    #[error("{0} is not a synchronization point of this command buffer")]
    SyncPoint(u32),
    /// The buffer has as many commands as can be numbered.
    #[error("the command buffer is full")]
    Full,
    /// A launch of the kernel with this name is refused.
    #[error("kernel `{0}`: {1}")]
    Launch(String, LaunchError),
    /// The device cannot run commands.
    #[error(transparent)]
    Pool(#[from] PoolError),
}

type Result<T> = std::result::Result<T, CommandBufferError>;

fn refusal(kernel: &Kernel, error: LaunchError) -> CommandBufferError {
    CommandBufferError::Launch(kernel.signature().name.clone(), error)
}

/// Where a command buffer is in its life.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// It takes more commands.
    Recording,
    /// It is finalized, but some launch lacks arguments.
    Incomplete,
    /// It can be enqueued.
    Executable,
}

/// How the application asked for a command buffer.
#[derive(Clone)]
pub struct Settings {
    /// Its list of properties, as the application gave it.
    pub properties: Vec<u64>,
    /// Whether its launches may be updated.
    pub is_mutable: bool,
    /// Whether the application promises that no update adds groups to a launch.
    pub limits_groups: bool,
}

/// A command buffer.
pub struct CommandBuffer {
    /// The queues that commands are recorded to: at least one, all of one context.
    pub queues: Vec<Ref<Queue>>,
    /// How the application asked for it.
    pub settings: Settings,
    state: Lock<State, rank::CommandBuffer>,
}

struct State {
    recording: Arc<Recording>,
    order: Order,
    is_finalized: bool,
    /// The number of launches that lack arguments.
    incomplete: usize,
    /// One for each launch, in the order of their steps.
    launches: Vec<Ref<MutableCommand>>,
}

/// Where a command goes in a command buffer.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    /// The index of its queue in the buffer's list.
    pub queue: usize,
    /// The synchronization points that it waits for.
    pub wait_list: &'a [u32],
    /// The entry point that records it, for `ferrocl trace`.
    pub call: &'static str,
}

/// How the application recorded a launch.
#[derive(Clone)]
pub struct LaunchSettings {
    /// The application's kernel object.
    pub kernel: Ref<Kernel>,
    /// The command's list of properties, as the application gave it.
    pub properties: Vec<u64>,
    /// What an update may change, as the API's bits.
    pub updatable: u64,
}

/// The application's handle to a recorded launch. It lives as long as its command buffer.
pub struct MutableCommand {
    buffer: Weak<Object<CommandBuffer>>,
    /// Its synchronization point, which is the index of its step.
    pub sync_point: u32,
    /// The queue that it was recorded to.
    pub queue: Ref<Queue>,
    /// How the application recorded it.
    pub settings: LaunchSettings,
}

impl MutableCommand {
    /// Returns its command buffer, or none while that is being deleted.
    pub fn buffer(&self) -> Option<Ref<CommandBuffer>> {
        self.buffer.upgrade()
    }
}

impl Step {
    fn new(position: Position, work: Work) -> Self {
        let Position { queue, wait_list, call } = position;
        Self { work, queue, after: wait_list.into(), is_barrier: false, call, dispatch: None }
    }

    fn is_incomplete(&self) -> bool {
        self.dispatch.as_ref().is_some_and(|dispatch| !dispatch.kernel.has_all_arguments())
    }
}

impl CommandBuffer {
    /// Makes an empty buffer that is recording.
    pub fn new(queues: Vec<Ref<Queue>>, settings: Settings) -> Ref<Self> {
        let state = Lock::new(State {
            recording: Arc::default(),
            order: Order::new(queues.iter().map(|queue| !queue.mode().out_of_order)),
            is_finalized: false,
            incomplete: 0,
            launches: Vec::new(),
        });
        Object::new(Self { queues, settings, state })
    }

    /// Returns the context of its queues.
    pub fn context(&self) -> &Ref<Context> {
        &self.queues[0].context
    }

    /// Returns where it is in its life.
    pub fn phase(&self) -> Phase {
        match &*self.state.lock() {
            State { is_finalized: false, .. } => Phase::Recording,
            State { incomplete: 1.., .. } => Phase::Incomplete,
            _ => Phase::Executable,
        }
    }

    /// Ends the recording.
    pub fn finalize(&self) -> Result<()> {
        let was_finalized = std::mem::replace(&mut self.state.lock().is_finalized, true);
        if was_finalized { Err(CommandBufferError::Finalized) } else { Ok(()) }
    }

    /// Checks that a command with this wait list can be recorded.
    pub fn check_recording(&self, wait_list: &[u32]) -> Result<()> {
        self.state.lock().check_recording(wait_list)
    }

    /// Records a copy or a fill, and returns its synchronization point.
    pub fn record(&self, position: Position, work: Work) -> Result<u32> {
        self.state.lock().push(&Step::new(position, work))
    }

    /// Records a barrier, which all later commands wait for. Without a wait list, it waits for all
    /// earlier ones. Returns its synchronization point.
    pub fn record_barrier(&self, position: Position) -> Result<u32> {
        self.state.lock().push(&Step { is_barrier: true, ..Step::new(position, Work::Nothing) })
    }

    /// Returns the present arguments and range of one of its launches.
    pub fn dispatch(&self, command: &MutableCommand) -> Arc<Dispatch> {
        self.state.lock().dispatch(command).clone()
    }

    /// Changes some of its launches, either all of them or none. `change` gets the position in
    /// `commands` and the launch as it is so far. It may be called again if another thread makes an
    /// update meanwhile.
    pub fn update<E: From<CommandBufferError>>(
        &self,
        commands: &[Ref<MutableCommand>],
        change: impl Fn(usize, &Dispatch) -> std::result::Result<Dispatch, E>,
    ) -> std::result::Result<(), E> {
        if self.phase() == Phase::Recording {
            return Err(CommandBufferError::NotFinalized.into());
        }
        loop {
            let mut updates = std::collections::BTreeMap::new();
            for (position, command) in commands.iter().enumerate() {
                let update = updates.entry(command.sync_point).or_insert_with(|| {
                    let before = self.dispatch(command);
                    Update { command, after: before.clone(), before, work: Work::Nothing }
                });
                update.after = Arc::new(change(position, &update.after)?);
            }
            for Update { command, after, work, .. } in updates.values_mut() {
                *work =
                    after.plan(&command.queue.device).map_err(|it| refusal(&after.kernel, it))?;
            }
            let mut state = self.state.lock();
            if updates.values().all(|it| Arc::ptr_eq(state.dispatch(it.command), &it.before)) {
                updates.values_mut().for_each(|update| state.apply(update));
                return Ok(());
            }
        }
    }

    /// Returns its launch that has this synchronization point.
    pub fn launch_at(&self, sync_point: u32) -> Option<Ref<MutableCommand>> {
        let launches = &self.state.lock().launches;
        let index = launches.binary_search_by_key(&sync_point, |launch| launch.sync_point).ok()?;
        Some(launches[index].clone())
    }

    /// Returns a copy whose commands are recorded to other queues of the context. If those are
    /// fewer, they take the places of the old ones in turn.
    pub fn remap(&self, queues: Vec<Ref<Queue>>) -> Result<Ref<Self>> {
        let state = self.state.lock();
        let (recording, is_finalized) = (Arc::clone(&state.recording), state.is_finalized);
        let mut launches = state.launches.clone().into_iter();
        drop(state);

        let copy = Self::new(queues, self.settings.clone());
        for step in recording.steps() {
            let mut step = Step { queue: step.queue % copy.queues.len(), ..step.clone() };
            let Some((dispatch, launch)) =
                step.dispatch.as_ref().and_then(|it| Some((it, launches.next()?)))
            else {
                copy.state.lock().push(&step)?;
                continue;
            };
            let planned = dispatch.plan(&copy.queues[step.queue].device);
            step.work = planned.map_err(|error| refusal(&dispatch.kernel, error))?;
            copy.push_launch(&step, &launch.settings)?;
        }
        copy.state.lock().is_finalized = is_finalized;
        Ok(copy)
    }
}

impl Object<CommandBuffer> {
    /// Records a launch with the kernel's present arguments. Some may be missing if `can_defer`.
    pub fn record_launch(
        self: &Arc<Self>,
        position: Position,
        settings: &LaunchSettings,
        range: Range,
        can_defer: bool,
    ) -> Result<Ref<MutableCommand>> {
        let (kernel, device) = (&settings.kernel, &self.queues[position.queue].device);
        // Planned on the application's object, so that equal launches share a plan.
        let work = match kernel.plan_launch(device, &range) {
            Err(LaunchError::Unset(..)) if can_defer => {
                kernel.check_range(device, &range).map(|()| None)
            }
            planned => planned,
        };
        let work = work.map_err(|it| refusal(kernel, it))?.map_or(Work::Nothing, Work::Launch);
        let dispatch = Some(Arc::new(Dispatch { kernel: kernel.duplicate(), range }));
        self.push_launch(&Step { dispatch, ..Step::new(position, work) }, settings)
    }

    fn push_launch(
        self: &Arc<Self>,
        step: &Step,
        settings: &LaunchSettings,
    ) -> Result<Ref<MutableCommand>> {
        let mut state = self.state.lock();
        let command = Object::new(MutableCommand {
            buffer: Arc::downgrade(self),
            sync_point: state.push(step)?,
            queue: self.queues[step.queue].clone(),
            settings: settings.clone(),
        });
        state.launches.push(command.clone());
        Ok(command)
    }
}

/// A change to one launch. Once it is applied, it holds the old work, which may be the last to hold
/// a memory object and so must outlive the lock.
struct Update<'a> {
    command: &'a MutableCommand,
    before: Arc<Dispatch>,
    after: Arc<Dispatch>,
    work: Work,
}

impl State {
    fn check_recording(&self, wait_list: &[u32]) -> Result<()> {
        if self.is_finalized {
            return Err(CommandBufferError::Finalized);
        }
        let count = self.recording.steps().len();
        match wait_list.iter().find(|&&point| point as usize >= count) {
            Some(&point) => Err(CommandBufferError::SyncPoint(point)),
            None if count >= u32::MAX as usize => Err(CommandBufferError::Full),
            None => Ok(()),
        }
    }

    /// Borrows the step, so that a refused one is not dropped under the lock.
    fn push(&mut self, step: &Step) -> Result<u32> {
        self.check_recording(&step.after)?;
        let (steps, mut step) = (Arc::make_mut(&mut self.recording).steps_mut(), step.clone());
        self.order.place(steps, &mut step);
        self.incomplete += usize::from(step.is_incomplete());
        steps.push(step);
        Ok(steps.len() as u32 - 1)
    }

    fn dispatch(&self, command: &MutableCommand) -> &Arc<Dispatch> {
        let step = &self.recording.steps()[command.sync_point as usize];
        step.dispatch.as_ref().expect("a mutable command is a launch")
    }

    fn apply(&mut self, update: &mut Update) {
        let steps = Arc::make_mut(&mut self.recording).steps_mut();
        let step = &mut steps[update.command.sync_point as usize];
        self.incomplete -= usize::from(step.is_incomplete());
        step.dispatch = Some(Arc::clone(&update.after));
        std::mem::swap(&mut step.work, &mut update.work);
        self.incomplete += usize::from(step.is_incomplete());
    }
}
