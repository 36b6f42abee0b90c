//! `ferrocl-compiler --serve`.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

use ferrocl_abi::greeting::Greeting;
use ferrocl_abi::protocol::{self, Request, Response};

use crate::request;

fn spawn() -> (Child, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ferrocl-compiler"));
    (command.arg("--serve").stdin(OwnedFd::from(theirs)).spawn().unwrap(), ours)
}

fn start() -> (Child, UnixStream) {
    let (child, mut socket) = spawn();
    Greeting::current().send(&mut socket).unwrap();
    assert_eq!(Greeting::receive(&mut socket).unwrap(), Some(Greeting::current()));
    (child, socket)
}

fn ask(socket: &mut UnixStream, source: &str) -> Response {
    protocol::send(socket, &Request::Compile(request(source, ""))).unwrap();
    protocol::receive(socket).unwrap()
}

#[test]
fn it_answers_after_a_failure_and_has_a_deep_stack() {
    let (mut child, mut socket) = start();
    assert!(matches!(ask(&mut socket, "nonsense"), Response::Failure { .. }));
    let long_sum = format!("int f(int x) {{ return x{}; }}", " + x".repeat(30_000));
    assert!(matches!(ask(&mut socket, &long_sum), Response::Module(_)));
    drop(socket);
    assert!(child.wait().unwrap().success());
}

#[test]
fn it_ends_with_its_socket_in_the_middle_of_a_request() {
    let levels = (1..=50).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    let endless = format!("#define M0\n{}M50", levels.collect::<String>());
    let (mut child, mut socket) = start();
    protocol::send(&mut socket, &Request::Compile(request(endless, ""))).unwrap();
    drop(socket);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_fatal_error_in_llvm_becomes_a_log() {
    let (mut child, mut socket) = start();
    let answer = ask(&mut socket, "#pragma clang __debug llvm_fatal_error");
    assert!(matches!(answer, Response::Failure { log } if log.contains("internal compiler error")));
    assert!(!child.wait().unwrap().success());
}

#[test]
fn it_serves_no_driver_of_another_release() {
    let (mut child, mut socket) = spawn();
    let mut greeting = Greeting::current();
    greeting.release = "0.0.1".into();
    greeting.send(&mut socket).unwrap();
    assert_eq!(Greeting::receive(&mut socket).unwrap(), Some(Greeting::current()));
    assert!(!child.wait().unwrap().success());

    // The first release sends no greeting, and reads a failure as the third kind of response.
    let (mut child, mut socket) = spawn();
    protocol::send(&mut socket, &Request::Compile(request("", ""))).unwrap();
    let (kind, log): (u32, String) = protocol::receive(&mut socket).unwrap();
    assert!(kind == 2 && log.contains("start the program again"), "{log}");
    assert!(!child.wait().unwrap().success());
}
