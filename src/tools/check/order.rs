//! Knows which commands of different queues the application has put in an order.
//!
//! A *clock* has, for each queue, the number of its commands that are known to come first. A queue
//! learns from its wait lists, and from all that the host has waited for. Where that is too much, as
//! for a queue that runs out of order, a conflict is missed and none is made up.

use std::sync::{Arc, Weak};

use crate::object::{Object, Ref};
use crate::runtime::{Event, Queue};

/// With more queues than this, the clocks would cost more than the commands.
const MOST_QUEUES: usize = 64;

#[derive(Clone, Default)]
struct Clock(Vec<u64>);

impl Clock {
    fn learn(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(queue, &count)| self.raise(queue, count));
    }

    fn raise(&mut self, queue: usize, count: u64) {
        self.0.resize(self.0.len().max(queue + 1), 0);
        self.0[queue] = self.0[queue].max(count);
    }
}

/// A command's place among those of all queues.
pub struct Turn {
    /// Counted from 1.
    pub number: u32,
    /// The command in words.
    pub words: String,
    /// Queues are counted from 0, in the order of their first commands.
    pub queue: usize,
    position: u64,
    follows: Clock,
}

impl Turn {
    pub fn is_ordered_with(&self, other: &Self) -> bool {
        let follows = |one: &Self, two: &Self| one.follows.0.get(two.queue) > Some(&two.position);
        self.queue == other.queue || follows(self, other) || follows(other, self)
    }
}

#[derive(Default)]
pub struct Order {
    queues: Vec<(Weak<Object<Queue>>, Clock)>,
    host: Clock,
    turns: Vec<Arc<Turn>>,
    is_unknown: bool,
}

impl Order {
    /// Notes a command that is about to be enqueued. It gets a turn if it has `words`, as those do
    /// that use memory, and if another queue could conflict with it.
    pub fn enqueue(
        &mut self,
        queue: &Ref<Queue>,
        wait_list: &[Ref<Event>],
        words: Option<String>,
    ) -> Option<Arc<Turn>> {
        let (index, mut clock) = (self.index_of(queue)?, self.host.clone());
        for earlier in wait_list {
            match earlier.queue() {
                Some(other) => clock.learn(&self.after(other, earlier.position() + 1)?),
                None => self.give_up(),
            }
        }
        let own = &mut self.queues[index].1;
        own.learn(&clock);
        let number = u32::try_from(self.turns.len() + 1).ok()?;
        let words = words.filter(|_| queue.context.queues().len() > 1)?;
        let turn =
            Turn { number, words, queue: index, position: queue.enqueued(), follows: own.clone() };
        self.turns.push(Arc::new(turn));
        self.turns.last().cloned()
    }

    /// Notes that the host knows the first `count` commands of a queue to have ended.
    pub fn note_ended(&mut self, queue: &Ref<Queue>, count: u64) {
        if let Some(clock) = self.after(queue, count) {
            self.host.learn(&clock);
        }
    }

    /// Notes that commands are ordered in a way that clocks do not follow.
    pub fn give_up(&mut self) {
        self.is_unknown = true;
    }

    pub fn turn(&self, number: u32) -> Option<Arc<Turn>> {
        self.turns.get(number.checked_sub(1)? as usize).filter(|_| !self.is_unknown).cloned()
    }

    fn after(&mut self, queue: &Ref<Queue>, count: u64) -> Option<Clock> {
        let index = self.index_of(queue)?;
        let mut clock = self.queues[index].1.clone();
        clock.raise(index, count);
        Some(clock)
    }

    /// None once the order is unknown.
    fn index_of(&mut self, queue: &Ref<Queue>) -> Option<usize> {
        let known = self.queues.iter().position(|(it, _)| it.as_ptr() == Arc::as_ptr(queue));
        self.is_unknown |= known.is_none() && self.queues.len() == MOST_QUEUES;
        if known.is_none() && !self.is_unknown {
            self.queues.push((Arc::downgrade(queue), Clock::default()));
        }
        (!self.is_unknown).then(|| known.unwrap_or(self.queues.len() - 1))
    }
}
