use std::process::Command;

fn kernel_tester(arguments: &[&str]) {
    let status = Command::new(env!("CARGO_BIN_EXE_kernel-tester")).args(arguments).status();
    assert!(status.unwrap().success());
}

#[test]
fn written_kernels_give_their_results() {
    kernel_tester(&["run"]);
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    kernel_tester(&["random", "--count", "30", "--shrink-seconds", "0"]);
}
