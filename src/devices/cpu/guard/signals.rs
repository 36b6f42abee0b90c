//! The signal handler, each thread's stack for it, and the timer of a deadline.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use super::{Attempt, Stop};
use crate::process::announce;

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
/// A timer raises one of the faults, so that the driver takes no other signal from the application.
const TIMER_SIGNAL: c_int = libc::SIGBUS;
/// A timer that finds its thread in the driver tries again after this many nanoseconds.
const RETRY: u64 = 200_000;
/// The application's handlers run on this stack too.
const HANDLER_STACK_BYTES: usize = 256 << 10;
/// A fault this near the stack pointer is an overflow of the stack.
const NEAR_STACK: usize = 64 << 10;

struct Installed {
    /// Holds each thread's [`Attempt`]. A `thread_local!` may allocate, which a handler must not.
    key: libc::pthread_key_t,
    /// For each of [`SIGNALS`].
    previous: [libc::sigaction; SIGNALS.len()],
}

static INSTALLED: OnceLock<Installed> = OnceLock::new();

/// Marks the driver's own timers.
fn timer_tag() -> *mut c_void {
    (&raw const INSTALLED).cast_mut().cast()
}

pub fn install() {
    let mut is_first = false;
    // SAFETY: all is plain data, which the calls fill in or read. The handler is installed only
    // after what it reads is in place, and the library is never unloaded.
    unsafe {
        let installed = INSTALLED.get_or_init(|| {
            is_first = true;
            let mut installed: Installed = mem::zeroed();
            libc::pthread_key_create(&mut installed.key, None);
            for (signal, previous) in SIGNALS.into_iter().zip(&mut installed.previous) {
                libc::sigaction(signal, ptr::null(), previous);
            }
            installed
        });
        for (signal, previous) in SIGNALS.into_iter().zip(installed.previous).filter(|_| is_first) {
            // The previous handler is called from this one, and expects its own mask.
            let kept = previous.sa_flags & (libc::SA_NODEFER | libc::SA_RESTART);
            let mut action = previous;
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = kept | libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// Calls `body` with `attempt` visible to this thread's handler, and a timer set for `deadline`.
pub fn during<T>(attempt: &Attempt, deadline: Option<u64>, body: impl FnOnce() -> T) -> T {
    thread_local!(static STACK: Option<HandlerStack> = HandlerStack::new());
    _ = STACK.try_with(|_| ());
    let key = INSTALLED.get().expect("the guard is on").key;
    // SAFETY: the key exists, and the pointer is taken back before `attempt` can end.
    let show = |attempt: *const Attempt| unsafe { libc::pthread_setspecific(key, attempt.cast()) };
    show(attempt);
    let timer = deadline.and_then(Timer::new);
    let result = body();
    drop(timer);
    show(ptr::null());
    result
}

/// # Safety
///
/// Only the system calls this, as a handler with `SA_SIGINFO`.
unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(installed) = INSTALLED.get() else { return };
    // SAFETY: the system vouches for both pointers, and `during` for the attempt.
    unsafe {
        let attempt = libc::pthread_getspecific(installed.key).cast::<Attempt>().as_ref();
        let attempt = attempt.filter(|attempt| attempt.landing.is_armed());
        let is_timer =
            (*info).si_code == libc::SI_TIMER && (*info).si_value().sival_ptr == timer_tag();
        // A positive code is the processor's; any other signal was sent.
        let is_fault = (*info).si_code > 0;
        match attempt {
            Some(attempt) if is_fault || (is_timer && !attempt.is_in_driver.load(Relaxed)) => {
                let stack = attempt.landing.resume_in(&mut *context.cast());
                let address = (*info).si_addr().addr();
                attempt.stop.set(attempt.stop.get().or(Some(match signal {
                    _ if is_timer => Stop::Deadline,
                    libc::SIGSEGV if address.abs_diff(stack) < NEAR_STACK => Stop::StackOverflow,
                    _ => Stop::Fault { signal, address },
                })));
            }
            _ if is_timer => {}
            _ => {
                let index = SIGNALS.iter().position(|&it| it == signal).unwrap_or(0);
                pass_on(&installed.previous[index], signal, info, context);
            }
        }
    }
}

/// Does what `previous` would have done with the signal.
///
/// # Safety
///
/// The arguments are those of a running handler.
pub unsafe fn pass_on(
    previous: &libc::sigaction,
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
) {
    type Plain = unsafe extern "C" fn(c_int);
    type Informed = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    // SAFETY: a handler has the type that its flags say, and the rest are plain system calls.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        match previous.sa_sigaction {
            libc::SIG_IGN if was_sent => {}
            // A fault comes again when this handler returns.
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                if was_sent {
                    libc::raise(signal);
                }
            }
            handler => {
                if previous.sa_flags & libc::SA_RESETHAND != 0 {
                    libc::signal(signal, libc::SIG_DFL);
                }
                match previous.sa_flags & libc::SA_SIGINFO {
                    0 => mem::transmute::<usize, Plain>(handler)(signal),
                    _ => mem::transmute::<usize, Informed>(handler)(signal, info, context),
                }
            }
        }
    }
}

/// The stack on which a thread handles the overflow of its own.
struct HandlerStack(Vec<u8>);

impl HandlerStack {
    /// Returns none if the thread has such a stack already.
    fn new() -> Option<Self> {
        let mut memory = Vec::<u8>::with_capacity(HANDLER_STACK_BYTES);
        let ss_sp = memory.as_mut_ptr().cast();
        let stack = libc::stack_t { ss_sp, ss_flags: 0, ss_size: HANDLER_STACK_BYTES };
        // SAFETY: the memory stays until `drop` has taken the stack away.
        let install = || unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
        (current_stack().ss_flags & libc::SS_DISABLE != 0 && install() == 0).then_some(Self(memory))
    }
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        let current = current_stack();
        if current.ss_sp == self.0.as_mut_ptr().cast() {
            // SAFETY: no handler is running on it.
            unsafe {
                libc::sigaltstack(
                    &libc::stack_t { ss_flags: libc::SS_DISABLE, ..current },
                    ptr::null_mut(),
                )
            };
        }
    }
}

fn current_stack() -> libc::stack_t {
    // SAFETY: plain data, which the call fills in.
    unsafe {
        let mut current = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut current);
        current
    }
}

/// Signals the thread that made it, from a deadline on.
struct Timer(libc::timer_t);

impl Timer {
    fn new(deadline: u64) -> Option<Self> {
        let time = |it: u64| libc::timespec {
            tv_sec: (it / 1_000_000_000) as _,
            tv_nsec: (it % 1_000_000_000) as _,
        };
        let times = libc::itimerspec { it_value: time(deadline), it_interval: time(RETRY) };
        // SAFETY: all is plain data, and the timer is set only if it was made.
        unsafe {
            let (mut event, mut timer): (libc::sigevent, libc::timer_t) = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_pid();
            (event.sigev_signo, event.sigev_value.sival_ptr) = (TIMER_SIGNAL, timer_tag());
            if libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) != 0 {
                announce(format_args!(
                    "a time limit is not kept: {}",
                    std::io::Error::last_os_error()
                ));
                return None;
            }
            libc::timer_settime(timer, libc::TIMER_ABSTIME, &times, ptr::null_mut());
            Some(Self(timer))
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and is deleted once.
        unsafe { libc::timer_delete(self.0) };
    }
}
