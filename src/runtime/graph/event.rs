//! Events, the nodes of the command graph.
//!
//! An event is owned by the events that it waits for, then by the pool, and owns only events that
//! wait for it. A command runs, or fails, once all that it waits for has ended. Nothing recurses
//! along the graph: an event that ends hands its successors to the pool.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use smallvec::SmallVec;

use super::batch::Batch;
use super::error::Failure;
use super::queue::Queue;
use crate::devices::cpu::pool::{Awaited, PoolError, Runnable, Runner, Task, Ticket};
use crate::object::{Object, Ref};
use crate::process::nanoseconds;
use crate::runtime::Work;
use crate::runtime::objects::callbacks::{self, Callback};
use crate::runtime::objects::context::{Context, report_error};
use crate::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize, Ordering};
use crate::sync::{Condvar, Guard, Lock, rank};

/// How far a command has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It waits for other events.
    Queued,
    /// It waits for a thread. A user event is here until it has a status.
    Submitted,
    /// A thread has begun its work.
    Running,
    /// Complete or failed.
    Ended,
}

enum Origin {
    Queue(Ref<Queue>),
    User(Ref<Context>),
}

/// A command in a queue, or a user event.
pub struct Event {
    origin: Origin,
    /// The number by which the API knows this kind of command.
    pub command_type: u32,
    position: u64,
    /// Whether the command waits for all earlier ones of its queue.
    follows_all: bool,
    small: bool,
    /// A [`Stage`], written under the lock of `links`.
    stage: AtomicU8,
    /// The events yet to end, plus one while the command is being enqueued.
    blockers: AtomicUsize,
    /// Whether an event in its wait list has failed.
    dependency_failed: AtomicBool,
    failed: AtomicBool,
    /// When each stage was reached, if the queue profiles.
    times: Option<Box<[AtomicU64; 4]>>,
    links: Lock<Links, rank::EventLinks>,
    ended: Condvar,
}

/// What an event runs.
pub(crate) enum Payload {
    Work(Work),
    Batch(Arc<Batch>),
    /// Opens a [subgraph](super::subgraph), whose event is running from then on.
    Begin(Ref<Event>),
}

impl Payload {
    #[inline]
    fn run(&self, runner: &Runner) -> Result<(), Failure> {
        match self {
            Self::Work(work) => work.run(runner),
            Self::Batch(batch) => batch.run(runner),
            Self::Begin(whole) => {
                let mut links = whole.links.lock();
                whole.advance(&mut links, Stage::Submitted);
                whole.advance(&mut links, Stage::Running);
                Ok(())
            }
        }
    }
}

#[derive(Default)]
struct Links {
    payload: Option<Payload>,
    successors: Successors,
    has_sleepers: bool,
    extras: Option<Box<Extras>>,
}

/// What few events have, kept apart so that the usual event is small.
#[derive(Default)]
struct Extras {
    callbacks: Vec<(Stage, Callback)>,
    failure: Option<Failure>,
    /// Set for a command that was enqueued on several queues: whether all of those profile.
    spans_profiling_queues: Option<bool>,
    /// For a kernel that has children: when its own work-items had ended.
    own_end: Option<u64>,
}

type Successors = SmallVec<[(Ref<Event>, Edge); 1]>;

/// Why one command waits for another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edge {
    /// From the order of a queue: a failure does not pass along it.
    Order,
    /// From a wait list: a failure passes along it.
    WaitList,
}

/// A command's place in its queue.
pub(crate) struct Place {
    pub position: u64,
    pub follows_all: bool,
    pub profiled: bool,
}

impl Event {
    #[inline(always)]
    fn new(
        origin: Origin,
        command_type: u32,
        place: Place,
        small: bool,
        payload: Option<Payload>,
    ) -> Self {
        let stage =
            if matches!(origin, Origin::User(_)) { Stage::Submitted } else { Stage::Queued };
        Self {
            origin,
            command_type,
            position: place.position,
            follows_all: place.follows_all,
            small,
            stage: AtomicU8::new(stage as u8),
            blockers: AtomicUsize::new(1),
            dependency_failed: AtomicBool::new(false),
            failed: AtomicBool::new(false),
            times: place.profiled.then(|| Box::new([nanoseconds(), 0, 0, 0].map(AtomicU64::new))),
            links: Lock::new(Links { payload, ..Links::default() }),
            ended: Condvar::default(),
        }
    }

    /// Makes an event that the application ends.
    pub fn user(context: Ref<Context>, command_type: u32) -> Ref<Self> {
        let place = Place { position: 0, follows_all: false, profiled: false };
        Object::new(Self::new(Origin::User(context), command_type, place, false, None))
    }

    /// Makes the event of a command, which is held back until [`Object::release`].
    pub(crate) fn command(
        queue: Ref<Queue>,
        command_type: u32,
        place: Place,
        small: bool,
        payload: Payload,
    ) -> Ref<Self> {
        Object::new(Self::new(Origin::Queue(queue), command_type, place, small, Some(payload)))
    }

