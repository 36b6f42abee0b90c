//! Small commands that follow each other, and whose events nobody wants, are merged into a batch.
//! They share one node of the command graph, which costs more than such a command does.

use super::error::Failure;
use crate::devices::cpu::pool::Runner;
use crate::runtime::Work;
use crate::sync::{Lock, rank};

/// Few enough that other queues get their turn.
const MOST_COMMANDS: usize = 32;

/// The commands of a batch, in order. Empty once it has begun to run.
pub struct Batch(Lock<Vec<Work>, rank::Batch>);

impl Batch {
    pub fn new(first: Work) -> Self {
        let mut commands = Vec::with_capacity(MOST_COMMANDS);
        commands.push(first);
        Self(Lock::new(commands))
    }

    /// Takes `work` and returns true, unless the batch is full or has begun.
    #[inline]
    pub fn try_append(&self, work: &mut Work) -> bool {
        let mut commands = self.0.lock();
        let has_room = (1..MOST_COMMANDS).contains(&commands.len());
        if has_room {
            commands.push(std::mem::take(work));
        }
        has_room
    }

    /// Runs every command, since in a queue a failure stops nothing. Returns the first failure.
    pub fn run(&self, runner: &Runner) -> Result<(), Failure> {
        let commands = std::mem::take(&mut *self.0.lock());
        commands.into_iter().map(|work| work.prepare_and_run(runner)).fold(Ok(()), Result::and)
    }
}
