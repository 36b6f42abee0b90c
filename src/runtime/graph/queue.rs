//! Command queues, which turn their ordering rules into edges of the command graph.

use std::sync::{Arc, Weak};

use super::batch::Batch;
use super::error::Failure;
use super::event::{Edge, Event, Payload, Place};
use crate::devices::Device;
use crate::devices::cpu::pool::PoolError;
use crate::object::{Object, Ref, WeakList};
use crate::runtime::objects::callbacks;
use crate::runtime::objects::device_queue::OnDevice;
use crate::runtime::{Command, Context, Work};
use crate::sync::atomic::{AtomicBool, Ordering, fence};
use crate::sync::{Lock, rank};
use crate::tools::checker;

/// The properties of a queue that change how it runs commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Only wait lists, markers and barriers order its commands.
    pub out_of_order: bool,
    /// Its events record their times.
    pub profiling: bool,
}

/// A command queue.
pub struct Queue {
    /// The context that it belongs to.
    pub context: Ref<Context>,
    /// The device whose threads run its commands.
    pub device: Ref<Device>,
    /// Its list of properties, as the application gave it.
    pub properties: Vec<u64>,
    /// Present if kernels enqueue on it, and the host does not.
    pub on_device: Option<OnDevice>,
    order: Lock<Order, rank::QueueOrder>,
    /// The first command that failed by itself since the application last heard of one.
    unreported: Lock<Option<Failure>, rank::Leaf>,
    has_unreported: AtomicBool,
}

/// The references are weak because events hold their queue. An event that is gone has ended.
#[derive(Default)]
struct Order {
    mode: Mode,
    enqueued: u64,
    /// The latest command that all later ones wait for. On an in-order queue, that is each one.
    barrier: Weak<Object<Event>>,
    /// The commands that no later one is known to wait for, apart from the barrier.
    unordered: WeakList<Event>,
    /// The batch of the latest command, unless something waits for it.
    batch: Option<Arc<Batch>>,
}

/// Returns the event unless it has ended.
fn unfinished(event: &Weak<Object<Event>>) -> Option<Ref<Event>> {
    let event = event.upgrade().filter(|event| !event.has_ended());
    // A failed upgrade does not by itself order this thread after the command's writes.
    fence(Ordering::Acquire);
    event
}

impl Queue {
    /// Makes an empty queue, and lists it in its context.
    pub fn new(
        context: Ref<Context>,
        device: Ref<Device>,
        mode: Mode,
        properties: Vec<u64>,
    ) -> Ref<Self> {
        Self::of_kind(context, device, mode, properties, None)
    }

    /// As [`Self::new`], for the host or for the device.
    pub fn of_kind(
        context: Ref<Context>,
        device: Ref<Device>,
        mode: Mode,
        properties: Vec<u64>,
        on_device: Option<OnDevice>,
    ) -> Ref<Self> {
        let queue = Object::new(Self {
            context,
            device,
            properties,
            on_device,
            order: Lock::new(Order { mode, ..Order::default() }),
            unreported: Lock::default(),
            has_unreported: AtomicBool::new(false),
        });
        queue.context.add_queue(&queue);
        queue
    }

    /// Returns the mode that the next command gets.
    pub fn mode(&self) -> Mode {
        self.order.lock().mode
    }

    /// Returns the position that the next command gets.
    pub(crate) fn enqueued(&self) -> u64 {
        self.order.lock().enqueued
    }

    /// Changes the mode for later commands.
    pub fn set_mode(&self, mode: Mode) {
        self.order.lock().mode = mode;
    }

    /// Has the workers start on small commands too.
    pub fn flush(&self) {
        self.device.pool.flush();
    }

    /// Returns the number by which the pool tells this queue's tasks from others.
    pub(crate) fn stream(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn record_failure(&self, failure: Failure) {
        self.unreported.lock().get_or_insert(failure);
        self.has_unreported.store(true, Ordering::Release);
    }

    /// Returns each failure once, so that a program that asks for no events still hears of it.
    pub fn take_failure(&self) -> Result<(), Failure> {
        if !self.has_unreported.load(Ordering::Acquire) {
            return Ok(());
        }
        self.has_unreported.store(false, Ordering::Relaxed);
        self.unreported.lock().take().map_or(Ok(()), Err)
    }
}

/// A command that has its place in a queue. It is held back until it is released, so that it can
/// be given more to wait for.
#[must_use]
pub(crate) struct Staged {
    pub event: Ref<Event>,
    barrier: Option<Ref<Event>>,
}

impl Staged {
    /// Makes the command wait for these events, and fail if one of them does.
    #[inline]
    pub fn require(&self, wait_list: &[Ref<Event>]) {
        wait_list.iter().for_each(|earlier| self.event.follow(earlier, Edge::WaitList));
    }

