//! Answers the driver's requests on standard input.
//!
//! One thread, with a stack deep enough for Clang's recursion, does the work. The main thread only
//! waits for the socket to close, and then ends the process whatever the other is doing.

use std::convert::Infallible;
use std::io::{self, BufReader};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::{panic, thread};

use ferrocl_abi::greeting::{self, Greeting};
use ferrocl_abi::protocol::{self, Request, Response};

use crate::pipeline::generate;
use crate::{Failure, front};

/// Only the pages of the stack that get used cost memory, but all of it counts against the limits
/// on memory. So it gets this share of the lower one, within these bounds.
const STACK_SHARE: u64 = 4;
const LEAST_STACK: u64 = 8 << 20;
const MOST_STACK: u64 = 512 << 20;

static SOCKET: OnceLock<UnixStream> = OnceLock::new();

/// Carries out one request on the calling thread.
pub fn answer(request: &Request) -> Response {
    let result = match request {
        Request::Compile(request) => front::compile(request).map(Response::Module),
        Request::Link(request) => front::link(request).map(Response::Module),
        Request::Generate(request) => generate(request).map(Response::Code),
    };
    result.unwrap_or_else(|Failure(log)| Response::Failure { log })
}

/// Serves the driver until it hangs up. Returns only if it cannot start.
pub fn serve() -> io::Result<Infallible> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket
        .local_addr()
        .map_err(|error| io::Error::other(format!("standard input is no socket: {error}")))?;
    let socket = SOCKET.get_or_init(|| socket);
    greet(socket)?;

    tune_allocator();
    panic::set_hook(Box::new(|panic| die_of(&panic.to_string())));
    crate::llvm::on_fatal_error(die_of);

    thread::Builder::new().stack_size(stack_bytes()).spawn(|| answer_all(socket))?;
    wait_for_hangup(socket);
    exit(0)
}

/// Fails unless the driver is of this build's release and interface.
fn greet(mut socket: &UnixStream) -> io::Result<()> {
    let Some(driver) = Greeting::receive(&mut socket)? else {
        greeting::refuse_ungreeted(&mut socket)?;
        return Err(io::Error::other("the driver is of an earlier release"));
    };
    let own = Greeting::current();
    own.send(&mut socket)?;
    if driver != own {
        return Err(io::Error::other(format!("the driver is version {driver}, not {own}")));
    }
    Ok(())
}

fn stack_bytes() -> usize {
    let limit = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is valid to write.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    };
    let lower = limit(libc::RLIMIT_DATA).min(limit(libc::RLIMIT_AS));
    (lower / STACK_SHARE).clamp(LEAST_STACK, MOST_STACK) as usize
}

fn answer_all(mut socket: &UnixStream) {
    let mut requests = BufReader::new(socket);
    while let Ok(request) = protocol::receive(&mut requests) {
        if protocol::send(&mut socket, &answer(&request)).is_err() {
            break;
        }
    }
    exit(0)
}

fn wait_for_hangup(socket: &UnixStream) {
    let mut watched = libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLRDHUP, revents: 0 };
    // SAFETY: `watched` is one valid entry.
    while unsafe { libc::poll(&mut watched, 1, -1) } < 0 {}
}

/// Keeps the heap from growing and shrinking page by page with every request.
fn tune_allocator() {
    #[cfg(target_env = "gnu")]
    for (parameter, value) in
        [(libc::M_ARENA_MAX, 1), (libc::M_TOP_PAD, 16 << 20), (libc::M_MMAP_THRESHOLD, 16 << 20)]
    {
        // SAFETY: no other thread runs yet, and any value is allowed.
        unsafe { libc::mallopt(parameter, value) };
    }
}

/// LLVM's state is unknown after a fault, so the process answers and takes no further request.
fn die_of(reason: &str) -> ! {
    let log = format!("error: internal compiler error: {reason}\n");
    match SOCKET.get() {
        Some(mut socket) => {
            let _ = protocol::send(&mut socket, &Response::Failure { log });
        }
        None => eprint!("{log}"),
    }
    exit(1)
}

fn exit(status: i32) -> ! {
    // SAFETY: ends the process, without the static destructors that a running thread would trip on.
    unsafe { libc::_exit(status) }
}
