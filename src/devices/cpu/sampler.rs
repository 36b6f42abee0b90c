//! Finds where kernels spend their time, by interrupting the threads that are in them.
//!
//! A thread of its own signals each such thread once in a `PERIOD`, and the handler adds the time
//! to the address that it finds. A launch makes no system call for this, and a thread that is
//! outside kernel code gets no signal.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{mem, ptr};

use super::guard::pass_on;
use crate::process::{PerProcess, announce, generation, nanoseconds, spawn_thread};
use crate::sync::lock;

const PERIOD: Duration = Duration::from_millis(1);
/// A longer gap between samples is taken for a stop of the whole process.
const LONGEST_GAP: u64 = 50_000_000;
/// The nanoseconds between calls of [`Installed::now_and_then`].
const NOW_AND_THEN: u64 = 1_000_000_000;
/// A thread waits this many nanoseconds for a signal that is on its way. It may have blocked it.
const LONGEST_DELIVERY: u64 = 1_000_000;
/// Ignored by default, so a stray one does no harm.
const SIGNAL: c_int = libc::SIGURG;
const STACK_BYTES: usize = 1 << 20;

/// The states of a [`Seat`].
const AWAY: u8 = 0;
const RUNNING: u8 = 1;
const SIGNALLED: u8 = 2;

/// The nanoseconds that threads were found at each address of one kernel's code.
pub struct Histogram {
    entry: usize,
    /// The code lies within this many bytes of its entry, on either side.
    reach: usize,
    times: Box<[AtomicU64]>,
    /// In what the code calls, such as `memcpy` and `printf`.
    outside: AtomicU64,
}

/// A thread that has run kernels.
struct Seat {
    thread: libc::pid_t,
    generation: u32,
    state: AtomicU8,
    /// That of the code which it is in, or null.
    histogram: AtomicPtr<Histogram>,
    /// The nanoseconds that its next sample stands for.
    weight: AtomicU64,
}

struct Installed {
    /// Holds each thread's [`Seat`] while it is in a kernel.
    key: libc::pthread_key_t,
    previous: libc::sigaction,
    now_and_then: fn(),
}

static INSTALLED: OnceLock<Installed> = OnceLock::new();

impl Histogram {
    /// For an object of `bytes` whose entry is at this address.
    pub fn new(entry: usize, bytes: usize) -> Self {
        let times = (0..2 * bytes).map(|_| AtomicU64::new(0)).collect();
        Self { entry, reach: bytes, times, outside: AtomicU64::new(0) }
    }

    /// Each offset from the entry at which a thread was interrupted, with its nanoseconds.
    pub fn times(&self) -> Vec<(i64, u64)> {
        let all = (-(self.reach as i64)..).zip(self.times.iter().map(|time| time.load(Relaxed)));
        all.filter(|&(_, time)| time > 0).collect()
    }

    /// The nanoseconds in functions of the driver or of the C library.
    pub fn outside(&self) -> u64 {
        self.outside.load(Relaxed)
    }

    /// Calls `body`, which runs this histogram's code on this thread.
    #[inline(never)]
    pub fn during(&self, body: impl FnOnce()) {
        let Some((installed, seat)) = INSTALLED.get().zip(own_seat()) else { return body() };
        // SAFETY: the key exists, and the pointer is taken back before `seat` is dropped.
        let show =
            |seat: *const Seat| unsafe { libc::pthread_setspecific(installed.key, seat.cast()) };
        seat.histogram.store(ptr::from_ref(self).cast_mut(), Relaxed);
        show(Arc::as_ptr(&seat));
        seat.state.store(RUNNING, Release);
        body();
        // On a busy machine the wait below can be long, and it is no part of the kernel.
        seat.histogram.store(ptr::null_mut(), Relaxed);
        // A signal that came later could interrupt a system call of the application.
        let mut deadline = None;
        while seat.state.compare_exchange(RUNNING, AWAY, AcqRel, Acquire).is_err() {
            if nanoseconds() > *deadline.get_or_insert_with(|| nanoseconds() + LONGEST_DELIVERY) {
                seat.state.store(AWAY, Release);
                break;
            }
            std::thread::yield_now();
        }
        show(ptr::null());
    }

