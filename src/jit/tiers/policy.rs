//! When better code is worth compiling, and when it is worth waiting for.
//!
//! Times are in nanoseconds. *Busy* time is summed over the threads of a launch; any other time is
//! that of a clock on the wall.

use ferrocl_abi::protocol::{LoopBound, WorkTerm};

pub const MILLISECOND: u64 = 1_000_000;

/// The busy time on quick code, or on code for other groups, that earns a kernel its own code.
const PATIENCE: u64 = 4 * MILLISECOND;
/// A compile takes a core from other kernels, so it is no more than this many times as long as that.
const COMPILE_PER_PATIENCE: u64 = 32;
/// Code that is close to the best leaves less to gain. It is replaced after this much busy time,
/// and not before it has run [`RUNS_PER_COMPILE`] times as long as it took to compile.
const PATIENCE_WHEN_CLOSE: u64 = 40 * MILLISECOND;
const RUNS_PER_COMPILE: u64 = 4;
/// A run is remembered once it has spent this share of the patience.
const RECORDS_PER_PATIENCE: u64 = 4;
/// Scalar code is made about so many times as fast as vector code.
pub const SCALAR_COMPILES: u64 = 4;
/// Checked code becomes vector code once it is to run so many times as long as it took to compile.
pub const VECTOR_CHECKS: u64 = 2;
/// A shorter launch has no time for a bout between two packets.
pub const SHORTEST_CONTEST: u64 = MILLISECOND;
/// The first launch may well be the only one, so it gets this many times the patience.
pub const FIRST_LAUNCH_FACTOR: u64 = 6;
/// A launch counts for at least this much, since a kernel that is launched often will be again.
pub const LEAST_LAUNCH: u64 = 4_000;
/// A launch that will be busy for less than this is no reason to compile on an idle core.
pub const LEAST_PROMISING_LAUNCH: u64 = 50_000;
/// So many work-items take that long, whatever the kernel.
pub const LEAST_PROMISING_RANGE: u64 = 1 << 15;
/// Shorter launches than this gain nothing from fixed arguments.
pub const SHORTEST_STEADY_LAUNCH: u64 = 10_000;
/// Turns the compiler's count of cycles into time.
pub const CYCLES_PER_NANOSECOND: u64 = 3;

/// Optimizing takes about this many times as long as making quick code did, however fast or busy the
/// machine is. On polybenchGpu, Rodinia and SHOC the factor is mostly between 10 and 30.
const OPTIMIZING_FACTOR: u64 = 14;
/// That time may include the start of a compiler, so the size of quick code bounds the estimate: a
/// fixed time, and more for each byte past those of an empty kernel.
const OPTIMIZING_FIXED: u64 = 40 * MILLISECOND;
const OPTIMIZING_PER_BYTE: u64 = 60_000;
const EMPTY_OBJECT_BYTES: u64 = 2400;

/// A loop's bound that is larger than this is taken for a size that the work-items share.
const MOST_TRIPS: u64 = 1 << 16;
/// Quick code runs about this many of the compiler's instructions in a nanosecond.
const INSTRUCTIONS_PER_NANOSECOND: u64 = 3;

/// A launch that has not begun counts this many times more: the compiler would slow it, and most
/// kernels are launched again.
const FIRST_BET_FACTOR: u64 = 8;
/// A kernel that is launched again and again is expected to go on for this many times as long.
const REPEAT_FACTOR: u64 = 16;
/// That expectation holds launches up by no more than this.
const LONGEST_BET: u64 = 250 * MILLISECOND;
/// A program that has run before is expected to run this many times more.
const RERUN_FACTOR: u64 = 40;
/// Launches lose about one part in this many of their time to a compile beside them.
const SHARE_LOST_TO_A_COMPILE: u64 = 4;

/// The busy time after which code is replaced by a version that will take `compile_time` to make.
pub fn patience(is_close: bool, compile_time: u64) -> u64 {
    match is_close {
        true => PATIENCE_WHEN_CLOSE.max(RUNS_PER_COMPILE * compile_time),
        false => PATIENCE.max(compile_time / COMPILE_PER_PATIENCE),
    }
}

/// The busy time without such a version that is worth writing down, so that short runs add up.
pub fn first_record(is_close: bool, compile_time: u64) -> u64 {
    (if is_close { patience(true, compile_time) } else { PATIENCE }) / RECORDS_PER_PATIENCE
}

/// About how long it takes to optimize a kernel, from the size and the compile time of its quick code.
pub fn optimizing_time(quick_bytes: u64, quick_time: u64) -> u64 {
    let bound =
        OPTIMIZING_FIXED + quick_bytes.saturating_sub(EMPTY_OBJECT_BYTES) * OPTIMIZING_PER_BYTE;
    bound.min(quick_time.saturating_mul(OPTIMIZING_FACTOR))
}

/// About how long a launch on quick code is busy, if none has been timed. `value_of` gives an argument.
pub fn untimed_launch(items: u64, work: &[WorkTerm], value_of: impl Fn(u32) -> Option<u64>) -> u64 {
    let trips = |bound: &LoopBound| {
        let trips = value_of(bound.argument).map(|value| value.div_ceil(bound.step));
        trips.filter(|&trips| trips <= MOST_TRIPS).unwrap_or(1)
    };
    let count = |term: &WorkTerm| {
        term.bounds.iter().map(trips).fold(term.instructions, u64::saturating_mul)
    };
    let instructions = work.iter().map(count).fold(0, u64::saturating_add);
    // Branches may skip most of that, so it is trusted no further than any other bet.
    (items.saturating_mul(instructions) / INSTRUCTIONS_PER_NANOSECOND).min(2 * LONGEST_BET)
}

