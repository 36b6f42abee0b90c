//! Command queues, and the commands that only order others.

use super::enqueue::Submission;
use super::prelude::*;
use crate::devices::limits;
use crate::runtime::Command;
use crate::runtime::graph::queue::Mode;
use crate::runtime::objects::device_queue::OnDevice;

/// The properties that every queue may have.
pub const PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

fn decode(bits: cl_command_queue_properties) -> Result<Mode> {
    let is_valid = bits & !PROPERTIES == 0;
    ensure!(is_valid, CL_INVALID_VALUE, "{bits:#x} is not a valid set of properties for this call");
    Ok(Mode {
        out_of_order: bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: bits & CL_QUEUE_PROFILING_ENABLE != 0,
    })
}

fn encode(mode: Mode) -> cl_command_queue_properties {
    (u64::from(mode.out_of_order) * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        | (u64::from(mode.profiling) * CL_QUEUE_PROFILING_ENABLE)
}

/// A device that belongs to the context.
pub fn device_in(context: &Context, device: Handle<Device>) -> Result<Ref<Device>> {
    let object = device.get()?;
    ensure!(
        context.has_device(&object),
        CL_INVALID_DEVICE,
        "device {device:?} is not in the context"
    );
    Ok(object.clone())
}

#[entry_point(clCreateCommandQueue)]
fn create_command_queue(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: cl_command_queue_properties,
) -> Result<Ref<Queue>> {
    let context = context.get()?;
    let device = device_in(&context, device)?;
    Ok(Queue::new(context.clone(), device, decode(properties)?, Vec::new()))
}

#[entry_point(clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR)]
fn create_command_queue_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    let context = context.get()?;
    let device = device_in(&context, device)?;
    let names = [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE].map(u64::from);
    let (list, [bits, size]) = properties.parse(names, CL_INVALID_VALUE)?;
    let bits = bits.unwrap_or(0);
    if bits & CL_QUEUE_ON_DEVICE != 0 {
        return create_device_queue(&context, device, bits, size, list);
    }
    ensure!(size.is_none(), CL_INVALID_VALUE, "CL_QUEUE_SIZE is only for device-side queues");
    Ok(Queue::new(context.clone(), device, decode(bits)?, list))
}

fn create_device_queue(
    context: &Ref<Context>,
    device: Ref<Device>,
    bits: cl_command_queue_properties,
    size: Option<u64>,
    list: Vec<u64>,
) -> Result<Ref<Queue>> {
    let mode = decode(bits & !(CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT))?;
    ensure!(mode.out_of_order, CL_INVALID_VALUE, "a device-side queue must be out of order");
    let (size, limit) =
        (size.unwrap_or(limits::DEVICE_QUEUE_BYTES.into()), limits::MAX_DEVICE_QUEUE_BYTES);
    ensure!(
        size <= limit.into(),
        CL_INVALID_VALUE,
        "CL_QUEUE_SIZE is {size}, the limit is {limit}"
    );
    let on_device = OnDevice::new(size as u32, bits & CL_QUEUE_ON_DEVICE_DEFAULT != 0);
    let queue = Queue::of_kind(context.clone(), device, mode, list, Some(on_device));
    context.device_queues.add(&queue).ok_or_else(|| {
        let limit = limits::DEVICE_QUEUES;
        error!(CL_OUT_OF_RESOURCES, "the device has {limit} device-side queues, which is the limit")
    })
}

/// A device-side queue. `code` is for any other handle.
pub fn device_queue(handle: Handle<Queue>, code: cl_int) -> Result<Borrowed<Queue>> {
    let queue = handle.get_any(code)?;
    ensure!(queue.on_device.is_some(), code, "{handle:?} is not a device-side queue");
    Ok(queue)
}

#[entry_point(clSetDefaultDeviceCommandQueue)]
fn set_default_device_command_queue(
    context: Handle<Context>,
    device: Handle<Device>,
    command_queue: Handle<Queue>,
) -> Result<()> {
    let context = context.get()?;
    let device = device_in(&context, device)?;
    let queue = device_queue(command_queue, CL_INVALID_COMMAND_QUEUE)?;
    let is_own = queue.device == device && queue.context == *context;
    ensure!(is_own, CL_INVALID_COMMAND_QUEUE, "the queue is of another device or context");
    context.device_queues.set_default(&queue);
    Ok(())
}