    /// Lets the command run once all that it waits for has ended, and returns its event.
    #[inline]
    pub fn release(self) -> Ref<Event> {
        self.event.release(self.barrier.as_ref());
        self.event
    }
}

impl Object<Queue> {
    /// Enqueues a command that runs after the events of `wait_list`, and fails if one of them does.
    pub fn enqueue(
        self: &Arc<Self>,
        command: Command,
        wait_list: &[Ref<Event>],
    ) -> Result<Ref<Event>, PoolError> {
        let staged = self.stage(command)?;
        staged.require(wait_list);
        Ok(staged.release())
    }

    #[inline]
    pub(crate) fn stage(self: &Arc<Self>, command: Command) -> Result<Staged, PoolError> {
        self.device.pool.start()?;
        let mut order = self.order.lock();
        order.batch = None;
        Ok(self.append(&mut order, command, Payload::Work))
    }

    /// Stages the two events around a [subgraph](super::subgraph), with one position and nothing
    /// between them. The pool has been started.
    pub(super) fn stage_pair(self: &Arc<Self>, command_type: u32) -> (Staged, Staged) {
        let mut order = self.order.lock();
        order.batch = None;
        let begin = self.append(&mut order, Command::empty(command_type), Payload::Work);
        order.enqueued -= 1;
        (begin, self.append(&mut order, Command::empty(command_type), Payload::Work))
    }

    /// Enqueues a command that has no wait list, and whose event nobody wants.
    #[inline]
    pub fn enqueue_unwatched(self: &Arc<Self>, mut command: Command) -> Result<(), PoolError> {
        self.device.pool.start()?;
        let mut order = self.order.lock();
        let can_merge =
            command.small && !order.mode.out_of_order && order.barrier.strong_count() > 0;
        if can_merge && order.batch.as_ref().is_some_and(|it| it.try_append(&mut command.work)) {
            self.device.pool.note_backlog(true);
            return Ok(());
        }
        let batch = can_merge.then(|| Arc::new(Batch::new(std::mem::take(&mut command.work))));
        order.batch.clone_from(&batch);
        let payload = |work| batch.map_or(Payload::Work(work), Payload::Batch);
        let staged = self.append(&mut order, command, payload);
        drop(order);
        staged.release();
        Ok(())
    }

    #[inline]
    fn append(
        self: &Arc<Self>,
        order: &mut Order,
        command: Command,
        payload: impl FnOnce(Work) -> Payload,
    ) -> Staged {
        let Command { command_type, work, small, follows_all, precedes_all } = command;
        let in_order = !order.mode.out_of_order;
        let follows_all = in_order || follows_all;
        let place = Place { position: order.enqueued, follows_all, profiled: order.mode.profiling };
        order.enqueued += 1;
        let event = Event::command(Arc::clone(self), command_type, place, small, payload(work));

        let barrier = unfinished(&order.barrier);
        if barrier.is_some() {
            self.device.pool.note_backlog(small);
        }
        if follows_all && !order.unordered.is_empty() {
            let unordered = order.unordered.drain().filter_map(|earlier| unfinished(&earlier));
            unordered.for_each(|earlier| event.follow(&earlier, Edge::Order));
        }
        if in_order || precedes_all {
            order.barrier = Arc::downgrade(&event);
        } else {
            order.unordered.push(&event, |earlier| unfinished(earlier).is_some());
        }
        Staged { event, barrier }
    }

    /// Blocks until all commands enqueued so far have ended.
    pub fn finish(self: &Arc<Self>) -> Result<(), PoolError> {
        let mut order = self.order.lock();
        order.batch = None;
        let (barrier, has_unordered) = (unfinished(&order.barrier), !order.unordered.is_empty());
        drop(order);
        if has_unordered {
            self.enqueue(Command { follows_all: true, ..Command::empty(0) }, &[])?.wait();
        } else if let Some(barrier) = barrier {
            barrier.wait();
        } else {
            callbacks::wait_for_posted();
        }
        checker().inspect(|checker| checker.note_finished(self));
        Ok(())
    }
}
