//! Counts the bytes of its input with OpenCL, and prints the five most common.
//!
//!     ferrocl run -- histogram < FILE

use std::cmp::Reverse;
use std::error::Error;
use std::io::Read;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const BINS: usize = 256;
const GROUPS: usize = 16;
const SOURCE: &str = "
kernel void histogram(global const uchar *bytes, ulong length, global uint *counts) {
    local uint own[256];
    int bin = get_local_id(0);
    own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t at = get_global_id(0); at < length; at += get_global_size(0))
        atomic_inc(&own[bytes[at]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[bin], own[bin]);
}";

fn main() -> Result<(), Box<dyn Error>> {
    let mut bytes = Vec::new();
    if std::io::stdin().read_to_end(&mut bytes)? == 0 {
        return Err("the input is empty".into());
    }

    let device = *get_all_devices(CL_DEVICE_TYPE_CPU)?.first().ok_or("there is no CPU device")?;
    let context = Context::from_device(&Device::new(device))?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "histogram")?;

    let mut counts = [0_u32; BINS];
    // SAFETY: each buffer copies an array of its own length, the arguments have the types of the
    // kernel's parameters, and the read blocks.
    unsafe {
        let copy = CL_MEM_COPY_HOST_PTR;
        let input = Buffer::<u8>::create(&context, copy, bytes.len(), bytes.as_mut_ptr().cast())?;
        let output = Buffer::<u32>::create(&context, copy, BINS, counts.as_mut_ptr().cast())?;
        ExecuteKernel::new(&kernel)
            .set_arg(&input)
            .set_arg(&(bytes.len() as u64))
            .set_arg(&output)
            .set_global_work_size(GROUPS * BINS)
            .set_local_work_size(BINS)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut counts, &[])?;
    }

    let mut ranking: Vec<_> = (0..=u8::MAX).zip(counts).filter(|&(_, count)| count > 0).collect();
    ranking.sort_by_key(|&(_, count)| Reverse(count));
    for (byte, count) in ranking.into_iter().take(5) {
        println!("'{}' {count}", byte.escape_ascii());
    }
    Ok(())
}
