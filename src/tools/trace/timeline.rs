//! A timeline in Chrome's trace event format, which Perfetto opens.
//!
//! The file is a JSON array, and is whole after each write. Any number of processes add to it.

use std::collections::{HashMap, HashSet};
use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::spans::{Finished, QueueLane};
use crate::process::{PerProcess, announce, nanoseconds};
use crate::sync::lock;

/// An application that crashes loses the events of about this many nanoseconds.
const WRITE_EVERY: u64 = 50_000_000;
/// Linux gives no thread a number this high, so queues can pose as threads from here on.
const FIRST_QUEUE_TRACK: u32 = 1 << 23;
const ENDING: &str = "\n]\n";

pub struct Timeline {
    path: PathBuf,
    state: PerProcess<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Events that are not written yet, each with a comma before it.
    unwritten: String,
    next_write: u64,
    threads: HashSet<u32>,
    lanes: HashMap<QueueLane, u32>,
    is_exiting: bool,
    has_failed: bool,
}

impl Timeline {
    pub fn new(path: PathBuf) -> Self {
        Self { path, state: PerProcess::new() }
    }

    pub fn add(&self, span: &Finished) {
        let state = &mut *lock(self.state.get_or_init(Mutex::default));
        let track = match span.lane {
            Some(lane) => state.queue_track(lane),
            None => state.thread_track(),
        };
        let name = match span.kind {
            "build" => "build".into(),
            "compile" => format!("compile {}", span.field("name")),
            _ => span.field("name").into(),
        };
        let [start, duration] = [span.start, span.duration].map(|time| time as f64 / 1e3);
        state.push(&json!({
            "name": name, "cat": span.kind, "ph": "X", "ts": start, "dur": duration,
            "pid": std::process::id(), "tid": track, "args": span.fields.0,
        }));
        if state.is_exiting || nanoseconds() >= state.next_write {
            self.write(state);
        }
    }

    /// Calls may still follow, from the application's own exit handlers.
    pub fn finish(&self) {
        if let Some(mut state) = self.state.get().map(lock) {
            state.is_exiting = true;
            self.write(&mut state);
        }
    }

    fn write(&self, state: &mut State) {
        let events = std::mem::take(&mut state.unwritten);
        if let Some(events) = events.strip_prefix(',')
            && let Err(error) = self.append(events)
            && !std::mem::replace(&mut state.has_failed, true)
        {
            announce(format_args!("cannot write {}: {error}", self.path.display()));
        }
        state.next_write = nanoseconds() + WRITE_EVERY;
    }

    fn append(&self, events: &str) -> io::Result<()> {
        let file = OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&self.path)?;
        file.lock()?;
        let length = file.metadata()?.len();
        let (place, mut ending) = (length.saturating_sub(ENDING.len() as u64), [0; ENDING.len()]);
        if length > 0
            && (file.read_exact_at(&mut ending, place).is_err() || ending != ENDING.as_bytes())
        {
            return Err(io::Error::other("it holds something other than a timeline"));
        }
        // Up to one byte before the ending is the opening bracket of an empty array.
        let (place, opening) = if place <= 1 { (0, '[') } else { (place, ',') };
        let written = file.write_all_at(format!("{opening}{events}{ENDING}").as_bytes(), place);
        // Closing would not unlock a file that a forked child has inherited.
        written.and(file.unlock())
    }
}

impl State {
    fn push(&mut self, event: &Value) {
        self.unwritten += &format!(",\n{event}");
    }

    fn name_track(&mut self, track: u32, name: &str) {
        self.push(&json!({
            "name": "thread_name", "ph": "M", "pid": std::process::id(), "tid": track,
            "args": { "name": name },
        }));
    }

    fn queue_track(&mut self, lane: QueueLane) -> u32 {
        if let Some(&track) = self.lanes.get(&lane) {
            return track;
        }
        let track = FIRST_QUEUE_TRACK + self.lanes.len() as u32;
        self.lanes.insert(lane, track);
        self.name_track(track, &format!("queue {:#x}", lane.queue));
        track
    }

    fn thread_track(&mut self) -> u32 {
        let thread = rustix::thread::gettid().as_raw_pid() as u32;
        if self.threads.insert(thread) {
            let name = std::fs::read_to_string("/proc/thread-self/comm").unwrap_or_default();
            self.name_track(thread, name.trim_end());
        }
        thread
    }
}
