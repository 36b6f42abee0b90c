//! Small commands that follow each other and that no event is asked of. They share one node of the
//! command graph, which costs more than such a command does.

use std::sync::{Arc, Mutex};

use super::error::Failure;
use super::queue::{Command, Work};
use crate::devices::cpu::pool::Runner;
use crate::sync::lock;

/// Few enough that other queues get their turn.
const MOST_COMMANDS: usize = 32;

/// Empty once it has begun to run.
pub struct Batch(Mutex<Vec<Work>>);

impl Batch {
    /// Also gives the command that runs the batch.
    pub fn beginning_with(label: u32, first: Work) -> (Arc<Self>, Command) {
        let mut works = Vec::with_capacity(MOST_COMMANDS);
        works.push(first);
        let batch = Arc::new(Self(Mutex::new(works)));
        (Arc::clone(&batch), Command::new(label, true, move |runner| batch.run(runner)))
    }

    /// Takes the work out of `command`, unless the batch is full or has begun.
    #[inline]
    pub fn take_on(&self, command: &mut Command) -> bool {
        let mut works = lock(&self.0);
        let has_room = (1..MOST_COMMANDS).contains(&works.len());
        if has_room {
            works.extend(command.work.take());
        }
        has_room
    }

    /// As in a queue, a failure does not stop what follows. The first is returned.
    fn run(&self, runner: &Runner) -> Result<(), Failure> {
        let works = std::mem::take(&mut *lock(&self.0));
        works.into_iter().map(|mut work| work(runner)).fold(Ok(()), Result::and)
    }
}
