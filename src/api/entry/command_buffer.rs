//! `cl_khr_command_buffer` and `cl_khr_command_buffer_multi_device`: the buffers themselves.

use super::enqueue::Submission;
use super::launch::refusal_code;
use super::prelude::*;
use crate::api::ffi::handle::Kind;
use crate::runtime::command_buffer::{
    CommandBuffer, CommandBufferError, MutableCommand, Phase, Settings,
};

/// opencl-sys has another number here than the headers.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_command_buffer_properties_khr = 0x12B7;

impl Kind for CommandBuffer {
    const NAME: &str = "command buffer";
    const INVALID: cl_int = CL_INVALID_COMMAND_BUFFER_KHR;

    fn context(buffer: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(CommandBuffer::context(buffer))
    }
}

impl From<CommandBufferError> for Error {
    fn from(error: CommandBufferError) -> Self {
        use CommandBufferError::*;
        let code = match &error {
            Finalized | NotFinalized | Incomplete(_) => CL_INVALID_OPERATION,
            SyncPoint(_) => CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            Full | Pool(_) => CL_OUT_OF_RESOURCES,
            Launch(_, error) => refusal_code(error),
        };
        Self::new(code, error)
    }
}

/// Returns the queues of a list that may not be empty, and whose queues share a context.
fn queue_list(queues: InSlice<Handle<Queue>>) -> Result<Vec<Ref<Queue>>> {
    let get = |handle: &Handle<Queue>| Ok(handle.get()?.clone());
    let queues: Vec<_> = queues.required("queues")?.iter().map(get).collect::<Result<_>>()?;
    let share_context = queues.iter().all(|queue| queue.context == queues[0].context);
    ensure!(share_context, CL_INVALID_CONTEXT, "the queues belong to several contexts");
    Ok(queues)
}

/// Returns true if the value of an `..._ASSERTS_KHR` property promises no additional groups.
pub fn limits_groups(asserts: Option<cl_mutable_dispatch_asserts_khr>) -> Result<bool> {
    let asserts = asserts.unwrap_or(0);
    let unknown = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not an assertion");
    Ok(asserts != 0)
}

#[entry_point(clCreateCommandBufferKHR)]
fn create_command_buffer(
    num_queues: cl_uint,
    #[length(num_queues)] queues: InSlice<Handle<Queue>>,
    properties: Properties<cl_command_buffer_properties_khr>,
) -> Result<Ref<CommandBuffer>> {
    const FLAGS: cl_command_buffer_flags_khr = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR
        | CL_COMMAND_BUFFER_MUTABLE_KHR
        | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
    let queues = queue_list(queues)?;
    let names = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR];
    let (properties, [flags, asserts]) = properties.parse(names, CL_INVALID_VALUE)?;
    let flags = flags.unwrap_or(0);
    ensure!(flags & !FLAGS == 0, CL_INVALID_VALUE, "{flags:#x} is not a valid set of flags");
    let is_mutable = flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
    let settings = Settings { properties, is_mutable, limits_groups: limits_groups(asserts)? };
    Ok(CommandBuffer::new(queues, settings))
}

#[entry_point(clRetainCommandBufferKHR)]
fn retain_command_buffer(command_buffer: Handle<CommandBuffer>) -> Result<()> {
    command_buffer.retain()
}

#[entry_point(clReleaseCommandBufferKHR)]
fn release_command_buffer(command_buffer: Handle<CommandBuffer>) -> Result<()> {
    command_buffer.release()
}

#[entry_point(clFinalizeCommandBufferKHR)]
fn finalize_command_buffer(command_buffer: Handle<CommandBuffer>) -> Result<()> {
    Ok(command_buffer.get()?.finalize()?)
}