    /// Returns the queue, or none for a user event.
    pub fn queue(&self) -> Option<&Ref<Queue>> {
        match &self.origin {
            Origin::Queue(queue) => Some(queue),
            Origin::User(_) => None,
        }
    }

    /// Returns the context that it belongs to.
    pub fn context(&self) -> &Ref<Context> {
        match &self.origin {
            Origin::Queue(queue) => &queue.context,
            Origin::User(context) => context,
        }
    }

    /// Returns how far it has come.
    pub fn stage(&self) -> Stage {
        const STAGES: [Stage; 4] = [Stage::Queued, Stage::Submitted, Stage::Running, Stage::Ended];
        STAGES[usize::from(self.stage.load(Ordering::Acquire)) % STAGES.len()]
    }

    /// Returns true if it is complete or has failed.
    pub fn has_ended(&self) -> bool {
        self.stage() == Stage::Ended
    }

    /// Returns why the event failed, once it has ended.
    pub fn failure(&self) -> Option<Failure> {
        self.failed
            .load(Ordering::Acquire)
            .then(|| self.links.lock().extras.as_ref()?.failure.clone())?
    }

    /// Returns when a stage was reached, if the queue profiles.
    pub fn time_of(&self, stage: Stage) -> Option<u64> {
        let times = self.times.as_ref().filter(|_| self.spanning() != Some(false))?;
        Some(times[stage as usize].load(Ordering::Relaxed))
    }

    /// Returns when a kernel that has children had ended apart from them.
    pub fn own_end(&self) -> Option<u64> {
        self.links.lock().extras.as_ref()?.own_end
    }

    /// Returns true for a command that was enqueued on several queues.
    pub fn spans_queues(&self) -> bool {
        self.spanning().is_some()
    }

    fn spanning(&self) -> Option<bool> {
        self.links.lock().extras.as_ref()?.spans_profiling_queues
    }

    pub(super) fn mark_spanning(&self, all_profile: bool) {
        self.links.lock().extras.get_or_insert_default().spans_profiling_queues = Some(all_profile);
    }

    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    /// Gives a staged command with no work something to do.
    pub(super) fn set_payload(&self, payload: Payload) {
        self.links.lock().payload = Some(payload);
    }

    /// Holds a staged command back until one more [`Object::release`].
    pub(crate) fn hold(&self) {
        self.blockers.fetch_add(1, Ordering::Relaxed);
    }

    /// Has the device get on with this event, for an application that will not wait for it.
    pub fn flush(&self) {
        if let Some(queue) = self.queue().filter(|_| self.stage() < Stage::Running) {
            queue.flush();
        }
    }

    /// Calls back when `stage` is reached, or now if it was.
    pub fn on_reaching(&self, stage: Stage, callback: Callback) -> Result<(), PoolError> {
        if self.queue().is_some() {
            callbacks::start().map_err(|error| PoolError::NoThreads(error.to_string()))?;
        }
        let mut links = self.links.lock();
        if self.stage() < stage {
            links.extras.get_or_insert_default().callbacks.push((stage, callback));
        } else {
            drop(links);
            callback.call();
        }
        Ok(())
    }

    /// Blocks until the event has ended, working towards that where it can.
    pub fn wait(&self) {
        if let Some(queue) = self.queue().filter(|_| !self.has_ended()) {
            let first = if self.follows_all { 0 } else { self.position };
            let awaited = Awaited { stream: queue.stream(), positions: first..=self.position };
            queue.device.pool.help(&awaited, || self.has_ended());
        }
        if !self.has_ended() {
            self.context().devices.iter().for_each(|device| device.pool.flush());
            let mut links = self.links.lock();
            links.has_sleepers = true;
            drop(self.ended.wait_while(links, |_| !self.has_ended()));
        }
        callbacks::wait_for_posted();
    }

    /// Ends a user event. Returns false if it had ended before.
    pub fn set_outcome(&self, outcome: Result<(), Failure>) -> bool {
        // A user event's one blocker is the application.
        if self.blockers.swap(0, Ordering::AcqRel) == 0 {
            return false;
        }
        let mut links = self.links.lock();
        let callbacks = links.extras.take().map(|extras| extras.callbacks).unwrap_or_default();
        self.end(links, outcome.err());
        callbacks.into_iter().for_each(|(_, callback)| callback.call());
        true
    }

