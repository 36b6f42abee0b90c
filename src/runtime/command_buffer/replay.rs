//! Enqueuing a command buffer.

use std::sync::Arc;

use super::recording::{Recording, Replay, Step};
use super::{CommandBuffer, CommandBufferError, Result, refusal};
use crate::object::Ref;
use crate::runtime::command::Traced;
use crate::runtime::graph::subgraph::{self, Part};
use crate::runtime::launch::{Launch, NewPlans};
use crate::runtime::{Command, Event, Queue, Work};
use crate::tools::{inspectors, is_tracing};

impl CommandBuffer {
    /// Enqueues the commands as they are now. Each of `queues` has the device of the buffer's own
    /// queue at its index.
    pub fn enqueue(
        &self,
        queues: &[Ref<Queue>],
        command_type: u32,
        wait_list: &[Ref<Event>],
    ) -> Result<Ref<Event>> {
        let recording = match inspectors() {
            None => self.with_current_plans()?,
            Some(_) => Arc::new(inspected(&*self.executable()?, queues)?),
        };
        let work = |chain| Work::Replay(Replay { recording: Arc::clone(&recording), chain });
        if let ([queue], [_]) = (queues, recording.chains()) {
            let command = Command::new(command_type, work(0));
            // The command is the last to hold the memory objects, as other commands are.
            drop(recording);
            return Ok(queue.enqueue(command, wait_list)?);
        }
        let parts = recording.chains().iter().enumerate().map(|(index, chain)| Part {
            queue: chain.queue,
            work: work(index),
            small: chain.is_small,
            after: &chain.after,
        });
        Ok(subgraph::enqueue(queues, command_type, parts, wait_list)?)
    }

    fn executable(&self) -> Result<Arc<Recording>> {
        let state = self.state.lock();
        match (state.is_finalized, state.incomplete) {
            (false, _) => Err(CommandBufferError::NotFinalized),
            (true, 0) => Ok(Arc::clone(&state.recording)),
            (true, launches) => Err(CommandBufferError::Incomplete(launches)),
        }
    }

    /// Returns the recording, after planning again each launch whose plan is outdated.
    fn with_current_plans(&self) -> Result<Arc<Recording>> {
        let recording = self.executable()?;
        let mut plans = NewPlans::default();
        let mut changes: Vec<(usize, Launch, Launch)> = Vec::new();
        for (index, step) in recording.steps().iter().enumerate() {
            if let Work::Launch(launch) = &step.work
                && launch.is_outdated()
                && let Some(fresh) = launch.planned_again(&mut plans)
            {
                changes.push((index, launch.clone(), fresh));
            }
        }
        if changes.is_empty() {
            return Ok(recording);
        }
        drop(recording);
        let mut state = self.state.lock();
        let steps = Arc::make_mut(&mut state.recording).steps_mut();
        for (index, outdated, fresh) in &mut changes {
            // An update may have replaced the launch meanwhile.
            if let Work::Launch(launch) = &mut steps[*index].work
                && launch.has_plan_of(outdated)
            {
                std::mem::swap(launch, fresh);
            }
        }
        Ok(Arc::clone(&state.recording))
    }
}

/// Returns a copy in which the tools see each command as if it were enqueued now.
#[cold]
fn inspected(recording: &Recording, queues: &[Ref<Queue>]) -> Result<Recording> {
    let inspect = |step: &Step| {
        let queue = &queues[step.queue];
        let mut work = match &step.dispatch {
            Some(it) => it
                .kernel
                .launch(&queue.device, &it.range)
                .map_err(|why| refusal(&it.kernel, why))?,
            None => step.work.clone(),
        };
        if is_tracing() && !matches!(work, Work::Nothing) {
            let (call, queue) = (step.call, Arc::as_ptr(queue).addr());
            work = Work::Traced(Box::new(Traced { call, queue, work }));
        }
        Ok(Step { work, ..step.clone() })
    };
    recording.steps().iter().map(inspect).collect::<Result<_>>().map(Recording::new)
}
