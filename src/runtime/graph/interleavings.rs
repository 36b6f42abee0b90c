//! The command graph and the pool, under hundreds of schedules that Shuttle chooses.
//!
//! `cargo test -p ferrocl --lib --features model-check interleavings` runs these. A lost wake-up
//! shows as a deadlock, and a failure prints a schedule that `shuttle::replay` repeats. Shuttle
//! treats every atomic as sequentially consistent, so it does not check memory orderings.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::atomic::{AtomicU32, AtomicU64};
use shuttle::sync::mpsc::channel;
use shuttle::{Config, thread};

use super::queue::Mode;
use crate::devices::Device;
use crate::devices::cpu::pool::{Chunks, Pool, Runner};
use crate::object::{Object, Ref};
use crate::runtime::command::HostCall;
use crate::runtime::{Command, Context, Event, Failure, Queue, Work};

const SCHEDULES: usize = 200;

/// Runs `test` on a new device for each schedule, with one worker and with three.
fn explore(test: fn(&Ref<Context>)) {
    let root = Device::root().unwrap();
    for threads in [1, 3] {
        let body = move || {
            // The PCT scheduler refuses a test that never has two threads.
            thread::spawn(|| {});
            let cpus: Arc<[usize]> = (0..threads).collect();
            let pool = Pool::new(Arc::clone(&cpus), threads, false);
            let (selection, compute_units) = (root.selection, threads);
            let device = Object::new(Device { selection, cpus, compute_units, pool, origin: None });
            test(&Context::new(vec![device], Vec::new(), Default::default(), None));
        };
        let mut config = Config::new();
        (config.stack_size, config.silence_warnings) = (256 << 10, true);
        shuttle::Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), config.clone())
            .run(body);
        shuttle::Runner::new(PctScheduler::new_from_seed(1, 3, SCHEDULES), config).run(body);
    }
}

fn queue(context: &Ref<Context>, out_of_order: bool) -> Ref<Queue> {
    let mode = Mode { out_of_order, profiling: false };
    Queue::new(context.clone(), context.devices[0].clone(), mode, Vec::new())
}

fn call(is_small: bool, function: impl Fn() + Send + Sync + 'static) -> Command {
    let call = HostCall { function: Box::new(function), memory: Vec::new(), is_small };
    Command::new(0, Work::HostCall(Arc::new(call)))
}

/// The numbers of the commands that have run, in order.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u32>>>);

impl Log {
    /// Returns a command that adds `number`. It is small if the number is even.
    fn command(&self, number: u32) -> Command {
        let log = self.clone();
        call(number.is_multiple_of(2), move || {
            thread::yield_now();
            log.0.lock().unwrap().push(number);
        })
    }

    fn numbers(&self) -> Vec<u32> {
        self.0.lock().unwrap().clone()
    }
}

#[test]
fn threads_that_share_a_queue_each_see_their_commands_run_once_and_in_order() {
    explore(|context| {
        let (queue, log) = (queue(context, false), Log::default());
        let threads = [[0, 2, 4, 5], [11, 12, 14, 16]].map(|numbers| {
            let (queue, log) = (queue.clone(), log.clone());
            thread::spawn(move || {
                numbers.iter().for_each(|&it| queue.enqueue_unwatched(log.command(it)).unwrap());
                queue.finish().unwrap();
                let own: Vec<_> =
                    log.numbers().into_iter().filter(|it| numbers.contains(it)).collect();
                assert_eq!(own, numbers);
            })
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn small_commands_run_though_nobody_waits_or_flushes() {
    explore(|context| {
        let (queue, (sender, receiver)) = (queue(context, false), channel());
        for number in 0..3 {
            let sender = sender.clone();
            queue.enqueue_unwatched(call(true, move || sender.send(number).unwrap())).unwrap();
            assert_eq!(receiver.recv(), Ok(number));
        }
    });
}

#[test]
fn a_barrier_divides_an_out_of_order_queue() {
    explore(|context| {
        let (queue, log) = (queue(context, true), Log::default());
        let barrier = Command { follows_all: true, precedes_all: true, ..Command::empty(0) };
        for command in [log.command(1), log.command(2), barrier, log.command(13), log.command(14)] {
            queue.enqueue_unwatched(command).unwrap();
        }
        queue.finish().unwrap();
        assert_eq!(log.numbers().iter().map(|it| it / 10).collect::<Vec<_>>(), [0, 0, 1, 1]);
    });
}

#[test]
fn a_failure_passes_along_wait_lists_and_not_along_queues() {
    explore(|context| {
        let (one, other, log) = (queue(context, false), queue(context, false), Log::default());
        let [good, bad] = [(); 2].map(|()| Event::user(context.clone(), 0));
        let setter = [good.clone(), bad.clone()];
        let setter = thread::spawn(move || {
            assert!(setter[1].set_outcome(Err(Failure::User(-5))) && setter[0].set_outcome(Ok(())));
        });
        let first = one.enqueue(log.command(2), &[good]).unwrap();
        let failing = other.enqueue(log.command(3), &[first, bad]).unwrap();
        let dependent = one.enqueue(log.command(4), &[failing]).unwrap();
        let last = one.enqueue(log.command(6), &[]).unwrap();
        last.wait();
        assert_eq!(log.numbers(), [2, 6]);
        assert!(matches!((dependent.failure(), last.failure()), (Some(Failure::Dependency), None)));
        setter.join().unwrap();
    });
}

/// Runs a job, and checks that each chunk has run once and that no thread is left in the body.
fn run_checked_job(runner: &Runner, count: u64, stack: usize) {
    let (runs, inside) = ([const { AtomicU32::new(0) }; 8], AtomicU32::new(0));
    let body = |chunks: &mut Chunks| {
        inside.fetch_add(1, SeqCst);
        chunks.for_each(|chunk| _ = runs[chunk as usize].fetch_add(1, SeqCst));
        inside.fetch_sub(1, SeqCst);
    };
    runner.run(count, stack, body).unwrap();
    assert_eq!(inside.load(SeqCst), 0);
    assert!((0..).zip(&runs).all(|(chunk, runs)| runs.load(SeqCst) == u32::from(chunk < count)));
}

#[test]
fn leaders_that_share_the_workers_each_get_every_chunk_run_once() {
    explore(|context| {
        let leaders = [[5, 2], [3, 8]].map(|counts| {
            let device = context.devices[0].clone();
            thread::spawn(move || {
                let jobs = |runner: &Runner| counts.map(|it| run_checked_job(runner, it, 0));
                device.pool.lead(jobs).unwrap();
            })
        });
        leaders.into_iter().for_each(|leader| leader.join().unwrap());
    });
}

#[test]
fn a_job_too_deep_for_its_leader_reaches_the_workers() {
    explore(|context| context.devices[0].pool.lead(|it| run_checked_job(it, 4, 1)).unwrap());
}

#[test]
fn a_chunk_may_wait_for_the_one_before() {
    explore(|context| {
        let finished = AtomicU64::new(0);
        let in_turn = |chunks: &mut Chunks| {
            for chunk in chunks {
                while finished.load(SeqCst) < chunk {
                    thread::yield_now();
                }
                finished.store(chunk + 1, SeqCst);
            }
        };
        context.devices[0].pool.lead(|runner| runner.run(7, 0, in_turn)).unwrap().unwrap();
        assert_eq!(finished.load(SeqCst), 7);
    });
}
