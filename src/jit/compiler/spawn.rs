//! Starts a program so that the application cannot tell.
//!
//! A child would raise `SIGCHLD` and keep the application's `wait()` from returning. So a
//! short-lived go-between starts the program and leaves it an orphan. The go-between itself is
//! cloned with no exit signal, which hides it from `wait()` as well.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::ptr;

const GO_BETWEEN_STACK_BYTES: usize = 64 << 10;

struct Orders {
    arguments: Vec<*mut c_char>,
    environment: Vec<*mut c_char>,
    /// Standard input, output and error, each above 2.
    streams: [RawFd; 3],
}

/// Returns the program's process id, and a socket that is its standard input.
pub fn detached(
    program: &Path,
    argument: &str,
    output: BorrowedFd,
) -> io::Result<(libc::pid_t, UnixStream)> {
    let arguments = [CString::new(program.as_os_str().as_bytes())?, CString::new(argument)?];
    // What was preloaded into the application, such as a sanitizer, is not meant for the compiler.
    let environment: Vec<CString> = std::env::vars_os()
        .filter(|(name, _)| name != "LD_PRELOAD")
        .map(|(name, value)| CString::new([name.into_vec(), value.into_vec()].join(&b'=')))
        .collect::<Result<_, _>>()?;
    let pointers = |strings: &[CString]| {
        strings.iter().map(|text| text.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
    };

    // A copy is numbered above 2, even where the application has closed its standard streams.
    let (mut ours, theirs) = {
        let (ours, theirs) = UnixStream::pair()?;
        (ours.try_clone()?, theirs.try_clone()?)
    };
    let streams = [theirs.as_raw_fd(), output.as_raw_fd(), output.as_raw_fd()];
    let environment_pointers = pointers(&environment);
    run_go_between(&Orders {
        arguments: pointers(&arguments),
        environment: environment_pointers,
        streams,
    })?;
    drop(theirs);

    let mut report = [0; size_of::<c_int>()];
    ours.read_exact(&mut report)?;
    match c_int::from_ne_bytes(report) {
        pid @ 1.. => Ok((pid, ours)),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}

fn run_go_between(orders: &Orders) -> io::Result<()> {
    let mut stack = Vec::<u128>::with_capacity(GO_BETWEEN_STACK_BYTES / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: with CLONE_VFORK this thread sleeps until the go-between exits, so the stack and the
    // orders outlive it. With signals blocked, none of the application's handlers runs in it.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let clone = |exit_signal| {
            let flags = libc::CLONE_VM | libc::CLONE_VFORK | exit_signal;
            match libc::clone(go_between, top, flags, ptr::from_ref(orders).cast_mut().cast()) {
                -1 => Err(io::Error::last_os_error()),
                pid => Ok(libc::waitpid(pid, ptr::null_mut(), libc::__WALL)),
            }
        };
        // QEMU's user mode knows only the usual exit signal.
        let outcome = clone(0).or_else(|_| clone(libc::SIGCHLD));
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        outcome.map(drop)
    }
}

/// Reports the process id, or a negated error number, through the socket: under Valgrind and QEMU
/// this is a true fork, with memory of its own.
extern "C" fn go_between(orders: *mut c_void) -> c_int {
    // SAFETY: `orders` is what `run_go_between` passed. This process has its own descriptors, and
    // nothing here allocates or takes a lock.
    unsafe {
        let orders = &*orders.cast::<Orders>();
        for (number, stream) in (0..).zip(orders.streams) {
            libc::dup2(stream, number);
        }
        if libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) != 0 {
            for number in 3..libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 20) {
                libc::syscall(libc::SYS_close, number);
            }
        }
        libc::chdir(c"/".as_ptr());

        let (mut attributes, mut no_signals) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        let attributes = attributes.as_mut_ptr();
        libc::posix_spawnattr_init(attributes);
        libc::sigemptyset(no_signals.as_mut_ptr());
        libc::posix_spawnattr_setsigmask(attributes, no_signals.as_ptr());
        // In a group of its own it does not get the Ctrl-C that an application may survive.
        let flags = libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETPGROUP;
        libc::posix_spawnattr_setflags(attributes, flags as _);

        let mut pid = 0;
        let (arguments, environment) = (orders.arguments.as_ptr(), orders.environment.as_ptr());
        let error = libc::posix_spawn(
            &mut pid,
            *arguments,
            ptr::null(),
            attributes,
            arguments,
            environment,
        );
        let report: c_int = if error == 0 { pid } else { -error };
        libc::write(0, ptr::from_ref(&report).cast(), size_of_val(&report));
        libc::_exit(0)
    }
}
