//! Pools of more threads than a test machine may have cores.

use std::sync::atomic::AtomicU32;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use super::*;
use crate::devices::cpu::topology::allowed_cpus;

fn pool(threads: usize) -> Pool {
    let pool = Pool::new(allowed_cpus().into(), threads, false);
    pool.start().unwrap();
    pool
}

/// Whether a job ran each of its chunks exactly once.
fn runs_each_chunk_once(runner: &Runner, count: u64, stack: usize) -> bool {
    let runs: Vec<_> = (0..count).map(|_| AtomicU32::new(0)).collect();
    let outcome = runner.run(count, stack, |chunks| {
        for chunk in chunks {
            runs[chunk as usize].fetch_add(1, Relaxed);
            std::hint::black_box((0..300).map(std::hint::black_box).sum::<u32>());
        }
    });
    outcome.is_ok() && runs.into_iter().all(|runs| runs.into_inner() == 1)
}

/// A task that is followed by `left` more, and whose last one tells how all went.
struct Link {
    left: u64,
    stream: usize,
    is_right: bool,
    verdict: Sender<bool>,
    is_done: Arc<AtomicBool>,
}

impl Link {
    fn task(self) -> Task {
        let ticket = Ticket { stream: self.stream, position: self.left };
        Task { ticket, small: self.left.is_multiple_of(2), body: Arc::new(self) }
    }
}

impl Runnable for Link {
    fn run(self: Arc<Self>, runner: &Runner) -> Option<Task> {
        let link = Arc::into_inner(self)?;
        let is_right = link.is_right && runs_each_chunk_once(runner, link.left * 7 % 90, 0);
        if link.left == 0 {
            link.is_done.store(true, SeqCst);
            link.verdict.send(is_right).unwrap();
            return None;
        }
        Some(Self { left: link.left - 1, is_right, ..link }.task())
    }
}

#[test]
fn chains_of_jobs_finish_with_and_without_a_helper() {
    for pool in [1, 3, 9, 70].map(pool) {
        let submit_chains = |stream: usize| {
            for left in [0, 1, 2, 5, 30, 300] {
                let (verdict, heard) = channel();
                let is_done = Arc::new(AtomicBool::new(false));
                let link = Link { left, stream, is_right: true, verdict, is_done: is_done.clone() };
                pool.submit(link.task());
                if stream.is_multiple_of(2) {
                    let awaited = Awaited { stream, positions: left / 2..=left };
                    pool.help(&awaited, || is_done.load(SeqCst));
                }
                assert!(heard.recv().unwrap());
            }
        };
        thread::scope(|scope| (1..5).for_each(|it| _ = scope.spawn(move || submit_chains(it))));
    }
}

#[test]
fn a_job_gets_all_workers_of_a_large_pool_and_no_more_than_it_asks_for() {
    let pool = pool(70);
    for threads in [70, 3] {
        let (all_there, members) = (std::sync::Barrier::new(threads), AtomicU32::new(0));
        let body = |chunks: &mut Chunks| {
            members.fetch_add(1, SeqCst);
            all_there.wait();
            chunks.for_each(|_| thread::yield_now());
        };
        pool.lead(|runner| runner.with_threads(threads).run(500, 0, body)).unwrap().unwrap();
        assert_eq!(members.into_inner() as usize, threads);
    }
}

#[test]
fn a_chunk_may_wait_for_the_one_before() {
    let finished = AtomicU64::new(0);
    let in_turn = |chunks: &mut Chunks| {
        for chunk in chunks {
            while finished.load(SeqCst) < chunk {
                thread::sleep(std::time::Duration::from_micros(50));
            }
            finished.store(chunk + 1, SeqCst);
        }
    };
    pool(5).lead(|runner| runner.run(100, 0, in_turn)).unwrap().unwrap();
    assert_eq!(finished.into_inner(), 100);
}

#[test]
fn a_job_too_deep_for_the_caller_goes_to_the_workers() {
    let caller = thread::current().id();
    let outcome = pool(3).lead(|runner| {
        assert!(runs_each_chunk_once(runner, 50, MAX_JOB_STACK));
        assert!(matches!(runner.run(1, MAX_JOB_STACK + 1, |_| {}), Err(PoolError::Stack(_))));
        runner.run(1, MAX_JOB_STACK, |_| assert_ne!(thread::current().id(), caller))
    });
    outcome.unwrap().unwrap();
}

#[test]
fn a_panic_in_a_chunk_is_an_error_and_the_pool_goes_on() {
    let checked = pool(3).lead(|runner| {
        let outcome = runner.run(20, 0, |chunks| assert!(chunks.all(|chunk| chunk != 11)));
        matches!(outcome, Err(PoolError::Panicked)) && runs_each_chunk_once(runner, 20, 0)
    });
    assert!(checked.unwrap());
}
