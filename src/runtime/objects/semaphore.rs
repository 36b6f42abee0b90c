//! Binary semaphores, as edges of the command graph.
//!
//! The n-th wait to be enqueued on a semaphore follows its n-th signal, whichever of the two is
//! enqueued first. So no call and no worker ever blocks on one, and it can be signalled again as
//! soon as the wait is enqueued.

use std::collections::VecDeque;

use crate::devices::Device;
use crate::devices::cpu::pool::PoolError;
use crate::object::{Object, Ref};
use crate::runtime::graph::event::Edge;
use crate::runtime::{Command, Context, Event, Queue};
use crate::sync::{Lock, rank};

/// A binary semaphore.
pub struct Semaphore {
    /// The context that it belongs to.
    pub context: Ref<Context>,
    /// The device whose queues may use it.
    pub device: Ref<Device>,
    /// Its list of properties, as the application gave it.
    pub properties: Vec<u64>,
    commands: Lock<Commands, rank::Semaphore>,
}

/// The commands on a semaphore, oldest first. One of `signals` and `waits` is always empty.
#[derive(Default)]
struct Commands {
    /// Signals with their waits, from the first wait that may not have ended.
    pairs: VecDeque<(Ref<Event>, Ref<Event>)>,
    /// Signals that no wait is enqueued for yet.
    signals: VecDeque<Ref<Event>>,
    /// Waits that no signal is enqueued for yet. Each is held back.
    waits: VecDeque<Ref<Event>>,
}

impl Commands {
    fn pair(&mut self, signal: Ref<Event>, wait: Ref<Event>) {
        wait.follow(&signal, Edge::WaitList);
        self.forget_ended_pairs();
        self.pairs.push_back((signal, wait));
    }

    fn forget_ended_pairs(&mut self) {
        while self.pairs.pop_front_if(|(_, wait)| wait.has_ended()).is_some() {}
    }
}

/// What a command does to semaphores.
#[derive(Clone, Copy)]
pub enum Operation {
    /// Signals each, once the command's other dependencies have ended.
    Signal,
    /// Waits for a signal of each, and takes it away.
    Wait,
}

impl Semaphore {
    /// Makes a semaphore that is not signalled.
    pub fn new(context: Ref<Context>, device: Ref<Device>, properties: Vec<u64>) -> Ref<Self> {
        Object::new(Self { context, device, properties, commands: Lock::default() })
    }

    /// Returns true from the completion of a signal until the end of its wait.
    pub fn is_signalled(&self) -> bool {
        let mut commands = self.commands.lock();
        commands.forget_ended_pairs();
        let oldest = commands.pairs.front().map(|(signal, _)| signal).or(commands.signals.front());
        oldest.is_some_and(|signal| signal.has_ended() && signal.failure().is_none())
    }

    /// Enqueues a command that signals or waits for all of `semaphores`. A wait fails if its signal
    /// does.
    pub fn enqueue(
        queue: &Ref<Queue>,
        command_type: u32,
        operation: Operation,
        semaphores: &[Ref<Self>],
        wait_list: &[Ref<Event>],
    ) -> Result<Ref<Event>, PoolError> {
        let staged = queue.stage(Command::empty(command_type))?;
        staged.require(wait_list);
        let mut is_awaited = false;
        for semaphore in semaphores {
            match operation {
                Operation::Signal => is_awaited |= semaphore.add_signal(&staged.event),
                Operation::Wait => semaphore.add_wait(&staged.event),
            }
        }
        let event = staged.release();
        // A thread may be asleep on the wait already, and would not come to run the signal.
        if is_awaited {
            queue.flush();
        }
        Ok(event)
    }

    /// Returns true if a wait was enqueued for this signal before.
    fn add_signal(&self, signal: &Ref<Event>) -> bool {
        let mut commands = self.commands.lock();
        let Some(wait) = commands.waits.pop_front() else {
            commands.signals.push_back(signal.clone());
            return false;
        };
        commands.pair(signal.clone(), wait.clone());
        wait.release(None);
        true
    }

    fn add_wait(&self, wait: &Ref<Event>) {
        let mut commands = self.commands.lock();
        match commands.signals.pop_front() {
            Some(signal) => commands.pair(signal, wait.clone()),
            None => {
                wait.hold();
                commands.waits.push_back(wait.clone());
            }
        }
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // No signal can come any more, so these would wait for ever.
        let waits = std::mem::take(&mut self.commands.lock().waits);
        waits.iter().for_each(|wait| wait.abandon());
    }
}
