//! Executing kernels.

use super::enqueue::Submission;
use super::prelude::*;
use crate::runtime::launch::{LaunchError, Range};
use crate::runtime::{Command, Kernel};

pub fn refusal_code(error: &LaunchError) -> cl_int {
    use LaunchError::*;
    match error {
        NoExecutable => CL_INVALID_PROGRAM_EXECUTABLE,
        Unset(..) | Released(..) => CL_INVALID_KERNEL_ARGS,
        GlobalSize(_) => CL_INVALID_GLOBAL_WORK_SIZE,
        Offset { .. } => CL_INVALID_GLOBAL_OFFSET,
        ItemSize(_) => CL_INVALID_WORK_ITEM_SIZE,
        GroupSize { .. } | RequiredSize { .. } | SubGroupCount { .. } | Uneven { .. } => {
            CL_INVALID_WORK_GROUP_SIZE
        }
        LocalMemory { .. } | PrivateMemory(_) | NoCode(_) => CL_OUT_OF_RESOURCES,
    }
}

#[cold]
fn refusal(kernel: &Kernel, error: LaunchError) -> Error {
    error!(refusal_code(&error), "kernel `{}`: {error}", kernel.signature().name)
}

/// Returns a size for each dimension, with `unused` for those that the list lacks, or none for null.
#[inline(always)]
pub fn sizes(list: InSlice<usize>, unused: u64) -> Option<[u64; 3]> {
    let size = |axis| list.read_at(axis).map_or(unused, |size| size as u64);
    (!list.is_null()).then(|| [size(0), size(1), size(2)])
}

/// Reads the range of a launch. No global size means no work-items.
#[inline(always)]
pub fn range(
    work_dim: cl_uint,
    offset: InSlice<usize>,
    global: InSlice<usize>,
    local: InSlice<usize>,
) -> Result<Range> {
    ensure!((1..=3).contains(&work_dim), CL_INVALID_WORK_DIMENSION, "work_dim is {work_dim}");
    Ok(Range {
        dimensions: work_dim.into(),
        offset: sizes(offset, 0).unwrap_or_default(),
        global: sizes(global, 1).unwrap_or_default(),
        local: sizes(local, 1),
    })
}

#[inline(always)]
fn submit(
    submission: &Submission,
    kernel: &Kernel,
    command_type: u32,
    range: &Range,
) -> Result<()> {
    check_context(submission.context(), &kernel.program.context, "the kernel")?;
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
    check_context(&queue.context, &kernel.program.context, "the kernel")?;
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
