//! Runs a job on the driver, in this process.

use anyhow::{Context, Result, anyhow, ensure};
use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::memory::{Buffer, CL_MEM_USE_HOST_PTR};
use ferrocl_test_support::{Argument as _, Local, Session};

use crate::guarded::{Edge, Guarded};
use crate::job::{Argument, Job, Launch, Outputs};

/// Runs every launch twice, with inaccessible memory before its buffers and then after them.
pub fn execute(cl: &Session, job: &Job) -> Result<Vec<Outputs>> {
    let program = cl.try_build(&job.source, &job.options).map_err(|log| anyhow!("{log}"))?;
    let run = |launch: &Launch, edge| {
        let kernel = Kernel::create(&program, &launch.kernel)?;
        run(cl, &kernel, launch, edge)
            .with_context(|| format!("{} {}", launch.kernel, launch.range))
    };
    let run_all = |edge| job.launches.iter().map(|launch| run(launch, edge)).collect();
    [Edge::Start, Edge::End].into_iter().map(run_all).collect()
}

fn run(cl: &Session, kernel: &Kernel, launch: &Launch, edge: Edge) -> Result<Vec<Vec<u8>>> {
    // A tuple drops in order, so that a buffer goes before its memory.
    let mut buffers: Vec<Option<(Buffer<u8>, Guarded)>> = Vec::new();
    for (index, argument) in (0..).zip(&launch.arguments) {
        let mut created = None;
        match argument {
            Argument::Value(bytes) => bytes.set(kernel, index),
            Argument::Local(bytes) => Local(*bytes).set(kernel, index),
            Argument::Alias(of) => {
                buffers[*of].as_ref().context("not a buffer")?.0.set(kernel, index)
            }
            Argument::Buffer(bytes) => {
                let mut memory = Guarded::new(bytes, edge)?;
                let host = memory.data().as_mut_ptr().cast();
                // SAFETY: `memory` has this size, and outlives the buffer.
                let buffer =
                    unsafe { Buffer::create(&cl.context, CL_MEM_USE_HOST_PTR, bytes.len(), host) }?;
                created.insert((buffer, memory)).0.set(kernel, index)
            }
        }
        .with_context(|| format!("argument {index}"))?;
        buffers.push(created);
    }

    let range = &launch.range;
    let [local, offset] = [&range.local, &range.offset].map(|s| (!s.is_empty()).then_some(&s[..]));
    cl.try_launch(kernel, &[], &range.global, local, offset)?;

    let read = |(buffer, memory): &mut (Buffer<u8>, Guarded)| {
        ensure!(memory.surroundings_are_intact(), "the kernel wrote outside a buffer");
        Ok(cl.read(buffer))
    };
    buffers.iter_mut().flatten().map(read).collect()
}
