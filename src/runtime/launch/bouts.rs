//! Runs a launch's code and its rival by turns, and times them.

use std::ops::Range;

use super::plan::Plan;
use crate::devices::cpu::allocation::OutOfMemory;
use crate::devices::cpu::execution::{Executor, LoadedCode};
use crate::jit::tiers::Version;
use crate::process::nanoseconds;

/// The nanoseconds of a turn: many times those of refilling the caches with the other code.
const TURN: u64 = 100_000;

/// One thread's part in a contest.
#[derive(Default)]
pub(super) struct Bouts {
    /// Of the turn that is under way.
    groups: u64,
    nanoseconds: u64,
    /// The champion's nanoseconds for a group, while it is the rival's turn.
    champion: Option<f64>,
}

impl Bouts {
    /// Takes some of `groups`, and runs them on the code whose turn it is.
    pub fn run_turn(
        &mut self,
        plan: &Plan,
        (rival, rival_code): (&Version, &LoadedCode),
        groups: &mut Range<u64>,
    ) -> Result<(), OutOfMemory> {
        let code = if self.champion.is_some() { rival_code } else { plan.choice.code() };
        let mut executor = Executor::new(&plan.call, &plan.grid, code)?;
        let (count, start) = (self.groups.clamp(1, groups.end - groups.start), nanoseconds());
        executor.run(groups.start..groups.start + count);
        self.nanoseconds += nanoseconds() - start;
        self.groups += count;
        groups.start += count;
        if self.nanoseconds >= TURN {
            let ended = std::mem::take(self);
            let pace = ended.nanoseconds as f64 / ended.groups as f64;
            match ended.champion {
                Some(champion) => rival.note_bout(champion, pace),
                None => self.champion = Some(pace),
            }
        }
        Ok(())
    }
}