#[entry_point(clEnqueueCommandBufferKHR)]
fn enqueue_command_buffer(
    num_queues: cl_uint,
    #[length(num_queues)] queues: InSlice<Handle<Queue>>,
    command_buffer: Handle<CommandBuffer>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let buffer = command_buffer.get()?;
    let (handles, count) = (queues.optional("queues", CL_INVALID_VALUE)?, buffer.queues.len());
    ensure!(
        handles.is_empty() || handles.len() == count,
        CL_INVALID_VALUE,
        "num_queues is {num_queues}, the command buffer has {count}"
    );
    let substitute = |(handle, own): (&Handle<Queue>, &Ref<Queue>)| {
        let queue = handle.get()?.clone();
        check_context(&own.context, &queue.context, "a substitute queue")?;
        let is_same = queue.device == own.device;
        ensure!(is_same, CL_INVALID_DEVICE, "queue {handle:?} replaces one of another device");
        Ok(queue)
    };
    let substitutes: Vec<_> =
        handles.iter().zip(&buffer.queues).map(substitute).collect::<Result<_>>()?;
    let queues = if substitutes.is_empty() { &buffer.queues } else { &substitutes };
    let submission = Submission::new(Handle::of(&queues[0]), event_wait_list, event)?;
    submission.give_unsubmitted(buffer.enqueue(
        queues,
        CL_COMMAND_COMMAND_BUFFER_KHR,
        &submission.wait_list,
    )?);
    Ok(())
}

#[entry_point(clRemapCommandBufferKHR)]
fn remap_command_buffer(
    command_buffer: Handle<CommandBuffer>,
    automatic: cl_bool,
    num_queues: cl_uint,
    #[length(num_queues)] queues: InSlice<Handle<Queue>>,
    num_handles: cl_uint,
    #[length(num_handles)] handles: InSlice<Handle<MutableCommand>>,
    #[length(num_handles)] handles_ret: OutSlice<Handle<MutableCommand>>,
) -> Result<Ref<CommandBuffer>> {
    let buffer = command_buffer.get()?;
    let (queues, count) = (queue_list(queues)?, buffer.queues.len());
    check_context(CommandBuffer::context(&buffer), &queues[0].context, "a queue")?;
    ensure!(
        automatic != CL_FALSE || queues.len() == count,
        CL_INVALID_VALUE,
        "num_queues is {num_queues}, the command buffer has {count}"
    );
    let handles = handles.optional("handles", CL_INVALID_VALUE)?;
    ensure!(
        handles_ret.is_null() == handles.is_empty(),
        CL_INVALID_VALUE,
        "handles_ret is {handles_ret:?}, with a count of {num_handles}"
    );
    let sync_point = |&handle| Ok(command_of(&buffer, handle, CL_INVALID_VALUE)?.sync_point);
    let sync_points: Vec<_> = handles.iter().map(sync_point).collect::<Result<_>>()?;
    let copy = buffer.remap(queues)?;
    let launches = sync_points.into_iter().filter_map(|point| copy.launch_at(point));
    handles_ret.write(&launches.map(|launch| Handle::of(&launch)).collect::<Vec<_>>());
    Ok(copy)
}

/// Returns a launch of this buffer. Any other handle gives `code`.
pub fn command_of(
    buffer: &Ref<CommandBuffer>,
    handle: Handle<MutableCommand>,
    code: cl_int,
) -> Result<Ref<MutableCommand>> {
    let command = handle.get_or(code)?.clone();
    let is_own = command.buffer().as_ref() == Some(buffer);
    ensure!(is_own, code, "command {handle:?} belongs to another command buffer");
    Ok(command)
}

#[entry_point(clGetCommandBufferInfoKHR)]
fn get_command_buffer_info(
    command_buffer: Handle<CommandBuffer>,
    param_name: cl_command_buffer_info_khr,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let buffer = command_buffer.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => reply.value::<cl_uint>(buffer.queues.len() as cl_uint),
        CL_COMMAND_BUFFER_QUEUES_KHR => reply.handles(&buffer.queues),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => reply.value::<cl_uint>(reference_count(&buffer)),
        CL_COMMAND_BUFFER_STATE_KHR => {
            reply.value::<cl_command_buffer_state_khr>(match buffer.phase() {
                Phase::Recording => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
                Phase::Incomplete => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
                Phase::Executable => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            })
        }
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => {
            reply.array::<cl_command_buffer_properties_khr>(&buffer.settings.properties)
        }
        CL_COMMAND_BUFFER_CONTEXT_KHR => reply.handle(CommandBuffer::context(&buffer)),
        _ => reply.unknown(param_name),
    }
}
