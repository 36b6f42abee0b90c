//! Code that is compiled before launches ask, and launches whose compiler does not come back.

use std::fs;

use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::{Rerun, Session, device, step};

use crate::tiers::{MIXING, loads, mix, tiers};
use crate::{
    build_and_run, mapped_objects, own_cache, own_compilers, repeat_until, signal_own_compilers,
};

fn has_spare_core() -> bool {
    device().max_compute_units().unwrap() > 1
}

/// Children whose cache knows the mixing kernel and has its quick code.
fn acquainted() -> Rerun {
    let children = Rerun::new();
    children.run("tiny", &[("FERROCL_TIER", "quick")]);
    children
}

/// Runs a launch that is long enough to wait for optimized code, from a compiler that is stopped.
fn mix_with_stuck_compiler() {
    build_and_run(&Session::new(), 1);
    signal_own_compilers(libc::SIGSTOP);
    mix("0", 1 << 12, 40_000, || true);
}

/// Builds the mixing kernel, and waits for code with no launch.
fn await_early_code() {
    let cl = Session::new();
    let _program = cl.build(MIXING, "-DGROUP=0");
    repeat_until(|| mapped_objects() == 1);
}

#[test]
fn a_new_program_is_optimized_before_its_first_launch() {
    match step().as_deref() {
        Some("build") => await_early_code(),
        Some("launch") => {
            mix("0", 256, 10, || true);
            assert!(own_compilers().is_empty());
        }
        _ if has_spare_core() => {
            let children = Rerun::new();
            assert_eq!(tiers(&loads(&children, "build", &[])), ["Optimized"]);
            assert_eq!(tiers(&loads(&children, "launch", &[])), ["Optimized"]);
        }
        _ => {}
    }
}

#[test]
fn a_kernel_is_optimized_for_the_groups_in_which_another_was_launched() {
    const SOURCE: &str = "
        kernel void first(global uint *p) { p[get_global_id(0)] = get_local_id(0); }
        kernel void k(global uint *p) { p[get_global_id(0)] = get_group_id(0); }";
    const ITEMS: usize = 3 << 20;
    match step().as_deref() {
        Some(step) => {
            let cl = Session::new();
            let (program, data) = (cl.build(SOURCE, ""), cl.buffer(&vec![0_u32; ITEMS]));
            let launch = |name| {
                cl.launch(
                    &Kernel::create(&program, name).unwrap(),
                    &[&data],
                    &[ITEMS],
                    Some(&[48]),
                );
                cl.read(&data)[ITEMS - 1] as usize
            };
            if step == "first" {
                assert_eq!(launch("first"), 47);
                // Its quick and optimized code, and the guess for `k`.
                repeat_until(|| mapped_objects() == 3);
            } else {
                assert_eq!(launch("k"), ITEMS / 48 - 1);
                assert!(own_compilers().is_empty());
            }
        }
        None if has_spare_core() => {
            let children = Rerun::new();
            assert_eq!(tiers(&loads(&children, "first", &[])), ["Optimized"]);
            assert_eq!(tiers(&loads(&children, "second", &[])), ["Optimized"]);
        }
        None => {}
    }
}

#[test]
fn a_launch_outlasts_a_stuck_compiler_and_the_next_run_compiles_at_once() {
    match step().as_deref() {
        Some("tiny") => mix("0", 1, 10, || true),
        Some("stuck") => {
            mix_with_stuck_compiler();
            // Of all entries, only the history has the kernel's name right after a count of one.
            let is_history = |entry: &[u8]| entry.get(32..35) == Some(b"\x01\x01k");
            let entries = || fs::read_dir(own_cache()).unwrap().flat_map(|it| fs::read(it?.path()));
            repeat_until(|| entries().any(|entry| is_history(&entry)));
            signal_own_compilers(libc::SIGKILL);
        }
        Some(_) => await_early_code(),
        None => {
            let children = acquainted();
            let trace = children.run("stuck", &[("FERROCL_TRACE", "1")]).stderr;
            let trace = String::from_utf8(trace).unwrap();
            assert!(trace.contains("quick, from the cache; optimized code has been compiling for"));
            if has_spare_core() {
                assert_eq!(tiers(&loads(&children, "build", &[])), ["Optimized"]);
            }
        }
    }
}

#[test]
fn a_slow_compile_holds_up_no_other_kernel_and_is_named_at_exit() {
    match step().as_deref() {
        Some("tiny") => mix("0", 1, 10, || true),
        Some(_) => {
            let cl = Session::new();
            let stuck = cl.kernel(MIXING, "-DGROUP=0");
            build_and_run(&cl, 1);
            signal_own_compilers(libc::SIGSTOP);
            let data = cl.buffer(&[0; 1 << 12]);
            cl.launch(&stuck, &[&data, &ferrocl_test_support::Value(40_000)], &[1 << 12], None);
            cl.read(&data);
            let before = mapped_objects();
            mix("1", 256, 10_000, || mapped_objects() >= before + 2);
            std::mem::forget(stuck);
        }
        None => {
            let children = acquainted();
            let output = children.command("both").env("FERROCL_TRACE", "1").output().unwrap();
            for compiler in crate::compilers_using(children.cache()) {
                // SAFETY: the call takes no pointers.
                unsafe { libc::kill(compiler, libc::SIGKILL) };
            }
            let trace = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.success(), "{trace}");
            assert!(trace.contains("pending at exit: k: optimized code, compiling for"));
        }
    }
}

#[test]
fn a_child_forked_during_a_compile_makes_the_code_itself() {
    if step().is_none() {
        // With no cache the child waits for no claim, and with no assumptions nothing is guessed.
        Rerun::new().run("fork", &[("FERROCL_CACHE_MIB", "0"), ("FERROCL_SPECIALIZE", "none")]);
        return;
    }
    let cl = Session::new();
    let (kernel, data) = (cl.kernel(MIXING, "-DGROUP=0"), cl.buffer(&[0; 1 << 12]));
    let launch = |items, rounds: i32| {
        cl.launch(&kernel, &[&data, &ferrocl_test_support::Value(rounds)], &[items], None);
        cl.read(&data);
    };
    launch(1, 1);
    signal_own_compilers(libc::SIGSTOP);
    launch(1 << 12, 40_000);
    let before = mapped_objects();
    let mut status = -1;
    // SAFETY: the child leaves by `_exit`, and `status` is valid to write.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(120);
                while mapped_objects() < before.max(2) {
                    launch(1 << 12, 4_000);
                }
                libc::_exit(0)
            }
            child => libc::waitpid(child, &mut status, 0),
        }
    };
    signal_own_compilers(libc::SIGKILL);
    assert_eq!(status, 0);
}
