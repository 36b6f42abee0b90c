//! `cl_intel_unified_shared_memory`. Its three kinds of allocation differ only in name.

use super::buffer::check_size;
use super::buffer_commands::pattern;
use super::enqueue::Submission;
use super::memory_flags::check_migration_flags;
use super::prelude::*;
use super::queue::device_in;
use super::svm::{check_alignment, check_range, copy, fill};
use crate::runtime::Command;
use crate::runtime::objects::shared_memory::{Description, Placement};

fn allocate(
    context: &Context,
    placement: Placement,
    device: Option<Ref<Device>>,
    properties: Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    const INITIAL: cl_mem_alloc_flags_intel =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    let (_, [flags]) = properties.parse([CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
    let flags = flags.unwrap_or(0);
    let allowed = CL_MEM_ALLOC_WRITE_COMBINED_INTEL
        | if placement == Placement::Shared { INITIAL } else { 0 };
    let is_valid = flags & !allowed == 0 && flags & INITIAL != INITIAL;
    ensure!(is_valid, CL_INVALID_PROPERTY, "{flags:#x} is not a valid set of allocation flags");
    let alignment = check_alignment(alignment)?;
    check_size(context, size)?;
    let address =
        context.allocate_shared(Description { size, placement, device, flags }, alignment);
    address.map(Address).map_err(|error| Error::new(CL_OUT_OF_RESOURCES, error))
}

#[entry_point(clHostMemAllocINTEL)]
fn host_mem_alloc(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    let context = context.get()?;
    allocate(&context, Placement::Host, None, properties, size, alignment)
}

#[entry_point(clDeviceMemAllocINTEL)]
fn device_mem_alloc(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    let context = context.get()?;
    let device = device_in(&context, device)?;
    allocate(&context, Placement::Device, Some(device), properties, size, alignment)
}

#[entry_point(clSharedMemAllocINTEL)]
fn shared_mem_alloc(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    let context = context.get()?;
    let device = (!device.is_null()).then(|| device_in(&context, device)).transpose()?;
    allocate(&context, Placement::Shared, device, properties, size, alignment)
}

fn free(context: Handle<Context>, ptr: Address, blocking: bool) -> Result<()> {
    let context = context.get()?;
    if ptr.is_null() {
        return Ok(());
    }
    let is_start = context.shared_memory.find(ptr.0).is_some_and(|(start, _)| start == ptr.0);
    ensure!(is_start, CL_INVALID_VALUE, "{ptr:?} is not the start of an allocation");
    if blocking {
        // Any kernel may reach the allocation through a pointer in memory.
        context.queues().iter().try_for_each(|queue| queue.finish())?;
    }
    context.shared_memory.free(ptr.0);
    Ok(())
}

#[entry_point(clMemFreeINTEL)]
fn mem_free(context: Handle<Context>, ptr: Address) -> Result<()> {
    free(context, ptr, false)
}

#[entry_point(clMemBlockingFreeINTEL)]
fn mem_blocking_free(context: Handle<Context>, ptr: Address) -> Result<()> {
    free(context, ptr, true)
}

#[entry_point(clGetMemAllocInfoINTEL)]
fn get_mem_alloc_info(
    context: Handle<Context>,
    ptr: Address,
    param_name: cl_mem_info_intel,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let found = context.get()?.shared_memory.find(ptr.0);
    let unknown = Description { size: 0, placement: Placement::Svm, device: None, flags: 0 };
    let (start, allocation) =
        found.filter(|(_, it)| it.placement != Placement::Svm).unwrap_or((0, unknown));
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_MEM_ALLOC_TYPE_INTEL => {
            reply.value::<cl_unified_shared_memory_type_intel>(match allocation.placement {
                Placement::Svm => CL_MEM_TYPE_UNKNOWN_INTEL,
                Placement::Host => CL_MEM_TYPE_HOST_INTEL,
                Placement::Device => CL_MEM_TYPE_DEVICE_INTEL,
                Placement::Shared => CL_MEM_TYPE_SHARED_INTEL,
            })
        }
        CL_MEM_ALLOC_BASE_PTR_INTEL => reply.value::<Address>(Address(start)),
        CL_MEM_ALLOC_SIZE_INTEL => reply.value::<usize>(allocation.size),
        CL_MEM_ALLOC_DEVICE_INTEL => reply.optional_handle(allocation.device.as_ref()),
        _ if u64::from(param_name) == CL_MEM_ALLOC_FLAGS_INTEL => {
            reply.value::<cl_mem_alloc_flags_intel>(allocation.flags)
        }
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clEnqueueMemFillINTEL)]
fn enqueue_mem_fill(
    command_queue: Handle<Queue>,
    dst_ptr: Address,
    #[length(pattern_size)] pattern: InSlice<u8>,
    pattern_size: usize,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let pattern = self::pattern(&pattern, dst_ptr.0, size)?;
    // SAFETY: the application keeps `size` bytes at the pointer until the fill has ended.
    let work = unsafe { fill(submission.context(), dst_ptr, size, pattern) }?;
    submission.submit(Command::new(CL_COMMAND_MEMFILL_INTEL, work))
}

/// What earlier revisions of the extension had in place of a fill.
#[entry_point(clEnqueueMemsetINTEL)]
fn enqueue_memset(
    command_queue: Handle<Queue>,
    dst_ptr: Address,
    value: cl_int,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    // SAFETY: the application keeps `size` bytes at the pointer until the fill has ended.
    let work = unsafe { fill(submission.context(), dst_ptr, size, &[value as u8]) }?;
    submission.submit(Command::new(CL_COMMAND_MEMFILL_INTEL, work))
}

#[entry_point(clEnqueueMemcpyINTEL)]
fn enqueue_memcpy(
    command_queue: Handle<Queue>,
    blocking: cl_bool,
    dst_ptr: Address,
    src_ptr: Address,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    // SAFETY: the application keeps `size` bytes at each pointer until the copy has ended.
    let work = unsafe { copy(submission.context(), dst_ptr, src_ptr, size) }?;
    submission.submit_and_wait_if(blocking != CL_FALSE, Command::new(CL_COMMAND_MEMCPY_INTEL, work))
}

#[entry_point(clEnqueueMigrateMemINTEL)]
fn enqueue_migrate_mem(
    command_queue: Handle<Queue>,
    ptr: Address,
    size: usize,
    flags: cl_mem_migration_flags,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    check_range(submission.context(), "ptr", ptr, size)?;
    check_migration_flags(flags)?;
    submission.submit(Command::empty(CL_COMMAND_MIGRATEMEM_INTEL))
}

#[entry_point(clEnqueueMemAdviseINTEL)]
fn enqueue_mem_advise(
    command_queue: Handle<Queue>,
    ptr: Address,
    size: usize,
    advice: cl_mem_advice_intel,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    check_range(submission.context(), "ptr", ptr, size)?;
    ensure!(advice == 0, CL_INVALID_VALUE, "advice {advice:#x} is not supported");
    submission.submit(Command::empty(CL_COMMAND_MEMADVISE_INTEL))
}
