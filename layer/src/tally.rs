//! The sums of a process, and how they reach the `ferrocl` command.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// Names a file. Each process adds [`Tally`] values to it as lines of JSON, and their sum is the whole.
pub const REPORT_VARIABLE: &str = "FERROCL_COMPARE_REPORT";

/// A process that is killed, or ends with `_exit`, loses about this much of its tally.
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// What some part of a program's run took.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Inside OpenCL calls, summed over threads.
    pub call_nanoseconds: u64,
    /// The part of that in `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.
    pub build_nanoseconds: u64,
    /// The launches that were enqueued, whether or not they were timed.
    pub launches: u64,
    /// The launches that were timed, by the kernel's name.
    pub kernels: BTreeMap<String, KernelTally>,
}

/// The timed launches of one kernel.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct KernelTally {
    /// How many there were.
    pub launches: u64,
    /// From the start of each to its end, as the driver's profiling gives them.
    pub nanoseconds: u64,
}

impl KernelTally {
    /// Adds other launches to these.
    pub fn add(&mut self, other: Self) {
        self.launches += other.launches;
        self.nanoseconds += other.nanoseconds;
    }
}

impl Tally {
    /// Adds another part of the run to this one.
    pub fn add(&mut self, other: Self) {
        self.call_nanoseconds += other.call_nanoseconds;
        self.build_nanoseconds += other.build_nanoseconds;
        self.launches += other.launches;
        for (name, kernel) in other.kernels {
            self.kernels.entry(name).or_default().add(kernel);
        }
    }
}

// What has not been reported yet.
static CALLS: AtomicU64 = AtomicU64::new(0);
static BUILDS: AtomicU64 = AtomicU64::new(0);
static LAUNCHES: AtomicU64 = AtomicU64::new(0);
static KERNELS: Mutex<BTreeMap<String, KernelTally>> = Mutex::new(BTreeMap::new());

static REPORT: OnceLock<PathBuf> = OnceLock::new();
static LAST_REPORT: Mutex<Option<Instant>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes a first report, which shows that the layer was loaded, and arranges for the last.
pub fn begin() {
    extern "C" fn forget_parents() {
        [&CALLS, &BUILDS, &LAUNCHES].into_iter().for_each(|sum| sum.store(0, Relaxed));
        KERNELS.try_lock().into_iter().for_each(|mut kernels| kernels.clear());
    }
    let Some(path) = std::env::var_os(REPORT_VARIABLE) else { return };
    _ = REPORT.set(path.into());
    // SAFETY: neither handler unwinds, and the library is never unloaded.
    unsafe {
        libc::atexit(report);
        libc::pthread_atfork(None, None, Some(forget_parents));
    }
    report();
}

pub fn add_call(time: Duration, is_build: bool) {
    let nanoseconds = time.as_nanos() as u64;
    CALLS.fetch_add(nanoseconds, Relaxed);
    if is_build {
        BUILDS.fetch_add(nanoseconds, Relaxed);
    }
}

pub fn add_launch() {
    LAUNCHES.fetch_add(1, Relaxed);
}

pub fn add_timed_launch(kernel: String, nanoseconds: u64) {
    lock(&KERNELS).entry(kernel).or_default().add(KernelTally { launches: 1, nanoseconds });
}

pub fn report_if_due() {
    let now = Instant::now();
    let mut last = lock(&LAST_REPORT);
    if last.is_none_or(|last| now - last >= REPORT_EVERY) {
        *last = Some(now);
        drop(last);
        report();
    }
}

extern "C" fn report() {
    let Some(path) = REPORT.get() else { return };
    let tally = Tally {
        call_nanoseconds: CALLS.swap(0, Relaxed),
        build_nanoseconds: BUILDS.swap(0, Relaxed),
        launches: LAUNCHES.swap(0, Relaxed),
        // In a forked child, a thread that is gone may hold the lock.
        kernels: KERNELS.try_lock().map(|mut it| std::mem::take(&mut *it)).unwrap_or_default(),
    };
    let line = serde_json::to_string(&tally).unwrap_or_default() + "\n";
    let opened = OpenOptions::new().append(true).open(path);
    if let Err(error) = opened.and_then(|mut file| file.write_all(line.as_bytes())) {
        _ = writeln!(std::io::stderr(), "ferrocl: cannot write {}: {error}", path.display());
    }
}
