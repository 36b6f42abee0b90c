//! The pool's policy on machines that no test runs on, in simulated time.
//!
//! Made-up threads claim chunks through the real [`Segments`], and wake each other by the real
//! [`wake_ups`]. The costs are round guesses, so the results rank policies and are no measurements.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::segments::Segments;
use super::{threads_worth, wake_ups};
use crate::devices::cpu::topology::Locality;

/// The nanoseconds that waking a thread costs the waker, and that it takes until the thread runs.
const WAKE_CALL: u64 = 5_000;
const WAKE_DELAY: u64 = 50_000;

#[derive(Clone, Copy)]
struct Cpu {
    node: usize,
    cache: usize,
    /// How many times as long a chunk takes as on the fastest core.
    slowness: u64,
}

fn machine(count: usize, cpu: impl Fn(usize) -> (usize, usize, u64)) -> Vec<Cpu> {
    (0..count).map(cpu).map(|(node, cache, slowness)| Cpu { node, cache, slowness }).collect()
}

/// Two sockets of 64 cores, numbered in turn, with a cache for each eight.
fn two_sockets() -> Vec<Cpu> {
    machine(128, |cpu| (cpu % 2, cpu % 2 * 8 + cpu / 16, 1))
}

/// 16 cores of two threads each, with a cache for each eight cores.
fn split_cache() -> Vec<Cpu> {
    machine(32, |cpu| (0, cpu % 16 / 8, 1))
}

/// 8 fast cores and 16 slow ones.
fn hybrid() -> Vec<Cpu> {
    machine(24, |cpu| (0, 0, if cpu < 8 { 1 } else { 3 }))
}

struct Outcome {
    nanoseconds: u64,
    /// For each chunk, the CPU that ran it.
    ran_on: Vec<usize>,
    /// For each thread that stole, the first chunk that was not in line with its earlier ones.
    first_thefts: Vec<u64>,
}

/// Runs a job on a thread for each CPU. They take part in a random order, after the leader.
fn simulate(
    cpus: &[Cpu],
    count: u64,
    cost: impl Fn(u64) -> u64,
    are_asleep: bool,
    seed: u64,
) -> Outcome {
    let locality =
        Locality::new(cpus.iter().enumerate().map(|(it, cpu)| (cpu.node, cpu.cache, it)));
    let mut absent: Vec<_> = (0..cpus.len()).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut absent);
    let leader = absent.pop().unwrap();
    let segments = Segments::new(count, cpus.len(), &locality, leader);
    let mut events = BinaryHeap::from([Reverse((0, leader))]);
    if !are_asleep {
        events.extend(absent.drain(..).zip(1..).map(|(cpu, turn)| Reverse((turn * 10, cpu))));
    }

    let mut threads = HashMap::new();
    let mut ran_on = vec![None; count as usize];
    let (mut nanoseconds, mut thefts) = (0, HashMap::new());
    while let Some(Reverse((mut now, cpu))) = events.pop() {
        if let std::collections::hash_map::Entry::Vacant(place) = threads.entry(cpu) {
            let is_leader = cpu == leader;
            let chunks =
                if is_leader { segments.for_leader() } else { segments.for_member(&locality, cpu) };
            place.insert((chunks, None));
            let vacant = cpus.len() - threads.len();
            for _ in 0..wake_ups(vacant, vacant - absent.len(), absent.len()) {
                now += WAKE_CALL;
                events.push(Reverse((now + WAKE_DELAY, absent.pop().unwrap())));
            }
        }
        let (chunks, latest) = threads.get_mut(&cpu).unwrap();
        let Some(chunk) = chunks.next() else { continue };
        assert_eq!(ran_on[chunk as usize].replace(cpu), None);
        if latest.replace(chunk).is_some_and(|latest| chunk != latest + 1) {
            thefts.entry(cpu).or_insert(chunk);
        }
        now += cost(chunk) * cpus[cpu].slowness;
        nanoseconds = nanoseconds.max(now);
        events.push(Reverse((now, cpu)));
    }
    let ran_on = ran_on.into_iter().map(Option::unwrap).collect();
    Outcome { nanoseconds, ran_on, first_thefts: thefts.into_values().collect() }
}

