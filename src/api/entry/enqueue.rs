//! What all `clEnqueue...` calls share: the queue, the wait list, the event and blocking.

use smallvec::SmallVec;

use super::prelude::*;
use crate::runtime::Command;
use crate::tools::{checker, is_tracing};

/// A checked queue and wait list, ready for a command.
pub struct Submission {
    pub queue: Borrowed<Queue>,
    pub wait_list: SmallVec<[Ref<Event>; 4]>,
    event: Out<Handle<Event>>,
}

impl Submission {
    #[inline(always)]
    pub fn new(
        command_queue: Handle<Queue>,
        event_wait_list: InSlice<Handle<Event>>,
        event: Out<Handle<Event>>,
    ) -> Result<Self> {
        let mut submission =
            Self { queue: command_queue.get()?, wait_list: SmallVec::new(), event };
        for handle in event_wait_list.optional("event_wait_list", CL_INVALID_EVENT_WAIT_LIST)? {
            let earlier = handle.get_or(CL_INVALID_EVENT_WAIT_LIST)?;
            check_context(
                submission.context(),
                Event::context(&earlier),
                "an event in the wait list",
            )?;
            submission.wait_list.push(earlier.clone());
        }
        Ok(submission)
    }

    #[inline]
    pub fn context(&self) -> &Ref<Context> {
        &self.queue.context
    }

    #[inline]
    pub fn submit(&self, command: Command) -> Result<()> {
        self.submit_and_wait_if(false, command)
    }

    #[inline]
    pub fn submit_and_wait_if(&self, blocking: bool, mut command: Command) -> Result<()> {
        if let Some(checker) = checker() {
            checker.note_command(&self.queue, &self.wait_list, &mut command.work);
            command.small = command.work.is_small();
        }
        // This thread is about to run it.
        command.small |= blocking;
        if is_tracing() {
            crate::api::ffi::trace::follow(&mut command.work, &self.queue);
        }
        if !blocking && self.event.is_null() && self.wait_list.is_empty() {
            return Ok(self.queue.enqueue_unwatched(command)?);
        }
        let event = self.queue.enqueue(command, &self.wait_list)?;
        if blocking {
            event.wait();
            checker().inspect(|checker| checker.note_seen(&event));
            self.queue.take_failure()?;
            if let Some(failure) = event.failure() {
                return Err(failure.into());
            }
        }
        self.give(event);
        Ok(())
    }

    /// As [`Self::give`], for a command that took its place by rules of its own.
    pub fn give_unsubmitted(&self, event: Ref<Event>) {
        checker().inspect(|checker| checker.note_unknown_order());
        self.give(event);
    }

    /// Gives the application the command's event, if it asked for one.
    #[inline]
    fn give(&self, event: Ref<Event>) {
        if !self.event.is_null() {
            self.event.write(Handle::give(event));
        }
    }
}
