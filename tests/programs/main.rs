//! Programs and kernels as an application sees them: builds, binaries, the cache, tiers, launches.

mod binaries;
mod building;
mod cache;
mod compiler_process;
mod kernels;
mod launches;
#[cfg(target_arch = "x86_64")]
mod old_cpus;
mod tiers;

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ferrocl_test_support::Session;
use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::program::Program;

/// A kernel `k` that stores its id plus `value`.
fn adding(value: impl std::fmt::Display) -> String {
    format!("kernel void k(global int *p) {{ p[get_global_id(0)] = get_global_id(0) + {value}; }}")
}

fn from_binary(cl: &Session, binary: &[u8]) -> Result<Program, i32> {
    // SAFETY: the devices are the context's own.
    unsafe { Program::create_from_binary(&cl.context, cl.context.devices(), &[binary]) }
        .map_err(|error| error.0)
}

#[track_caller]
fn assert_adds(cl: &Session, program: &Program, value: i32) {
    let data = cl.buffer(&[0; 100]);
    cl.launch(&Kernel::create(program, "k").unwrap(), &[&data], &[100], None);
    assert_eq!(cl.read(&data), Vec::from_iter(value..value + 100));
}

#[track_caller]
fn build_and_run(cl: &Session, value: i32) {
    assert_adds(cl, &cl.build(&adding(value), ""), value);
}

/// The compilers of a test's child processes, which alone have this cache folder.
fn compilers_using(cache: &Path) -> Vec<i32> {
    let variable = [b"FERROCL_CACHE_DIR=", cache.as_os_str().as_bytes()].concat();
    let own_compiler = |process: fs::DirEntry| {
        fs::read_link(process.path().join("exe"))
            .ok()
            .filter(|it| it.ends_with("ferrocl-compiler"))?;
        let environment = fs::read(process.path().join("environ")).ok()?;
        environment.split(|&byte| byte == 0).find(|entry| *entry == variable)?;
        process.file_name().to_str()?.parse().ok()
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(own_compiler).collect()
}

fn own_cache() -> std::path::PathBuf {
    std::env::var_os("FERROCL_CACHE_DIR").unwrap().into()
}

fn own_compilers() -> Vec<i32> {
    compilers_using(&own_cache())
}

/// The deadline only turns a hang into a failure.
#[track_caller]
fn repeat_until(mut done: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !done() {
        assert!(start.elapsed().as_secs() < 120, "it never happened");
    }
}
