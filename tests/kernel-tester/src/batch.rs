//! Spreads numbered tests over threads, each of which has a worker for every mode.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::{Result, ensure};

use crate::mode::Mode;
use crate::worker::Worker;

#[derive(clap::Args)]
pub struct Batch {
    /// A mode's name, or settings such as TIER=optimized,WIDTH=4,CPU=x86-64; may be repeated
    #[arg(short, long = "mode", default_values = Mode::standard_names())]
    modes: Vec<Mode>,
    /// Run each test in the first mode and in just one of the others, which take turns
    #[arg(long)]
    in_turn: bool,
    /// Tests to run at once [default: one for each CPU]
    #[arg(short, long)]
    jobs: Option<NonZero<usize>>,
}

pub enum Verdict {
    Passed,
    Failed,
    /// Not run, nor will any later test be.
    End,
}

impl Batch {
    /// Runs the tests 0, 1, 2 and so on, and fails if any of them does.
    pub fn run(&self, test: impl Fn(usize, Vec<&mut Worker>) -> Verdict + Sync) -> Result<()> {
        let cache = tempfile::TempDir::with_prefix("ferrocl-test-")?;
        let jobs = self.jobs.map_or_else(thread::available_parallelism, Ok)?;
        let [next, passed, failed] = [0; 3].map(AtomicUsize::new);
        let work = || {
            let mut workers: Vec<_> =
                self.modes.iter().map(|mode| Worker::new(mode, cache.path())).collect();
            loop {
                let index = next.fetch_add(1, Relaxed);
                let turn = 1 + index % (workers.len() - 1).max(1);
                let is_due = |mode: usize| !self.in_turn || mode == 0 || mode == turn;
                let due = workers.iter_mut().enumerate().filter(|worker| is_due(worker.0));
                match test(index, due.map(|worker| worker.1).collect()) {
                    Verdict::Passed => passed.fetch_add(1, Relaxed),
                    Verdict::Failed => failed.fetch_add(1, Relaxed),
                    Verdict::End => break,
                };
            }
        };
        thread::scope(|scope| (0..jobs.get()).for_each(|_| drop(scope.spawn(work))));

        let (passed, failed) = (passed.into_inner(), failed.into_inner());
        let modes = if self.in_turn { self.modes.len().min(2) } else { self.modes.len() };
        println!("{passed} passed, {failed} failed, each in {modes} modes");
        ensure!(failed == 0, "{failed} kernels failed");
        ensure!(passed > 0, "there was nothing to run");
        Ok(())
    }
}
