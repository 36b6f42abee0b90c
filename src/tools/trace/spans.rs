//! A `tracing` subscriber that hands on each span when it closes.
//!
//! The registry of `tracing-subscriber` will not do: it needs thread-local values that are gone by
//! the time that an application's static destructors release their OpenCL objects.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::process::{PerProcess, nanoseconds};
use crate::sync::lock;

#[derive(Default)]
pub struct Fields(pub BTreeMap<&'static str, String>);

/// Where a command is drawn. Those of a queue that run at once take different lanes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct QueueLane {
    pub queue: u64,
    pub lane: u32,
}

pub struct Finished {
    pub kind: &'static str,
    pub fields: Fields,
    pub lane: Option<QueueLane>,
    /// The span's start and duration, in nanoseconds.
    pub start: u64,
    pub duration: u64,
}

impl Finished {
    /// Returns a field's text, which is empty if the span lacks the field.
    pub fn field(&self, name: &str) -> &str {
        self.fields.0.get(name).map_or("", String::as_str)
    }
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name(), value.to_owned());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.0.insert(field.name(), format!("{value:?}"));
    }
}

pub struct Spans<F> {
    open: PerProcess<Mutex<HashMap<u64, Finished>>>,
    next: AtomicU64,
    on_close: F,
}

thread_local! {
    /// The lane of the command that this thread has entered.
    static ENTERED: Cell<Option<QueueLane>> = const { Cell::new(None) };
}

impl<F> Spans<F> {
    pub fn new(on_close: F) -> Self {
        Self { open: PerProcess::new(), next: AtomicU64::new(1), on_close }
    }

    fn open(&self) -> MutexGuard<'_, HashMap<u64, Finished>> {
        lock(self.open.get_or_init(Mutex::default))
    }
}

impl<F: Fn(&Finished) + 'static> Subscriber for Spans<F> {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_span()
    }

    fn new_span(&self, attributes: &Attributes) -> Id {
        let (kind, mut fields) = (attributes.metadata().name(), Fields::default());
        attributes.record(&mut fields);
        let mut open = self.open();
        let lane = match fields.0.remove("queue").and_then(|queue| queue.parse().ok()) {
            Some(queue) => (0..)
                .map(|lane| Some(QueueLane { queue, lane }))
                .find(|lane| open.values().all(|span| span.lane != *lane))
                .flatten(),
            None => ENTERED.get().filter(|_| kind == "launch"),
        };
        let id = self.next.fetch_add(1, Relaxed);
        open.insert(id, Finished { kind, fields, lane, start: nanoseconds(), duration: 0 });
        Id::from_u64(id)
    }

    fn record(&self, id: &Id, values: &Record) {
        if let Some(span) = self.open().get_mut(&id.into_u64()) {
            values.record(&mut span.fields);
        }
    }

    fn enter(&self, id: &Id) {
        ENTERED.set(self.open().get(&id.into_u64()).and_then(|span| span.lane));
    }

    fn exit(&self, _: &Id) {
        ENTERED.set(None);
    }

    /// The driver clones no span, so each is closed once.
    fn try_close(&self, id: Id) -> bool {
        let end = nanoseconds();
        let span = self.open().remove(&id.into_u64());
        if let Some(span) = span {
            (self.on_close)(&Finished { duration: end - span.start, ..span });
        }
        true
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event) {}
}
