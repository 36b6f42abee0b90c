//! Runs the written kernels, and a sample of random ones.

fn kernel_tester(arguments: &[&str]) {
    let cache = tempfile::tempdir().unwrap();
    let mut command =
        ferrocl_test_support::command(env!("CARGO_BIN_EXE_kernel-tester"), cache.path());
    assert!(command.args(arguments).status().unwrap().success());
}

#[test]
fn written_kernels_give_their_results() {
    kernel_tester(&["run"]);
}

#[test]
fn written_kernels_give_their_results_on_aarch64() {
    kernel_tester(&["aarch64"]);
}

/// Only a variant without FMA rounds the product by itself.
#[cfg(target_arch = "x86_64")]
#[test]
fn the_mode_sse2_forces_that_variant() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let test = "//: launch k 1\n//: float p[2] = 4097, -16785408 -> 0, p[1]\n\
                kernel void k(global float *p) { p[0] = p[0] * p[0] + p[1]; }";
    std::fs::write(&file, test).unwrap();
    kernel_tester(&["run", "--mode", "sse2", file.path().to_str().unwrap()]);
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    kernel_tester(&["random", "--count", "30", "--shrink-seconds", "0"]);
}