    fn add(&self, address: usize, nanoseconds: u64) {
        let index = address.wrapping_sub(self.entry).wrapping_add(self.reach);
        self.times.get(index).unwrap_or(&self.outside).fetch_add(nanoseconds, Relaxed);
    }
}

/// Installs the signal's handler, once. The sampling thread calls `now_and_then` each second.
pub fn turn_on(now_and_then: fn()) {
    // SAFETY: all is plain data, which the calls fill in or read. The library is never unloaded.
    INSTALLED.get_or_init(|| unsafe {
        let (mut key, mut previous, mut action): (_, _, libc::sigaction) = mem::zeroed();
        libc::pthread_key_create(&mut key, None);
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(SIGNAL, &action, &mut previous);
        Installed { key, previous, now_and_then }
    });
}

fn seats() -> &'static Mutex<Vec<Arc<Seat>>> {
    static SEATS: PerProcess<Mutex<Vec<Arc<Seat>>>> = PerProcess::new();
    SEATS.get_or_init(Mutex::default)
}

/// None while the thread is ending.
fn own_seat() -> Option<Arc<Seat>> {
    thread_local!(static SEAT: RefCell<Option<Arc<Seat>>> = const { RefCell::new(None) });
    let current = |seat: &RefCell<Option<Arc<Seat>>>| {
        let mut seat = seat.borrow_mut();
        seat.take_if(|seat| seat.generation != generation());
        Arc::clone(seat.get_or_insert_with(take_seat))
    };
    SEAT.try_with(current).ok()
}

#[cold]
fn take_seat() -> Arc<Seat> {
    static SAMPLER: PerProcess<OnceLock<()>> = PerProcess::new();
    SAMPLER.get_or_init(OnceLock::new).get_or_init(|| {
        if let Err(error) = spawn_thread("ferrocl-sampler", STACK_BYTES, sample) {
            announce(format_args!("kernels cannot be sampled: {error}"));
        }
    });
    // SAFETY: the set is plain data, and the mask is this thread's own.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigaddset(&mut signals, SIGNAL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, ptr::null_mut());
    }
    let thread = rustix::thread::gettid().as_raw_pid();
    let seat = Arc::new(Seat {
        thread,
        generation: generation(),
        state: AtomicU8::new(AWAY),
        histogram: AtomicPtr::default(),
        weight: AtomicU64::new(0),
    });
    lock(seats()).push(Arc::clone(&seat));
    seat
}

fn sample() {
    let (mut sampled, mut called) = (nanoseconds(), nanoseconds());
    loop {
        std::thread::sleep(PERIOD);
        let now = nanoseconds();
        let gap = (now - mem::replace(&mut sampled, now)).min(LONGEST_GAP);
        lock(seats()).retain(|seat| {
            if seat.state.load(Acquire) != AWAY {
                seat.weight.fetch_add(gap, Relaxed);
            }
            if seat.state.compare_exchange(RUNNING, SIGNALLED, AcqRel, Acquire).is_ok() {
                // SAFETY: a plain system call. A thread that is gone gives an error.
                unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), seat.thread, SIGNAL) };
            }
            Arc::strong_count(seat) > 1
        });
        if let Some(installed) = INSTALLED.get().filter(|_| now - called >= NOW_AND_THEN) {
            (installed.now_and_then)();
            called = now;
        }
    }
}

/// # Safety
///
/// Only the system calls this, as a handler with `SA_SIGINFO`.
unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(Installed { key, previous, .. }) = INSTALLED.get() else { return };
    // SAFETY: the system vouches for both pointers, and `during` for the seat and its histogram.
    unsafe {
        let seat = libc::pthread_getspecific(*key).cast::<Seat>().as_ref();
        match seat.filter(|seat| seat.state.load(Acquire) == SIGNALLED) {
            Some(seat) if (*info).si_code == libc::SI_TKILL => {
                let address = program_counter(&*context.cast());
                let weight = seat.weight.swap(0, Relaxed);
                if let Some(histogram) = seat.histogram.load(Relaxed).as_ref() {
                    histogram.add(address, weight);
                }
                seat.state.store(RUNNING, Release);
            }
            _ if matches!(previous.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN) => {}
            _ => pass_on(previous, signal, info, context),
        }
    }
}

fn program_counter(context: &libc::ucontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    return context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    return context.uc_mcontext.pc as usize;
}