/// Returns the percentage of chunks for which two runs used CPUs that differ in `domain`.
fn moved(cpus: &[Cpu], runs: &[Outcome; 2], domain: impl Fn(Cpu) -> usize) -> usize {
    let pairs = runs[0].ran_on.iter().zip(&runs[1].ran_on);
    100 * pairs.filter(|&(&a, &b)| domain(cpus[a]) != domain(cpus[b])).count()
        / runs[0].ran_on.len()
}

#[test]
fn a_chunk_stays_on_its_node_and_with_its_cache_from_job_to_job() {
    let cpus = two_sockets();
    let runs = [1, 2].map(|seed| simulate(&cpus, 128 * 32, |_| 8_000, false, seed));
    assert!(moved(&cpus, &runs, |cpu| cpu.node) <= 4);
    assert!(moved(&cpus, &runs, |cpu| cpu.cache) <= 4);
    let cpus = split_cache();
    let runs = [3, 4].map(|seed| simulate(&cpus, 32 * 32, |_| 8_000, false, seed));
    assert!(moved(&cpus, &runs, |cpu| cpu.cache) <= 13);
}

#[test]
fn uneven_chunks_are_stolen_within_a_node_and_from_many_segments() {
    let cpus = two_sockets();
    let cost = |chunk: u64| if (chunk / 32).is_multiple_of(4) { 32_000 } else { 4_000 };
    let runs = [1, 2].map(|seed| simulate(&cpus, 128 * 32, cost, false, seed));
    assert!(moved(&cpus, &runs, |cpu| cpu.node) <= 5);
    let ideal = (0..128 * 32).map(cost).sum::<u64>() / 128;
    assert!(runs[0].nanoseconds <= ideal * 12 / 10, "{} for {ideal}", runs[0].nanoseconds);
    let mut thieves = [0; 128];
    runs[0].first_thefts.iter().for_each(|chunk| thieves[*chunk as usize / 32] += 1);
    assert!(thieves.iter().sum::<u32>() >= 96 && thieves.iter().all(|&it| it <= 6), "{thieves:?}");
}

#[test]
fn fast_cores_take_over_from_slow_ones() {
    let outcome = simulate(&hybrid(), 24 * 64, |_| 8_000, false, 1);
    let ideal = 24 * 64 * 8_000 * 3 / (8 * 3 + 16);
    assert!(outcome.nanoseconds <= ideal * 105 / 100, "{} for {ideal}", outcome.nanoseconds);
}

#[test]
fn sleeping_workers_are_all_at_work_before_a_leader_could_have_called_each() {
    let outcome = simulate(&two_sockets(), 128 * 256, |_| 8_000, true, 1);
    let lost = outcome.nanoseconds - 256 * 8_000;
    assert!(lost < 127 * WAKE_CALL / 2, "{lost}");
    assert!((0..128).all(|cpu| outcome.ran_on.contains(&cpu)));
}

#[test]
fn a_short_job_is_offered_to_few_threads() {
    let offered = [12_000, 60_000, 600_000, 6_000_000].map(|time| threads_worth(time, 128));
    assert_eq!(offered, [2, 10, 100, 128]);
    assert_eq!(threads_worth(12_000, 1), 1);
}

#[test]
fn a_lone_member_gets_every_chunk_whatever_the_shape() {
    for cpus in [two_sockets(), hybrid(), machine(7, |cpu| (cpu / 3, cpu, 1))] {
        let locality = Locality::new(cpus.iter().enumerate().map(|(n, it)| (it.node, it.cache, n)));
        // The last CPU is one that the pool does not know.
        for (parts, cpu) in
            [1, 2, 5, 65, 200].into_iter().flat_map(|it| (0..=cpus.len()).map(move |cpu| (it, cpu)))
        {
            let segments = Segments::new(203, parts, &locality, 1);
            let mut chunks: Vec<_> = segments.for_member(&locality, cpu).collect();
            chunks.sort_unstable();
            assert!(chunks.into_iter().eq(0..203), "{parts} parts, CPU {cpu}");
        }
    }
}
