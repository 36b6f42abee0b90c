use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use ferrocl_test_support::{Rerun, Session, in_child, step};

use crate::{adding, build_and_run, compilers_using, own_compilers, repeat_until};

/// Takes for ever to preprocess, in little memory.
fn endless_source() -> String {
    let doubling = (1..60).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    format!("#define M0\n{}M59", doubling.collect::<String>())
}

fn kill_own_compilers() {
    for pid in own_compilers() {
        // SAFETY: the call takes no pointers.
        unsafe { libc::kill(pid, libc::SIGKILL) };
    }
}

#[test]
fn the_application_sees_no_child_and_shares_no_descriptor() {
    static SIGNALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: i32) {
        SIGNALLED.store(true, Ordering::Relaxed);
    }
    if step().is_none() {
        let children = Rerun::new();
        children.run("build", &[]);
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
