//! Which orders may start, given how busy the cores are.
//!
//! The compiler runs at the application's own priority, since a process cannot take back a priority
//! that it gave up, and a launch may come to wait for any compile. So admission alone keeps the
//! compiler off the cores that kernels are using.

use crate::jit::tiers::policy::MILLISECOND;

/// With no core idle, compiles for hot kernels get one core in this many, and one at least.
const CORES_PER_HOT_JOB: usize = 4;
/// After this long, times the square of the number of jobs, a job no longer holds up the next.
const SLOW: u64 = 500 * MILLISECOND;
/// A bound on compiler processes in the background, each of which may need much memory.
const MOST_JOBS: usize = 8;
/// Other processes may be using the cores that seem idle, so guesses take at most this many.
const MOST_GUESSES: usize = 4;

/// Why a version is compiled, from the least urgent to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// A guess: its program was built.
    Built,
    /// A guess: its kernel object was created.
    Created,
    /// A guess: another kernel of its program was launched.
    Sibling,
    /// A guess: a launch that could use it was enqueued.
    Enqueued,
    /// An earlier process ordered it, and ended first.
    Remembered,
    /// Launches have spent long enough without it.
    Hot,
    /// A launch is waiting for it.
    Awaited,
    /// A launch has no other code that it may run.
    Needed,
}

impl Cause {
    pub fn is_guess(self) -> bool {
        self <= Self::Enqueued
    }
}

/// What the cores are doing.
#[derive(Clone, Debug, Default)]
pub struct Load {
    pub cores: usize,
    /// The threads that have a launch or a call of the application under way.
    pub occupied: usize,
    /// Those of them that are asleep until a compile ends.
    pub waiting: usize,
    /// The cause and the age of each compile that is under way.
    pub jobs: Vec<(Cause, u64)>,
}

impl Load {
    pub fn admits(&self, cause: Cause) -> bool {
        let jobs = self.jobs.len();
        // With no launch under way, the application is taken to use one core.
        let running = self.occupied.max(1).saturating_sub(self.waiting);
        let has_idle_core = running + jobs < self.cores;
        let count = |is_counted: &dyn Fn(Cause, u64) -> bool| {
            self.jobs.iter().filter(|&&(cause, age)| is_counted(cause, age)).count()
        };
        match cause {
            Cause::Awaited | Cause::Needed => jobs < 2 * MOST_JOBS,
            _ if jobs >= MOST_JOBS.min(self.cores + 2) => false,
            Cause::Hot => {
                let slow = SLOW * (jobs * jobs) as u64;
                let prompt = count(&|cause, age| cause >= Cause::Hot && age < slow);
                has_idle_core || prompt < self.cores.div_ceil(CORES_PER_HOT_JOB)
            }
            Cause::Remembered => has_idle_core,
            _ => has_idle_core && count(&|cause, _| cause.is_guess()) < MOST_GUESSES,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Cause::*;
    use super::*;

    fn on_two_cores(occupied: usize, waiting: usize, jobs: &[(Cause, u64)]) -> Load {
        Load { cores: 2, occupied, waiting, jobs: jobs.into() }
    }

    #[test]
    fn a_guess_takes_only_an_idle_core() {
        assert!(on_two_cores(0, 0, &[]).admits(Created));
        assert!(!on_two_cores(0, 0, &[(Built, 0)]).admits(Created));
        assert!(!on_two_cores(2, 0, &[]).admits(Remembered));
        assert!(on_two_cores(1, 1, &[(Awaited, 0)]).admits(Created));
        assert!(!Load { cores: 1, ..Load::default() }.admits(Created));
    }

    #[test]
    fn a_hot_kernel_is_held_up_by_neither_a_guess_nor_a_slow_compile() {
        assert!(on_two_cores(2, 0, &[(Created, 0)]).admits(Hot));
        assert!(!on_two_cores(2, 0, &[(Hot, SLOW / 2)]).admits(Hot));
        assert!(on_two_cores(2, 0, &[(Hot, SLOW)]).admits(Hot));
        assert!(on_two_cores(2, 0, &[(Hot, 20 * SLOW), (Hot, 10 * SLOW)]).admits(Hot));
    }

    #[test]
    fn only_a_waiting_launch_goes_past_the_bound() {
        let full = on_two_cores(2, 0, &[(Hot, u64::MAX); 4]);
        assert!(!full.admits(Hot) && full.admits(Awaited));
    }
}
