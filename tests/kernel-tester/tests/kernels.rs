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

#[test]
fn random_kernels_agree_with_the_interpreter() {
    kernel_tester(&["random", "--count", "30", "--shrink-seconds", "0"]);
}