#[entry_point(clRetainCommandQueue)]
fn retain_command_queue(command_queue: Handle<Queue>) -> Result<()> {
    command_queue.retain()
}

#[entry_point(clReleaseCommandQueue)]
fn release_command_queue(command_queue: Handle<Queue>) -> Result<()> {
    // The flush that this implies needs no doing: every command starts soon by itself.
    command_queue.release()
}

#[entry_point(clGetCommandQueueInfo)]
fn get_command_queue_info(
    command_queue: Handle<Queue>,
    param_name: cl_command_queue_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let queue = command_queue.get_any(CL_INVALID_COMMAND_QUEUE)?;
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_QUEUE_CONTEXT => reply.handle(&queue.context),
        CL_QUEUE_DEVICE => reply.handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(&queue)),
        CL_QUEUE_PROPERTIES => {
            let kind = queue.on_device.as_ref().map_or(0, |it| {
                CL_QUEUE_ON_DEVICE | (u64::from(it.is_made_default) * CL_QUEUE_ON_DEVICE_DEFAULT)
            });
            reply.value::<cl_command_queue_properties>(encode(queue.mode()) | kind)
        }
        CL_QUEUE_PROPERTIES_ARRAY => reply.array::<cl_queue_properties>(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => {
            reply.optional_handle(queue.context.device_queues.of(&queue.device).default.as_ref())
        }
        CL_QUEUE_SIZE => match &queue.on_device {
            Some(on_device) => reply.value::<cl_uint>(on_device.bytes),
            None => bail!(CL_INVALID_COMMAND_QUEUE, "only a device-side queue has a size"),
        },
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clSetCommandQueueProperty)]
fn set_command_queue_property(
    command_queue: Handle<Queue>,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old_properties: Out<cl_command_queue_properties>,
) -> Result<()> {
    let queue = command_queue.get()?;
    decode(properties)?;
    let old = encode(queue.mode());
    let new = if enable == CL_FALSE { old & !properties } else { old | properties };
    if (old ^ new) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        queue.finish()?;
    }
    queue.set_mode(decode(new)?);
    old_properties.write(old);
    Ok(())
}

#[entry_point(clFlush)]
fn flush(command_queue: Handle<Queue>) -> Result<()> {
    command_queue.get()?.flush();
    Ok(())
}

#[entry_point(clFinish)]
fn finish(command_queue: Handle<Queue>) -> Result<()> {
    // A callback may release the application's last reference meanwhile.
    let queue = command_queue.get()?.clone();
    queue.finish()?;
    Ok(queue.take_failure()?)
}

#[entry_point(clEnqueueMarkerWithWaitList)]
fn enqueue_marker_with_wait_list(
    command_queue: Handle<Queue>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let follows_all = num_events_in_wait_list == 0;
    Submission::new(command_queue, event_wait_list, event)?
        .submit(Command { follows_all, ..Command::empty(CL_COMMAND_MARKER) })
}

#[entry_point(clEnqueueBarrierWithWaitList)]
fn enqueue_barrier_with_wait_list(
    command_queue: Handle<Queue>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let follows_all = num_events_in_wait_list == 0;
    Submission::new(command_queue, event_wait_list, event)?.submit(Command {
        follows_all,
        precedes_all: true,
        ..Command::empty(CL_COMMAND_BARRIER)
    })
}

#[entry_point(clEnqueueMarker)]
fn enqueue_marker(command_queue: Handle<Queue>, event: Out<Handle<Event>>) -> Result<()> {
    command_queue.get()?;
    ensure!(!event.is_null(), CL_INVALID_VALUE, "event is NULL");
    enqueue_marker_with_wait_list(command_queue, 0, InSlice::NULL, event)
}

#[entry_point(clEnqueueBarrier)]
fn enqueue_barrier(command_queue: Handle<Queue>) -> Result<()> {
    enqueue_barrier_with_wait_list(command_queue, 0, InSlice::NULL, Out::NULL)
}

#[entry_point(clEnqueueWaitForEvents)]
fn enqueue_wait_for_events(
    command_queue: Handle<Queue>,
    num_events: cl_uint,
    #[length(num_events)] event_list: InSlice<Handle<Event>>,
) -> Result<()> {
    command_queue.get()?;
    super::event::events(event_list)?;
    enqueue_barrier_with_wait_list(command_queue, num_events, event_list, Out::NULL)
}
