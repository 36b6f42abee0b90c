//! The checks that load drivers. They run in a child process, since a broken driver may crash.

use std::process::{Command, ExitCode};
use std::ptr;

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::ValueEnum;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

pub const NO_LOADER: &str = "libOpenCL.so.1 cannot be loaded";

const GROUP: usize = 50;
const ITEMS: usize = 4 * GROUP;
const SOURCE: &str = "
kernel void reverse_groups(global int *out) {
    local int squares[50];
    int me = get_local_id(0), g = get_global_id(0);
    squares[me] = g * g;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = squares[49 - me];
}";

#[derive(Clone, Copy, ValueEnum)]
pub enum Probe {
    /// Names the platforms.
    Platforms,
    /// Runs a kernel on the first platform, and names its device.
    Kernel,
}

impl Probe {
    /// `own` is this command, in the environment to be probed.
    pub fn ask(self, own: &mut Command) -> Result<String, String> {
        let name = self.to_possible_value().expect("no probe is hidden");
        let child = own.args(["doctor", "--probe", name.get_name()]).output();
        let output = child.map_err(|error| error.to_string())?;
        let answer = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let complaints = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0) => Ok(answer),
            Some(1) if answer == NO_LOADER || complaints.is_empty() => Err(answer),
            Some(1) => Err(format!("{answer} ({})", complaints.trim())),
            _ => Err(format!("the process ended with {}", output.status)),
        }
    }

    /// The child's side.
    pub fn perform(self) -> ExitCode {
        let answer = match self {
            Self::Platforms => platforms(),
            Self::Kernel => kernel(),
        };
        let status = if answer.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        println!("{}", answer.unwrap_or_else(|error| format!("{error:#}")));
        status
    }
}

fn platforms() -> Result<String> {
    let platforms = match get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => return Err(anyhow!(NO_LOADER)),
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        other => other?,
    };
    let names = platforms.iter().map(|platform| platform.name()).collect::<Result<Vec<_>, _>>()?;
    Ok(if names.is_empty() { "no platform".to_owned() } else { names.join(", ") })
}

fn kernel() -> Result<String> {
    let platform = get_platforms().ok().and_then(|all| all.first().copied());
    let devices =
        platform.context("the loader refuses the driver")?.get_devices(CL_DEVICE_TYPE_ALL)?;
    let device = Device::new(*devices.first().context("the driver has no device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
    let program =
        Program::create_and_build_from_source(&context, SOURCE, "").map_err(|log| anyhow!(log))?;
    let kernel = Kernel::create(&program, "reverse_groups")?;

    let mut results = [0; ITEMS];
    // SAFETY: the buffer, the range and `results` all have `ITEMS` elements, and the read blocks.
    unsafe {
        let buffer = Buffer::<i32>::create(&context, CL_MEM_WRITE_ONLY, ITEMS, ptr::null_mut())?;
        ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_global_work_size(ITEMS)
            .set_local_work_size(GROUP)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut results, &[])?;
    }
    for (index, result) in results.into_iter().enumerate() {
        let expected = (index / GROUP * GROUP + GROUP - 1 - index % GROUP).pow(2) as i32;
        ensure!(result == expected, "element {index} is {result}, not {expected}");
    }
    Ok(device.name()?)
}
