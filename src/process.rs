//! The driver as a guest in a process: state that does not survive `fork`, and its own threads.

use std::fmt::Display;
use std::io::Write;
use std::marker::PhantomData;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::{io, mem, ptr, thread};

static FORKS: AtomicU32 = AtomicU32::new(0);

extern "C" fn count_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

/// Says something to the user, in one write so that threads do not mix their lines. Unlike
/// `eprintln!`, it does not panic where standard error cannot be written.
pub fn announce(sentence: impl Display) {
    _ = io::stderr().write_all(format!("ferrocl: {sentence}\n").as_bytes());
}

/// A value that each process makes for itself. A forked child leaks its parent's, whose threads
/// are gone and whose locks may be held.
pub struct PerProcess<T> {
    current: AtomicPtr<(u32, T)>,
    owns: PhantomData<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: a published value is freed only when `self` is dropped.
        let (forks, value) = unsafe { self.current.load(Ordering::Acquire).as_ref() }?;
        (*forks == FORKS.load(Ordering::Relaxed)).then_some(value)
    }

    /// Racing threads may each call `make`; one result is kept.
    #[inline]
    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        loop {
            let stale = self.current.load(Ordering::Acquire);
            match self.get() {
                Some(value) => return value,
                None => self.replace(stale, make()),
            }
        }
    }

    #[cold]
    fn replace(&self, stale: *mut (u32, T), value: T) {
        static HANDLER: Once = Once::new();
        // SAFETY: the handler only touches an atomic, and the library is never unloaded.
        HANDLER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
        let fresh = Box::into_raw(Box::new((FORKS.load(Ordering::Relaxed), value)));
        if self.current.compare_exchange(stale, fresh, Ordering::AcqRel, Ordering::Acquire).is_err()
        {
            // SAFETY: `fresh` was never published.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: it came from `Box::into_raw`, and no borrow of `self` remains.
            drop(unsafe { Box::from_raw(*self.current.get_mut()) });
        }
    }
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
