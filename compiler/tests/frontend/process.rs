//! `ferrocl-compiler --serve`.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

use ferrocl_abi::protocol::{self, Request, Response};

use crate::request;

fn start() -> (Child, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ferrocl-compiler"));
    (command.arg("--serve").stdin(OwnedFd::from(theirs)).spawn().unwrap(), ours)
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
