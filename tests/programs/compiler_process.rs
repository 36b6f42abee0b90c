use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use ferrocl_abi::greeting::Greeting;
use ferrocl_test_support::{Rerun, Session, in_child, step};

use crate::{
    adding, build_and_run, compilers_using, own_compilers, repeat_until, run_on_copy_of_driver,
    signal_own_compilers,
};

/// Takes for ever to preprocess, in little memory.
fn endless_source() -> String {
    let doubling = (1..60).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    format!("#define M0\n{}M59", doubling.collect::<String>())
}

fn kill_own_compilers() {
    signal_own_compilers(libc::SIGKILL);
}

#[test]
fn the_application_sees_no_child_and_shares_no_descriptor() {
    static SIGNALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: i32) {
        SIGNALLED.store(true, Ordering::Relaxed);
    }
    if step().is_none() {
        let children = Rerun::new();
        children.run("build", &[("FERROCL_TIER", "quick")]);
        return repeat_until(|| compilers_using(children.cache()).is_empty());
    }
    // SAFETY: the handler only stores a flag, and the path ends in a zero.
    unsafe {
        libc::signal(libc::SIGCHLD, note as *const () as libc::sighandler_t);
        libc::open(c"/dev/zero".as_ptr(), libc::O_RDONLY);
    }
    build_and_run(&Session::new(), 1);

    // SAFETY: no status is asked for.
    let child = unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG | libc::__WALL) };
    assert_eq!(child, -1);
    assert!(!SIGNALLED.load(Ordering::Relaxed));
    let [compiler] = own_compilers()[..] else { panic!("one compiler serves one thread") };
    for descriptor in fs::read_dir(format!("/proc/{compiler}/fd")).unwrap() {
        let target = fs::read_link(descriptor.unwrap().path()).unwrap().display().to_string();
        assert!(target.starts_with("socket:") || target.starts_with("/memfd:"), "{target}");
    }
}

#[test]
fn a_kill_fails_only_the_build_under_way() {
    in_child(&[], || {
        // SAFETY: restores what a C program has, and Rust's runtime changed.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        let cl = Session::new();
        build_and_run(&cl, 1);
        kill_own_compilers();
        build_and_run(&cl, 2);
        kill_own_compilers();
        repeat_until(|| own_compilers().is_empty());
        build_and_run(&cl, 3);

        let build = std::thread::spawn(|| Session::new().try_build(&endless_source(), "").err());
        repeat_until(|| {
            kill_own_compilers();
            build.is_finished()
        });
        assert!(build.join().unwrap().unwrap().contains("the compiler crashed, was killed"));
        build_and_run(&cl, 4);
    });
}

#[test]
fn a_build_past_the_time_limit_says_so() {
    in_child(&[("FERROCL_COMPILER_SECONDS", "0.2")], || {
        let log = Session::new().try_build(&endless_source(), "").unwrap_err();
        assert!(log.contains("time limit of 0.2 s"), "{log}");
        repeat_until(|| own_compilers().is_empty());
    });
}

#[test]
fn a_build_past_the_memory_limit_fails_and_the_next_works() {
    in_child(&[("FERROCL_COMPILER_MIB", "200")], || {
        let cl = Session::new();
        let growing = format!("{};{}", "TWICE(".repeat(40), ")".repeat(40));
        let log = cl.try_build(&format!("#define TWICE(x) x x\n{growing}"), "").unwrap_err();
        assert!(log.contains("memory"), "{log}");
        assert!(cl.try_build(&adding(1), "").is_ok());
    });
}

#[test]
fn a_higher_memory_limit_never_fails_where_a_lower_works() {
    for mib in ["128", "520", "530"] {
        in_child(&[("FERROCL_COMPILER_MIB", mib)], || build_and_run(&Session::new(), 1));
    }
}

#[test]
fn a_stop_of_the_whole_job_does_not_count_against_the_time_limit() {
    in_child(&[("FERROCL_COMPILER_SECONDS", "2"), ("FERROCL_TIER", "quick")], || {
        let cl = Session::new();
        build_and_run(&cl, 1);
        signal_own_compilers(libc::SIGSTOP);
        let (own, compiler) = (std::process::id(), own_compilers()[0]);
        let script = format!("sleep 0.1; kill -STOP {own}; sleep 2.2; kill -CONT {own} {compiler}");
        let mut shell = Command::new("sh").args(["-c", &script]).spawn().unwrap();
        build_and_run(&cl, 2);
        assert!(shell.wait().unwrap().success());
    });
}

#[test]
fn a_compiler_of_another_release_is_named_and_not_used() {
    if let Some(expected) = step() {
        let log = Session::new().try_build(&adding(1), "").unwrap_err();
        return assert!(log.contains(&expected), "{log}");
    }
    let children = Rerun::new();
    let (mut greeting, file) = (Greeting::current(), children.cache().join("greeting"));
    greeting.release = "77.0.0".into();
    greeting.send(&mut fs::File::create(&file).unwrap()).unwrap();
    let listen = "dd bs=4096 count=1 status=none >/dev/null";
    let later = format!("{listen}; cat '{}' >&0", file.display());
    run_on_copy_of_driver(&children, "is version 77.0.0", Some(&later));
    run_on_copy_of_driver(&children, "is of an earlier release", Some(listen));
}