    fn links_unless_ended(&self) -> Option<Guard<'_, Links>> {
        (!self.has_ended()).then(|| self.links.lock()).filter(|_| !self.has_ended())
    }

    /// Moves the event on to `stage`, unless it is there already.
    fn advance(&self, links: &mut Links, stage: Stage) {
        if self.stage() >= stage {
            return;
        }
        if let Some(times) = &self.times {
            times[stage as usize].store(nanoseconds(), Ordering::Relaxed);
        }
        let publish = || self.stage.store(stage as u8, Ordering::Release);
        match &mut links.extras {
            Some(extras) if extras.callbacks.iter().any(|(due, _)| *due <= stage) => {
                let due = extras.callbacks.extract_if(.., |(due, _)| *due <= stage);
                callbacks::post(due.map(|(_, callback)| callback).collect(), publish);
            }
            _ => publish(),
        }
    }

    /// Ends the event, and submits the commands that become ready, but for one of the same queue, which is returned.
    fn end(&self, mut links: Guard<Links>, failure: Option<Failure>) -> Option<Task> {
        let failed = failure.is_some();
        if failed {
            links.extras.get_or_insert_default().failure = failure;
            self.failed.store(true, Ordering::Release);
        }
        self.advance(&mut links, Stage::Ended);
        let successors = std::mem::take(&mut links.successors);
        let has_sleepers = links.has_sleepers;
        drop(links);
        if has_sleepers {
            self.ended.notify_all();
        }

        let mut next = None;
        for (successor, edge) in successors {
            if failed && edge == Edge::WaitList {
                successor.dependency_failed.store(true, Ordering::Relaxed);
            }
            if !successor.unblock() {
                continue;
            }
            if next.is_none() && successor.queue() == self.queue() {
                next = Some(successor.into_task());
            } else {
                // Its waiter, if it has one, may be asleep by now.
                successor.submit(false);
            }
        }
        next
    }

    /// Takes one blocker away. Returns true if the command became ready.
    fn unblock(&self) -> bool {
        // Whoever holds the last blocker is alone, and can spare the locked instruction.
        self.blockers.load(Ordering::Acquire) == 1
            || self.blockers.fetch_sub(1, Ordering::AcqRel) == 1
    }

    /// Runs the payload, unless a dependency has failed, and drops it.
    fn execute(&self, runner: &Runner) -> Option<Failure> {
        let mut links = self.links.lock();
        let mut payload = links.payload.take()?;
        if self.dependency_failed.load(Ordering::Relaxed) {
            drop(links);
            return Some(Failure::Dependency);
        }
        // A command that was handed straight on did not pass through `submit`.
        self.advance(&mut links, Stage::Submitted);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if let Payload::Work(work) = &mut payload
                && work.needs_preparing()
            {
                drop(links);
                if let Some(better) = work.prepare() {
                    *work = better;
                }
                links = self.links.lock();
            }
            self.advance(&mut links, Stage::Running);
            drop(links);
            payload.run(runner)
        }));
        if let (Some(_), Payload::Work(work)) = (&self.times, &payload)
            && let Some(time) = work.own_end()
        {
            self.links.lock().extras.get_or_insert_default().own_end = Some(time);
        }
        let failure = outcome.unwrap_or_else(|_| Err(PoolError::Panicked.into())).err()?;
        report_error(Some(self.context()), &format!("a command failed: {failure}"));
        self.queue()?.record_failure(failure.clone());
        Some(failure)
    }
}

impl Object<Event> {
    /// Holds this command back until `earlier` has ended.
    pub(crate) fn follow(self: &Arc<Self>, earlier: &Event, edge: Edge) {
        if let Some(mut links) = earlier.links_unless_ended() {
            self.blockers.fetch_add(1, Ordering::Relaxed);
            links.successors.push((Arc::clone(self), edge));
        } else if edge == Edge::WaitList && earlier.failed.load(Ordering::Acquire) {
            self.dependency_failed.store(true, Ordering::Relaxed);
        }
    }

    /// Lets the command run once `barrier`, and all that it follows, has ended.
    pub(crate) fn release(self: &Arc<Self>, barrier: Option<&Ref<Event>>) {
        match barrier.and_then(|barrier| barrier.links_unless_ended()) {
            // The barrier takes over the blocker that the command began with.
            Some(mut links) => links.successors.push((Arc::clone(self), Edge::Order)),
            None if self.unblock() => self.submit(self.small),
            None => {}
        }
    }

    /// Ends a [hold](Event::hold) on what can no longer come, so that the command fails.
    pub(crate) fn abandon(self: &Arc<Self>) {
        self.dependency_failed.store(true, Ordering::Relaxed);
        self.release(None);
    }

    fn submit(self: &Arc<Self>, small: bool) {
        if let Some(queue) = self.queue() {
            self.advance(&mut self.links.lock(), Stage::Submitted);
            queue.device.pool.submit(Task { small, ..Arc::clone(self).into_task() });
        }
    }

    fn into_task(self: Arc<Self>) -> Task {
        let stream = self.queue().map_or(0, |queue| queue.stream());
        Task { ticket: Ticket { stream, position: self.position }, small: self.small, body: self }
    }
}

impl Runnable for Object<Event> {
    fn run(self: Arc<Self>, runner: &Runner) -> Option<Task> {
        // The work, and its hold on memory objects, is gone before anyone sees the end.
        let failure = self.execute(runner);
        self.end(self.links.lock(), failure)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // What waits for a user event that can no longer be set would otherwise wait for ever.
        if self.queue().is_none() {
            self.set_outcome(Err(Failure::Abandoned));
        }
    }
}
