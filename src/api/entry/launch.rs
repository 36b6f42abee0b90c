//! Executing kernels.

use super::enqueue::Submission;
use super::prelude::*;
use crate::runtime::launch::{LaunchError, Range};
use crate::runtime::{Command, Kernel};

#[cold]
fn refusal(kernel: &Kernel, error: LaunchError) -> Error {
    use LaunchError::*;
    let code = match error {
        NoExecutable => CL_INVALID_PROGRAM_EXECUTABLE,
        Unset(..) | Released(..) => CL_INVALID_KERNEL_ARGS,
        GlobalSize(_) => CL_INVALID_GLOBAL_WORK_SIZE,
        Offset { .. } => CL_INVALID_GLOBAL_OFFSET,
        ItemSize(_) => CL_INVALID_WORK_ITEM_SIZE,
        GroupSize { .. } | RequiredSize { .. } | Uneven { .. } => CL_INVALID_WORK_GROUP_SIZE,
        LocalMemory { .. } | PrivateMemory(_) | NoCode(_) => CL_OUT_OF_RESOURCES,
    };
    error!(code, "kernel `{}`: {error}", kernel.signature().name)
}

/// No global size means no work-items.
#[inline(always)]
fn range(
    work_dim: cl_uint,
    offset: InSlice<usize>,
    global: InSlice<usize>,
    local: InSlice<usize>,
) -> Result<Range> {
    ensure!((1..=3).contains(&work_dim), CL_INVALID_WORK_DIMENSION, "work_dim is {work_dim}");
    let read = |sizes: InSlice<usize>, unused: u64| {
        let size = |axis| match axis < work_dim as usize {
            true => sizes.read_at(axis).map(|size| size as u64),
            false => Some(unused),
        };
        Some([size(0)?, size(1)?, size(2)?])
    };
    Ok(Range {
        dimensions: work_dim.into(),
        offset: read(offset, 0).unwrap_or_default(),
        global: read(global, 1).unwrap_or_default(),
        local: read(local, 1),
    })
}

#[inline(always)]
fn submit(
    submission: &Submission,
    kernel: &Kernel,
    command_type: u32,
    range: &Range,
) -> Result<()> {
    submission.check_context(&kernel.program.context, "the kernel")?;
    let work = kernel.launch(&submission.queue.device, range);
    submission.submit(Command::new(command_type, work.map_err(|error| refusal(kernel, error))?))
}

#[entry_point(clEnqueueNDRangeKernel)]
fn enqueue_nd_range_kernel(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    work_dim: cl_uint,
    #[length(work_dim)] global_work_offset: InSlice<usize>,
    #[length(work_dim)] global_work_size: InSlice<usize>,
    #[length(work_dim)] local_work_size: InSlice<usize>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let kernel = kernel.get()?;
    let range = range(work_dim, global_work_offset, global_work_size, local_work_size)?;
    submit(&submission, &kernel, CL_COMMAND_NDRANGE_KERNEL, &range)
}

#[entry_point(clEnqueueTask)]
fn enqueue_task(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let kernel = kernel.get()?;
    submit(&submission, &kernel, CL_COMMAND_TASK, &Range::TASK)
}

#[entry_point(clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR)]
fn get_kernel_suggested_local_work_size(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    work_dim: cl_uint,
    #[length(work_dim)] global_work_offset: InSlice<usize>,
    #[length(work_dim)] global_work_size: InSlice<usize>,
    #[length(work_dim)] suggested_local_work_size: OutSlice<usize>,
) -> Result<()> {
    let (queue, kernel) = (command_queue.get()?, kernel.get()?);
    let is_same = queue.context == kernel.program.context;
    ensure!(is_same, CL_INVALID_CONTEXT, "the kernel belongs to another context than the queue");
    let range = range(work_dim, global_work_offset, global_work_size, InSlice::NULL)?;
    ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    let local = kernel.suggested_local_size(&queue.device, &range);
    let local = local.map_err(|error| refusal(&kernel, error))?.map(|size| size as usize);
    ensure!(
        !suggested_local_work_size.is_null(),
        CL_INVALID_VALUE,
        "there is no room for the size"
    );
    suggested_local_work_size.write(&local[..work_dim as usize]);
    Ok(())
}
