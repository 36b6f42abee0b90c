//! Stops a kernel that faults or runs too long, so that its command fails and the process lives.
//!
//! Each call of kernel code first notes a *landing*: its stack pointer and where it returns to. A
//! signal handler that finds its thread inside such a call resumes there. Kernel code holds no lock
//! and owns nothing, so its frames can be dropped. Until [`turn_on`], no handler is installed.

mod landing;
mod signals;

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ferrocl_abi::frame::{Entry, Frame, HostCall};

use self::landing::Landing;
pub(super) use self::signals::pass_on;
use super::execution::Call;
use crate::process::{PerProcess, announce, nanoseconds};
use crate::sync::lock;

static IS_ON: AtomicBool = AtomicBool::new(false);
/// The watches with a deadline or an incident. While there is none, groups run with no lock taken.
static ALERTS: AtomicUsize = AtomicUsize::new(0);

/// Why a kernel was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It raised `signal` on an access to `address`, or with the instruction there.
    Fault {
        /// `SIGSEGV`, `SIGBUS`, `SIGILL` or `SIGFPE`.
        signal: i32,
        /// As the signal gives it. Zero for an address that no page can have.
        address: usize,
    },
    /// It touched the page below its stack.
    StackOverflow,
    /// Its time was up.
    Deadline,
}

/// A kernel that was stopped.
#[derive(Clone, Debug)]
pub struct Incident {
    /// Why.
    pub stop: Stop,
    /// The thread was in one of these groups.
    pub groups: Range<u64>,
    /// The size of the groups that those numbers count.
    pub local_size: [u64; 3],
}

/// A run of a launch that is under way.
struct Watch {
    /// The address of its [`Call`].
    call: usize,
    /// Tells apart runs that share a call.
    serial: usize,
    deadline: Option<u64>,
    incident: Option<Incident>,
}

/// One thread's call of kernel code, which its signal handler can see.
struct Attempt {
    landing: Landing,
    /// Set while the kernel has called the driver, where only a fault may stop it.
    is_in_driver: AtomicBool,
    stop: Cell<Option<Stop>>,
    host_call: HostCall,
    host: *const c_void,
}

fn watches() -> &'static Mutex<Vec<Watch>> {
    static WATCHES: PerProcess<Mutex<Vec<Watch>>> = PerProcess::new();
    WATCHES.get_or_init(Mutex::default)
}

/// Whether kernel code must be called through `run`.
#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Installs the signal handlers, once. They pass on each signal that is not a kernel's.
pub fn turn_on() {
    signals::install();
    IS_ON.store(true, Relaxed);
}

/// Calls `launch`, which runs groups of `call` on any threads. After an incident, or once `limit`
/// has passed, its remaining groups are skipped.
pub fn watch<T>(
    call: &Call,
    limit: Option<Duration>,
    launch: impl FnOnce() -> T,
) -> (T, Option<Incident>) {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    if !is_on() {
        return (launch(), None);
    }
    let (call, serial) = (std::ptr::from_ref(call).addr(), SERIAL.fetch_add(1, Relaxed));
    let deadline = limit
        .map(|limit| nanoseconds().saturating_add(limit.as_nanos().try_into().unwrap_or(u64::MAX)));
    ALERTS.fetch_add(deadline.is_some().into(), Relaxed);
    lock(watches()).push(Watch { call, serial, deadline, incident: None });
    let result = launch();
    let ended = lock(watches()).extract_if(.., |watch| watch.serial == serial).next();
    let incident = ended.and_then(|watch| watch.incident);
    ALERTS.fetch_sub(usize::from(deadline.is_some()) + usize::from(incident.is_some()), Relaxed);
    (result, incident)
}

/// Runs `groups` as a direct call of `entry` would, unless their launch has been stopped.
///
/// # Safety
///
/// `frame`, the local and private `blocks` and `groups` are as [`Entry`] asks.
#[inline(never)]
pub(super) unsafe fn run(
    call: &Call,
    entry: Entry,
    frame: &Frame,
    blocks: [*mut u8; 2],
    groups: Range<u64>,
) {
    let call = std::ptr::from_ref(call).addr();
    let mut deadline = None;
    if ALERTS.load(Relaxed) > 0
        && let Some(watch) = lock(watches()).iter().find(|watch| watch.call == call)
    {
        if watch.incident.is_some() {
            return;
        }
        deadline = watch.deadline;
    }
    let attempt = Attempt {
        landing: Landing::default(),
        is_in_driver: AtomicBool::new(false),
        stop: Cell::new(None),
        host_call: frame.host_call,
        host: frame.host,
    };
    let frame = Frame { host_call: noted_host_call, host: (&raw const attempt).cast(), ..*frame };
    // An endless group is named exactly. Otherwise one call runs all, as it does with no guard.
    let step = if deadline.is_some() { 1 } else { groups.end - groups.start };
    let stopped = signals::during(&attempt, deadline, || {
        groups.step_by(step as usize).find_map(|first| {
            // SAFETY: the caller vouches for the frame, the blocks and the groups.
            unsafe { attempt.landing.call(entry, &frame, blocks, first..first + step) };
            Some((attempt.stop.get()?, first..first + step))
        })
    });
    if let Some((stop, groups)) = stopped {
        record(call, Incident { stop, groups, local_size: frame.local_size });
    }
}

#[cold]
fn record(call: usize, incident: Incident) {
    let mut watches = lock(watches());
    let mut of_call = watches.iter_mut().filter(|watch| watch.call == call).peekable();
    if of_call.peek().is_none() {
        announce(format_args!("a kernel that is part of no command was stopped: {incident:?}"));
        std::process::abort();
    }
    for watch in of_call.filter(|watch| watch.incident.is_none()) {
        watch.incident = Some(incident.clone());
        ALERTS.fetch_add(1, Relaxed);
    }
}

/// Passes a kernel's call on to the driver, which may take locks, and so must not be timed out.
///
/// # Safety
///
/// `host` is the thread's [`Attempt`], and the rest is as its host function asks.
unsafe extern "C" fn noted_host_call(host: *const c_void, service: u32, data: *const u8) -> i64 {
    // SAFETY: the caller vouches for all.
    unsafe {
        let attempt = &*host.cast::<Attempt>();
        attempt.is_in_driver.store(true, Relaxed);
        let result = (attempt.host_call)(attempt.host, service, data);
        attempt.is_in_driver.store(false, Relaxed);
        result
    }
}
