//! Decides by measurement between two packets for one kernel.
//!
//! A *rival* is a version with another width than the compiler chose. Once it is loaded, launches run
//! it and the *champion* by turns, and each pair of turns is a *bout*. Bouts are counted and not
//! summed, so that a thread that loses its core for a while spoils only one.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The rival takes over if it wins so many bouts before it has lost [`MOST_LOSSES`].
const WINS: u32 = 20;
const MOST_LOSSES: u32 = 8;
/// It wins a bout with less than this share of the champion's time.
const MARGIN: f64 = 0.95;
/// One loss, in a [`Score`].
const LOSS: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Won,
    Lost,
}

/// A rival's wins and losses. It stops changing at the verdict.
#[derive(Default)]
pub struct Score(AtomicU32);

impl Score {
    pub fn decided(verdict: Verdict) -> Self {
        Self(AtomicU32::new(if verdict == Verdict::Won { WINS } else { MOST_LOSSES * LOSS }))
    }

    #[inline]
    pub fn verdict(&self) -> Option<Verdict> {
        verdict_of(self.0.load(Relaxed))
    }

    /// Counts a bout by each side's time for a group. Returns true if it is the one that decides.
    pub fn note_bout(&self, champion: f64, rival: f64) -> bool {
        let point = if rival < MARGIN * champion { 1 } else { LOSS };
        let add = |score| verdict_of(score).is_none().then_some(score + point);
        self.0.try_update(Relaxed, Relaxed, add).is_ok_and(|old| verdict_of(old + point).is_some())
    }
}

#[inline]
fn verdict_of(score: u32) -> Option<Verdict> {
    match (score % LOSS, score / LOSS) {
        (WINS.., _) => Some(Verdict::Won),
        (_, MOST_LOSSES..) => Some(Verdict::Lost),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict_after(rival_times: &[f64]) -> Option<Verdict> {
        let score = Score::default();
        let decisive = rival_times.iter().cycle().take(100).filter(|&&it| score.note_bout(1.0, it));
        assert_eq!(decisive.count(), 1);
        score.verdict()
    }

    #[test]
    fn a_faster_rival_wins_though_some_of_its_turns_are_held_up() {
        assert_eq!(verdict_after(&[0.7, 0.8, 0.7, 0.9, 50.0]), Some(Verdict::Won));
    }

    #[test]
    fn a_rival_that_is_level_or_only_sometimes_faster_loses() {
        assert_eq!(verdict_after(&[0.98]), Some(Verdict::Lost));
        assert_eq!(verdict_after(&[0.1, 1.1]), Some(Verdict::Lost));
    }

    #[test]
    fn a_remembered_verdict_stands() {
        for verdict in [Verdict::Won, Verdict::Lost] {
            let score = Score::decided(verdict);
            assert!(!score.note_bout(1.0, 0.1) && score.verdict() == Some(verdict));
        }
    }
}