/// The `ahead` of a launch that has not begun, and would take so long.
pub fn before_launch(time: u64) -> u64 {
    time.saturating_add(time.saturating_mul(FIRST_BET_FACTOR).min(LONGEST_BET))
}

/// What a launch on quick code knows when it decides whether to wait for optimized code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outlook {
    /// The time that the rest of this launch would take on quick code.
    pub ahead: u64,
    /// The time that earlier launches of this process took on it.
    pub earlier: u64,
    /// The time that earlier processes lost for want of the optimized code.
    pub remembered: u64,
    /// The time that launches of this process have waited for it already.
    pub waited: u64,
    /// The expected time of the whole compile.
    pub estimate: u64,
    /// How long that has been under way.
    pub elapsed: u64,
}

impl Outlook {
    /// For a launch on optimized code, whose better version earlier runs were too short to finish.
    /// All that they lost was the core that its compile took.
    pub fn of_rerun(remembered: u64, waited: u64, estimate: u64) -> Self {
        Self {
            remembered: remembered / SHARE_LOST_TO_A_COMPILE,
            waited,
            estimate,
            ..Self::default()
        }
    }

    /// How long to wait at most, or none to run on.
    ///
    /// The limit is the time that running on is expected to lose, so a wrong estimate of the
    /// compile costs no more than that. What quick code would get done meanwhile counts for
    /// nothing: it is little, and takes a core from the compiler.
    pub fn wait_limit(&self) -> Option<u64> {
        let bet = self.earlier.saturating_mul(REPEAT_FACTOR).min(LONGEST_BET);
        let reruns = self.remembered.saturating_mul(RERUN_FACTOR);
        let allowance = self.ahead.saturating_add(bet).saturating_add(reruns);
        let limit = allowance.saturating_sub(self.waited);
        // A compile that has overrun its estimate is taken to be two thirds done.
        let remaining = self.estimate.saturating_sub(self.elapsed).max(self.elapsed / 2);
        (remaining <= limit).then_some(limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1000 * MILLISECOND;

    fn compile_of(estimate: u64) -> Outlook {
        Outlook { estimate, ..Outlook::default() }
    }

    #[test]
    fn a_first_launch_waits_no_longer_than_it_would_run() {
        let outlook = compile_of(50 * MILLISECOND);
        assert_eq!(Outlook { ahead: 10 * MILLISECOND, ..outlook }.wait_limit(), None);
        assert_eq!(Outlook { ahead: SECOND, ..outlook }.wait_limit(), Some(SECOND));
    }

    #[test]
    fn a_loop_bound_shows_a_long_launch_unless_it_is_the_size_of_the_data() {
        let bounds = vec![LoopBound { argument: 1, step: 4 }];
        let work = [WorkTerm { instructions: 20, bounds }];
        let time = |bound| untimed_launch(1 << 16, &work, |_| Some(bound));
        assert!(time(4) < MILLISECOND && time(1 << 24) < MILLISECOND);
        assert!((100 * MILLISECOND..SECOND).contains(&time(1024)));
        assert!(time(MOST_TRIPS) < SECOND);
    }

    #[test]
    fn a_few_milliseconds_earn_a_short_compile_and_not_a_long_one() {
        assert!(patience(false, 100 * MILLISECOND) < 5 * MILLISECOND);
        assert!(patience(false, 2 * SECOND) > 50 * MILLISECOND);
        assert!(first_record(false, 2 * SECOND) <= MILLISECOND);
        assert!(patience(true, 2 * SECOND) > 2 * SECOND);
    }

    #[test]
    fn a_wait_that_ran_out_is_not_repeated() {
        let outlook = Outlook { ahead: SECOND, elapsed: SECOND, waited: SECOND, ..compile_of(1) };
        assert_eq!(outlook.wait_limit(), None);
    }

    #[test]
    fn short_launches_wait_for_a_short_compile_and_never_for_a_long_one() {
        let busy = |outlook| Outlook { ahead: MILLISECOND, earlier: 60 * SECOND, ..outlook };
        assert!(busy(compile_of(50 * MILLISECOND)).wait_limit().unwrap() < SECOND / 2);
        assert_eq!(busy(compile_of(5 * SECOND)).wait_limit(), None);
        assert_eq!(busy(Outlook { elapsed: 5 * SECOND, ..compile_of(1) }).wait_limit(), None);
    }

    #[test]
    fn runs_that_keep_losing_a_core_to_one_compile_wait_for_it_in_the_end() {
        let after = |runs| Outlook::of_rerun(runs * SECOND, 0, 25 * SECOND).wait_limit();
        assert!(after(1).is_none() && after(3).is_some());
    }

    #[test]
    fn short_runs_add_up_to_a_wait() {
        let after = |runs| Outlook { remembered: runs * SECOND / 10, ..compile_of(5 * SECOND) };
        assert_eq!(after(1).wait_limit(), None);
        assert!(after(2).wait_limit().is_some_and(|limit| limit >= 5 * SECOND));
    }
}
