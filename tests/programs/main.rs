//! Programs and kernels as an application sees them: builds, binaries, the cache, tiers, launches.

mod binaries;
mod building;
mod cache;
mod compiler_process;
mod early_code;
mod kernels;
mod launches;
#[cfg(target_arch = "x86_64")]
mod old_cpus;
mod tiers;

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::program::Program;
use ferrocl_test_support::{Rerun, Session, built};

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

/// Sends a signal to each compiler that this process has started.
fn signal_own_compilers(signal: i32) {
    for pid in own_compilers() {
        // SAFETY: the call takes no pointers.
        unsafe { libc::kill(pid, signal) };
    }
}

/// The pieces of kernel code that this process has loaded.
fn mapped_objects() -> usize {
    let (maps, cache) = (fs::read_to_string("/proc/self/maps").unwrap(), own_cache());
    let is_kernel =
        |line: &&str| line.contains(cache.to_str().unwrap()) || line.contains("ferrocl-kernel");
    maps.lines().filter(is_kernel).filter(|line| line.contains("r-xp")).count()
}

/// Runs a step on a copy of the driver, with this script beside it as its compiler, or with none.
fn run_on_copy_of_driver(children: &Rerun, step: &str, compiler: Option<&str>) {
    let driver = children.cache().join("alone/lib/libferrocl.so");
    fs::create_dir_all(driver.parent().unwrap()).unwrap();
    fs::copy(built("libferrocl.so"), &driver).unwrap();
    if let Some(script) = compiler {
        let path = driver.with_file_name("ferrocl-compiler");
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    children.run(step, &[("OCL_ICD_VENDORS", driver.to_str().unwrap())]);
}

/// The deadline only turns a hang into a failure.
#[track_caller]
fn repeat_until(mut done: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !done() {
        assert!(start.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}
