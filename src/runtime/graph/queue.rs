//! Command queues, which turn their ordering rules into edges of the command graph.

use std::sync::atomic::{AtomicBool, Ordering, fence};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use smallbox::space::S8;
use smallbox::{SmallBox, smallbox};

use super::batch::Batch;
use super::error::Failure;
use super::event::{Edge, Event, Place};
use crate::devices::Device;
use crate::devices::cpu::pool::{PoolError, Runner};
use crate::object::{Object, Ref};
use crate::runtime::objects::callbacks;
use crate::runtime::objects::context::Context;
use crate::sync::lock;

/// Runs once, on a worker or on a thread that waits for it, and owns all that it uses. That of a
/// launch fits inside its event, which saves an allocation.
pub type Work = SmallBox<dyn FnMut(&Runner) -> Result<(), Failure> + Send, S8>;

pub struct Command {
    /// What the API calls this kind of command.
    pub label: u32,
    pub work: Option<Work>,
    /// Expected to take less time than waking a thread does, some tens of microseconds. It is
    /// left for the thread that will wait for it, and starts a little later if none comes.
    pub small: bool,
    /// Also on an out-of-order queue, it waits for all earlier commands.
    pub follows_all: bool,
    /// Also on an out-of-order queue, all later commands wait for it.
    pub precedes_all: bool,
}

impl Command {
    #[inline]
    pub fn new(
        label: u32,
        small: bool,
        work: impl FnOnce(&Runner) -> Result<(), Failure> + Send + 'static,
    ) -> Self {
        let mut work = Some(work);
        let once = move |runner: &Runner| work.take().map_or(Ok(()), |work| work(runner));
        Self { work: Some(smallbox!(once)), small, ..Self::empty(label) }
    }

    /// A command that only takes its place in the order.
    pub fn empty(label: u32) -> Self {
        Self { label, work: None, small: true, follows_all: false, precedes_all: false }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    pub out_of_order: bool,
    pub profiling: bool,
}

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    /// As the application gave them.
    pub properties: Vec<u64>,
    order: Mutex<Order>,
    /// The first command that failed by itself since the application last heard of one.
    unreported: Mutex<Option<Failure>>,
    has_unreported: AtomicBool,
}

/// The references are weak because events hold their queue. An event that is gone has ended.
#[derive(Default)]
struct Order {
    mode: Mode,
    enqueued: u64,
    /// The latest command that all later ones wait for.
    gate: Weak<Object<Event>>,
    /// Commands that no later one is known to wait for, apart from the gate.
    loose: Vec<Weak<Object<Event>>>,
    /// That of the latest command, unless something waits for it.
    batch: Option<Arc<Batch>>,
}

fn unfinished(event: &Weak<Object<Event>>) -> Option<Ref<Event>> {
    let event = event.upgrade().filter(|event| !event.has_ended());
    // A failed upgrade does not by itself order this thread after the command's writes.
    fence(Ordering::Acquire);
    event
}

impl Queue {
    pub fn new(
        context: Ref<Context>,
        device: Ref<Device>,
        mode: Mode,
        properties: Vec<u64>,
    ) -> Ref<Self> {
        let queue = Object::new(Self {
            context,
            device,
            properties,
            order: Mutex::new(Order { mode, ..Order::default() }),
            unreported: Mutex::default(),
            has_unreported: AtomicBool::new(false),
        });
        queue.context.add_queue(&queue);
        queue
    }

    pub fn mode(&self) -> Mode {
        lock(&self.order).mode
    }

    pub fn set_mode(&self, mode: Mode) {
        lock(&self.order).mode = mode;
    }

    /// Has the workers start on small commands too.
    pub fn flush(&self) {
        self.device.pool.urge();
    }

    pub(crate) fn stream(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn record_failure(&self, failure: Failure) {
        lock(&self.unreported).get_or_insert(failure);
        self.has_unreported.store(true, Ordering::Release);
    }

    /// Gives a failure once, so that a program that asks for no events still hears of it.
    pub fn take_failure(&self) -> Result<(), Failure> {
        if !self.has_unreported.load(Ordering::Acquire) {
            return Ok(());
        }
        self.has_unreported.store(false, Ordering::Relaxed);
        lock(&self.unreported).take().map_or(Ok(()), Err)
    }
}

impl Object<Queue> {
    /// The command runs after `needs` and fails if one of them does.
    pub fn enqueue(
        self: &Arc<Self>,
        command: Command,
        needs: &[Ref<Event>],
    ) -> Result<Ref<Event>, PoolError> {
        self.device.pool.start()?;
        let mut order = lock(&self.order);
        order.batch = None;
        Ok(self.append(order, command, needs))
    }

    /// For a command that needs no event, and whose own event nobody wants.
    #[inline]
    pub fn enqueue_unwatched(self: &Arc<Self>, mut command: Command) -> Result<(), PoolError> {
        self.device.pool.start()?;
        let mut order = lock(&self.order);
        let is_in_stream =
            command.small && !order.mode.out_of_order && order.gate.strong_count() > 0;
        if is_in_stream && order.batch.as_ref().is_some_and(|batch| batch.take_on(&mut command)) {
            self.device.pool.note_backlog(true);
            return Ok(());
        }
        order.batch = None;
        if let Some(work) = command.work.take_if(|_| is_in_stream) {
            let (batch, whole) = Batch::beginning_with(command.label, work);
            (order.batch, command) = (Some(batch), whole);
        }
        self.append(order, command, &[]);
        Ok(())
    }

    fn append(
        self: &Arc<Self>,
        mut order: MutexGuard<Order>,
        command: Command,
        needs: &[Ref<Event>],
    ) -> Ref<Event> {
        let in_order = !order.mode.out_of_order;
        let follows_all = in_order || command.follows_all;
        let place = Place { position: order.enqueued, follows_all, profiled: order.mode.profiling };
        order.enqueued += 1;
        let event =
            Event::command(Arc::clone(self), command.label, place, command.small, command.work);

        let gate = unfinished(&order.gate);
        if gate.is_some() {
            self.device.pool.note_backlog(command.small);
        }
        if follows_all && !order.loose.is_empty() {
            let loose = order.loose.drain(..).filter_map(|earlier| unfinished(&earlier));
            loose.for_each(|earlier| event.follow(&earlier, Edge::Order));
        }
        if in_order || command.precedes_all {
            order.gate = Arc::downgrade(&event);
        } else {
            if order.loose.len() == order.loose.capacity() {
                order.loose.retain(|earlier| unfinished(earlier).is_some());
                // Room for as many again keeps the pruning linear.
                let kept = order.loose.len();
                order.loose.reserve(kept);
            }
            order.loose.push(Arc::downgrade(&event));
        }
        drop(order);

        needs.iter().for_each(|needed| event.follow(needed, Edge::Need));
        event.release(gate.as_ref());
        event
    }

    /// Blocks until all commands enqueued so far have ended.
    pub fn finish(self: &Arc<Self>) -> Result<(), PoolError> {
        let mut order = lock(&self.order);
        order.batch = None;
        let (gate, has_loose) = (unfinished(&order.gate), !order.loose.is_empty());
        drop(order);
        if has_loose {
            self.enqueue(Command { follows_all: true, ..Command::empty(0) }, &[])?.wait();
        } else if let Some(gate) = gate {
            gate.wait();
        } else {
            callbacks::settle();
        }
        Ok(())
    }
}
