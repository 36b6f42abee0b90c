//! The driver as a guest in a process: `fork`, its own threads, and standard error.

mod fork;

use std::fmt::Display;
use std::{io, mem, ptr, thread};

pub use self::fork::{ForkGuard, PerProcess, generation};

/// Says something to the user, in one write so that threads do not mix their lines. Unlike
/// `eprintln!`, it takes no lock, and does not panic where standard error cannot be written.
pub fn announce(sentence: impl Display) {
    let line = format!("ferrocl: {sentence}\n");
    let mut rest = line.as_bytes();
    while let Ok(written @ 1..) =
        rustix::io::retry_on_intr(|| rustix::io::write(io::stderr(), rest))
        && written < rest.len()
    {
        rest = &rest[written..];
    }
}

/// Runs a function while the driver is loaded, on the thread that holds glibc's loader lock. That is
/// the one safe time for a call that takes this lock: later, a plugin's constructor may hold it while
/// it waits for the caller.
macro_rules! on_load {
    ($function:path) => {
        const _: () = {
            extern "C" fn run() {
                $function();
            }
            #[used]
            // SAFETY: the loader calls each entry as a C function, and ignores its result.
            #[unsafe(link_section = ".init_array")]
            static ENTRY: extern "C" fn() = run;
        };
    };
}
pub(crate) use on_load;

on_load!(prepare_spawning);

/// The standard library calls `dlsym` for its first thread. A stack that no system grants gets
/// that done with no thread started.
fn prepare_spawning() {
    _ = thread::Builder::new().stack_size(isize::MAX as usize).spawn(|| {});
}

/// Starts a detached thread that receives none of the application's asynchronous signals.
pub fn spawn_thread(
    name: &str,
    stack_bytes: usize,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    const FAULTS: [i32; 6] =
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];
    // SAFETY: the sets are plain data, and the mask is the calling thread's own.
    let before = unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        for signal in FAULTS.into_iter().chain([libc::SIGPROF]) {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        before
    };
    let spawned = thread::Builder::new().name(name.into()).stack_size(stack_bytes).spawn(body);
    // SAFETY: restores the mask that was saved above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    spawned.map(drop)
}

/// The bytes of stack left to the calling thread, or 0 on a stack that is not the thread's own,
/// such as a coroutine's.
#[inline]
pub fn stack_left() -> usize {
    thread_local!(static BOUNDS: std::ops::Range<usize> = stack_bounds());
    let marker = 0u8;
    let here = ptr::from_ref(&marker).addr();
    BOUNDS.with(|bounds| if bounds.contains(&here) { here - bounds.start } else { 0 })
}

fn stack_bounds() -> std::ops::Range<usize> {
    let (mut lowest, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after they were filled in.
    unsafe {
        let mut attributes = mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut lowest, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    lowest.addr()..lowest.addr() + size
}

/// The clock of profiling and of the device and host timers.
pub fn nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid to write.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
