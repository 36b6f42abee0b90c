//! Runs a job on the driver, in this process.

use anyhow::{Context, Result, anyhow, ensure};
use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::memory::{Buffer, CL_MEM_USE_HOST_PTR};
use ferrocl_test_support::{Argument as _, Local, Session, Value};

use crate::guarded::{Edge, Guarded};
use crate::job::{Argument, Job, Launch, Outputs, ViewKind};

/// Fields drop in order, so the buffer is released before its memory.
struct HostBuffer {
    buffer: Buffer<u8>,
    memory: Guarded,
}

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
    let mut owners: Vec<Option<HostBuffer>> = Vec::new();
    // Declared later, so that views are released before the memory that they use.
    let mut views = Vec::new();
    for (index, argument) in (0..).zip(&launch.arguments) {
        let mut created = None;
        match *argument {
            Argument::Value(ref bytes) => bytes.set(kernel, index),
            Argument::Local(bytes) => Local(bytes).set(kernel, index),
            Argument::Buffer(ref bytes) => {
                let mut memory = Guarded::new(bytes, edge)?;
                // SAFETY: a `HostBuffer` releases its buffer before its memory.
                let buffer = unsafe { buffer_on(cl, memory.data()) }?;
                created.insert(HostBuffer { buffer, memory }).buffer.set(kernel, index)
            }
            Argument::View { kind, owner, offset } => {
                let HostBuffer { buffer, memory } =
                    owners[owner].as_mut().context("not a buffer")?;
                let rest = &mut memory.data()[offset..];
                let address = rest.as_mut_ptr().expose_provenance().to_ne_bytes();
                let mut set = |view: Buffer<u8>| views.push_mut(view).set(kernel, index);
                match kind {
                    ViewKind::Alias => buffer.set(kernel, index),
                    // SAFETY: `views` is dropped before `owners`.
                    ViewKind::Overlap => set(unsafe { buffer_on(cl, rest) }?),
                    ViewKind::SubBuffer => {
                        // SAFETY: the region is inside the buffer.
                        set(unsafe { buffer.create_sub_buffer(0, offset, rest.len()) }?)
                    }
                    ViewKind::Address => Value(address).set(kernel, index),
                    ViewKind::StoredAddress => set(cl.buffer(&address)),
                }
            }
        }
        .with_context(|| format!("argument {index}"))?;
        owners.push(created);
    }

    let range = &launch.range;
    let [local, offset] = [&range.local, &range.offset].map(|s| (!s.is_empty()).then_some(&s[..]));
    cl.try_launch(kernel, &[], &range.global, local, offset)?;

    let read = |HostBuffer { buffer, memory }: &mut HostBuffer| {
        ensure!(memory.surroundings_are_intact(), "the kernel wrote outside a buffer");
        Ok(cl.read(buffer))
    };
    owners.iter_mut().flatten().map(read).collect()
}

/// # Safety
///
/// `memory` outlives the buffer.
unsafe fn buffer_on(cl: &Session, memory: &mut [u8]) -> Result<Buffer<u8>> {
    let (size, host) = (memory.len(), memory.as_mut_ptr().cast());
    // SAFETY: `memory` has this size, and the caller vouches for its lifetime.
    Ok(unsafe { Buffer::create(&cl.context, CL_MEM_USE_HOST_PTR, size, host) }?)
}
