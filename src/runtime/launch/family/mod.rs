//! Device-side enqueue: a kernel, and all that it and its descendants enqueue, as one command.
//!
//! Children start once the launch that enqueued them has ended, which every flag allows. They run in
//! *waves* of those that are ready, so nothing recurses however deep a chain is.

mod graph;
mod requests;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use self::graph::{Graph, NodeId};
pub(super) use self::requests::answer;
use super::{Inspected, Plan, Snapshot};
use crate::devices::Device;
use crate::devices::cpu::pool::{MAX_JOB_STACK, Runner};
use crate::object::Ref;
use crate::process::nanoseconds;
use crate::runtime::objects::device_queue::{Available, Room};
use crate::runtime::objects::program::Blocks;
use crate::runtime::{Context, Failure};
use crate::sync::lock;
use crate::tools::check::Objects;
use crate::tools::inspectors;

/// A wave takes the latest of the ready children. Going deep first keeps a tree's queue short.
const WAVE: usize = 256;
/// Fewer small children than this are over before a second thread could help.
const LEAST_SHARED: usize = 16;
/// For the driver's frames between a wave's job and a child's code.
const STACK_MARGIN: usize = 64 << 10;

/// What a launch that uses device-side queues takes along when it is enqueued.
pub(super) struct Parent {
    context: Ref<Context>,
    available: Available,
    blocks: Arc<Blocks>,
    threads: u64,
    /// When the work-items of its latest run had ended, or zero.
    own_end: AtomicU64,
}

/// One run of a parent.
struct Family<'a> {
    parent: &'a Parent,
    graph: Mutex<Graph<Child>>,
    has_explained_refusal: AtomicBool,
}

/// A command on a device-side queue.
struct Child {
    /// None for a marker, or for an empty range.
    launch: Option<Snapshot>,
    /// For `ferrocl check`.
    objects: Objects,
    _room: Room,
}

/// What a running launch gives the driver with each request.
struct Member<'a> {
    family: &'a Family<'a>,
    /// None for the launch of the host.
    node: Option<NodeId>,
}

/// A child that is about to run.
struct Planned<'a> {
    member: &'a Member<'a>,
    plan: Plan,
    inspected: Option<Inspected>,
}

impl Parent {
    #[cold]
    pub fn new(context: &Ref<Context>, device: &Ref<Device>, blocks: &Arc<Blocks>) -> Arc<Self> {
        Arc::new(Self {
            context: Arc::clone(context),
            available: context.device_queues.of(device),
            blocks: Arc::clone(blocks),
            threads: device.compute_units as u64,
            own_end: AtomicU64::new(0),
        })
    }

    pub fn own_end(&self) -> Option<u64> {
        Some(self.own_end.load(Relaxed)).filter(|&time| time > 0)
    }

    /// Has `run_first` run a plan like `plan`, and then runs all of its descendants.
    #[cold]
    pub fn run(
        &self,
        plan: &Plan,
        runner: &Runner,
        run_first: impl FnOnce(&Plan) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let family =
            Family { parent: self, graph: Mutex::default(), has_explained_refusal: false.into() };
        let root = Member { family: &family, node: None };
        run_first(&root.plan(plan.snapshot())?)?;
        self.own_end.store(nanoseconds(), Relaxed);
        loop {
            let wave = lock(&family.graph).take_ready(WAVE);
            if wave.is_empty() {
                break;
            }
            family.run_wave(wave, runner)?;
        }
        let name = &plan.kernel.signature().name;
        let outcome = lock(&family.graph).outcome();
        outcome.map_err(|why| Failure::Resources(format!("kernel `{name}`: {why}")))
    }
}

impl Family<'_> {
    fn run_wave(&self, wave: Vec<(NodeId, Child)>, runner: &Runner) -> Result<(), Failure> {
        let members: Vec<_> =
            wave.iter().map(|&(node, _)| Member { family: self, node: Some(node) }).collect();
        let (mut small, mut others) = (Vec::with_capacity(wave.len()), Vec::new());
        for (member, (node, child)) in members.iter().zip(wave) {
            let Some(snapshot) = child.launch else {
                lock(&self.graph).end_work(node, nanoseconds());
                continue;
            };
            let inspected = inspectors().map(|tools| Inspected::of_block(tools, child.objects));
            let planned = Planned { member, plan: member.plan(snapshot)?, inspected };
            let is_small = planned.plan.is_small() && planned.inspected.is_none();
            if is_small { &mut small } else { &mut others }.push(planned);
        }
        if small.len() >= LEAST_SHARED {
            run_side_by_side(&small, runner)?;
        } else {
            small.iter().try_for_each(|child| child.run(runner))?;
        }
        others.iter().try_for_each(|child| child.run(runner))
    }
}

/// Runs each child on one thread.
fn run_side_by_side(children: &[Planned], runner: &Runner) -> Result<(), Failure> {
    let stack = children.iter().map(|child| child.plan.choice.code().stack_bytes()).max();
    let stack = (stack.unwrap_or(0) + STACK_MARGIN).min(MAX_JOB_STACK);
    let (alone, failure) = (runner.with_threads(1), OnceLock::new());
    runner.run(children.len() as u64, stack, |indices| {
        for index in indices {
            if let Err(reason) = children[index as usize].run(&alone) {
                _ = failure.set(reason);
            }
        }
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}

impl Member<'_> {
    /// The plan holds this member's address, and must not run once that has moved.
    fn plan(&self, snapshot: Snapshot) -> Result<Plan, Failure> {
        let kernel = Arc::clone(&snapshot.kernel);
        let host = std::ptr::from_ref(self).expose_provenance();
        Plan::new(Snapshot { host, ..snapshot }, None).map_err(|error| {
            Failure::Resources(format!("kernel `{}`: {error}", kernel.signature().name))
        })
    }
}

impl Planned<'_> {
    fn run(&self, runner: &Runner) -> Result<(), Failure> {
        let may_wait = self.inspected.is_none() && !self.plan.is_small();
        let better = may_wait.then(|| self.plan.await_better_code()).flatten();
        let start = nanoseconds();
        match &self.inspected {
            Some(inspected) => inspected.run(&self.plan, runner)?,
            None => better.as_ref().unwrap_or(&self.plan).run(runner)?,
        }
        if let Some(node) = self.member.node {
            lock(&self.member.family.graph).end_work(node, start);
        }
        Ok(())
    }
}
