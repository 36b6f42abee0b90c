//! The quick and the checked code of kernels, which the application's own launches do not get.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use ferrocl_abi::frame::Service;
use ferrocl_abi::protocol::Tier;

use super::report::Cause;
use crate::config::CONFIG;
use crate::devices::cpu::execution::{Call, Executor, LoadedCode};
use crate::devices::cpu::geometry::{Grid, volume};
use crate::devices::cpu::guard;
use crate::devices::cpu::pool::Runner;
use crate::runtime::launch::host_call;
use crate::runtime::objects::program::KernelCode;
use crate::sync::lock;
use crate::tools::general_code::load;

const CHUNKS_PER_THREAD: u64 = 16;

/// What is kept of one kernel from launch to launch.
#[derive(Default)]
pub struct Reference {
    quick: OnceLock<Result<LoadedCode, String>>,
    checked: OnceLock<Result<LoadedCode, String>>,
    /// What allowed the first difference that was looked into, if anything did. Looking takes long,
    /// so this stands for the kernel's later differences too.
    pub cause: OnceLock<Option<(Cause, String)>>,
}

/// By the address of each kernel's code. The weak pointer keeps that address from being reused.
#[derive(Default)]
pub struct References(Mutex<HashMap<usize, Known>>);

type Known = (Weak<KernelCode>, Arc<Reference>);

impl References {
    pub fn of(&self, kernel: &Arc<KernelCode>) -> Arc<Reference> {
        let (mut known, key) = (lock(&self.0), Arc::as_ptr(kernel).addr());
        if !known.contains_key(&key) {
            known.retain(|_, (kernel, _)| kernel.strong_count() > 0);
        }
        Arc::clone(&known.entry(key).or_insert_with(|| (Arc::downgrade(kernel), Arc::default())).1)
    }
}

impl Reference {
    /// Returns quick code, or a sentence on why there is none.
    pub fn quick(&self, kernel: &KernelCode) -> Result<&LoadedCode, String> {
        self.quick.get_or_init(|| load(kernel, Tier::Quick)).as_ref().map_err(Clone::clone)
    }

    /// Returns checked code, or a sentence on why there is none.
    pub fn checked(&self, kernel: &KernelCode) -> Result<&LoadedCode, String> {
        self.checked.get_or_init(|| load(kernel, Tier::Checked)).as_ref().map_err(Clone::clone)
    }
}

/// Runs a launch on `code` with nothing printed. Returns whether the kernel read the clock.
pub fn run_muted(
    runner: &Runner,
    code: &LoadedCode,
    call: &Call,
    grid: &Grid,
) -> Result<bool, String> {
    let call = Call { arguments: call.arguments.clone(), host_call: muted_host_call, ..*call };
    let (reads_clock, shortage) = (AtomicBool::new(false), OnceLock::new());
    let groups = volume(grid.groups);
    let count = groups.min(runner.threads() as u64 * CHUNKS_PER_THREAD);
    let bound = |chunk: u64| (u128::from(groups) * u128::from(chunk) / u128::from(count)) as u64;
    let (ran, incident) = guard::watch(&call, CONFIG.tools.time_limit, || {
        runner.run(count, code.stack_bytes(), |chunks| match Executor::new(&call, grid, code) {
            Ok(mut executor) => {
                executor.set_host((&raw const reads_clock).cast());
                chunks.for_each(|chunk| executor.run(bound(chunk)..bound(chunk + 1)));
            }
            Err(error) => _ = shortage.set(error),
        })
    });
    if incident.is_some() {
        return Err("quick code crashed, or ran past the time limit".into());
    }
    ran.map_err(|error| error.to_string())?;
    match shortage.get() {
        Some(shortage) => Err(format!("for the private memory of quick code, {shortage}")),
        None => Ok(reads_clock.into_inner()),
    }
}

/// # Safety
///
/// `host` is an `AtomicBool`, and `data` is as the [`Service`] describes it.
unsafe extern "C" fn muted_host_call(host: *const c_void, service: u32, data: *const u8) -> i64 {
    if service == Service::Printf as u32 {
        return 0;
    }
    // SAFETY: the caller vouches for both.
    unsafe {
        (*host.cast::<AtomicBool>()).fetch_or(service == Service::Clock as u32, Relaxed);
        host_call(host, service, data)
    }
}
