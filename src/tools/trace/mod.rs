//! Turns the driver's `tracing` spans into a log, a table of kernels and a timeline.
//!
//! | Span | Fields | Covers |
//! |---|---|---|
//! | `call` | `name`, `arguments`, `result`, `reason` | an entry point |
//! | `command` | `name`, `queue` | a command's work |
//! | `launch` | `name`, `program`, `range`, `tier`, `width`, `why` | a kernel's run, inside its command |
//! | `groups` | `name` | one thread's share of a launch |
//! | `build` | | a front end or the linker |
//! | `compile` | `name`, `program`, `tier` | making a kernel's machine code |

mod log;
mod spans;
mod table;
mod timeline;

use std::sync::{Mutex, OnceLock};

use self::log::Log;
use self::spans::{Finished, Spans};
use self::table::Table;
use self::timeline::Timeline;
use crate::config::CONFIG;
use crate::jit::tiers;
use crate::process::PerProcess;
use crate::sync::lock;

struct Outputs {
    log: Option<Log>,
    timeline: Option<Timeline>,
    table: PerProcess<Mutex<Table>>,
}

static OUTPUTS: OnceLock<Outputs> = OnceLock::new();

/// Starts to trace if the environment asks for it, and says whether it does.
pub(super) fn start() -> bool {
    let (log, timeline) = (Log::from_environment(), CONFIG.tools.timeline.clone());
    if log.is_none() && timeline.is_none() {
        return false;
    }
    let timeline = timeline.map(Timeline::new);
    let outputs = OUTPUTS.get_or_init(|| Outputs { log, timeline, table: PerProcess::new() });
    // SAFETY: the handler does not unwind, and the library is never unloaded.
    unsafe { libc::atexit(finish) };
    tracing::subscriber::set_global_default(Spans::new(|span: &Finished| outputs.take(span)))
        .is_ok()
}

impl Outputs {
    fn take(&self, span: &Finished) {
        if let Some(log) = &self.log {
            log.add(span);
            lock(self.table.get_or_init(Mutex::default)).add(span);
        }
        if let Some(timeline) = &self.timeline {
            timeline.add(span);
        }
    }
}

extern "C" fn finish() {
    let Some(outputs) = OUTPUTS.get() else { return };
    _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        if let Some((log, table)) = outputs.log.as_ref().zip(outputs.table.get()) {
            log.write(&lock(table).to_string());
            tiers::pending()
                .iter()
                .for_each(|task| log.write(&format!("pending at exit: {task}\n")));
        }
        outputs.timeline.iter().for_each(Timeline::finish);
    }));
}

/// Returns a time in the unit that suits it, such as `1.25 ms`.
pub fn duration(nanoseconds: u64) -> String {
    match nanoseconds as f64 {
        time @ ..1e6 => format!("{:.1} us", time / 1e3),
        time @ ..1e9 => format!("{:.2} ms", time / 1e6),
        time => format!("{:.2} s", time / 1e9),
    }
}
