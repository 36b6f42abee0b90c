//! `cl_khr_semaphore`.

use super::enqueue::Submission;
use super::prelude::*;
use crate::api::ffi::handle::Kind;
use crate::runtime::objects::semaphore::{Operation, Semaphore};

impl Kind for Semaphore {
    const NAME: &str = "semaphore";
    const INVALID: cl_int = CL_INVALID_SEMAPHORE_KHR;

    fn context(semaphore: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&semaphore.context)
    }
}

#[entry_point(clCreateSemaphoreWithPropertiesKHR)]
fn create_semaphore_with_properties(
    context: Handle<Context>,
    sema_props: Properties<cl_semaphore_properties_khr>,
) -> Result<Ref<Semaphore>> {
    let context = context.get()?;
    let ((properties, [kind]), listed) =
        sema_props.parse_with_devices([CL_SEMAPHORE_TYPE_KHR.into()], CL_INVALID_PROPERTY)?;
    let kind = kind.ok_or_else(|| error!(CL_INVALID_VALUE, "CL_SEMAPHORE_TYPE_KHR is missing"))?;
    let is_binary = kind == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR);
    ensure!(is_binary, CL_INVALID_PROPERTY, "{kind:#x} is not a type of semaphore");
    let device = match (listed.as_deref(), &context.devices[..]) {
        (None, [only]) => only,
        (None, _) => bail!(
            CL_INVALID_PROPERTY,
            "a context of several devices needs CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR"
        ),
        (Some(&[address]), devices) => {
            let found = devices.iter().find(|it| Handle::of(it).address() as u64 == address);
            found.ok_or_else(|| {
                error!(CL_INVALID_DEVICE, "{address:#x} is no device of the context")
            })?
        }
        (Some(listed), _) => {
            bail!(CL_INVALID_DEVICE, "{} devices are listed, a semaphore has one", listed.len())
        }
    };
    Ok(Semaphore::new(context.clone(), device.clone(), properties))
}

fn submit(
    submission: Submission,
    command_type: cl_command_type,
    operation: Operation,
    sema_objects: InSlice<Handle<Semaphore>>,
) -> Result<()> {
    let queue = &submission.queue;
    let check = |handle: &Handle<Semaphore>| {
        let semaphore = handle.get()?.clone();
        let is_same = semaphore.device == queue.device;
        ensure!(is_same, CL_INVALID_COMMAND_QUEUE, "semaphore {handle:?} is for another device");
        check_context(&queue.context, &semaphore.context, "a semaphore")?;
        Ok(semaphore)
    };
    let semaphores: Vec<_> =
        sema_objects.required("sema_objects")?.iter().map(check).collect::<Result<_>>()?;
    for (index, event) in submission.wait_list.iter().enumerate() {
        if let Some(failure) = event.failure() {
            bail!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "event {index} failed: {failure}");
        }
    }
    let wait_list = &submission.wait_list;
    submission.give_unsubmitted(Semaphore::enqueue(
        queue,
        command_type,
        operation,
        &semaphores,
        wait_list,
    )?);
    Ok(())
}

#[entry_point(clEnqueueWaitSemaphoresKHR)]
fn enqueue_wait_semaphores(
    command_queue: Handle<Queue>,
    num_sema_objects: cl_uint,
    #[length(num_sema_objects)] sema_objects: InSlice<Handle<Semaphore>>,
    _sema_payload_list: In<cl_semaphore_payload_khr>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    submit(submission, CL_COMMAND_SEMAPHORE_WAIT_KHR, Operation::Wait, sema_objects)
}

#[entry_point(clEnqueueSignalSemaphoresKHR)]
fn enqueue_signal_semaphores(
    command_queue: Handle<Queue>,
    num_sema_objects: cl_uint,
    #[length(num_sema_objects)] sema_objects: InSlice<Handle<Semaphore>>,
    _sema_payload_list: In<cl_semaphore_payload_khr>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    submit(submission, CL_COMMAND_SEMAPHORE_SIGNAL_KHR, Operation::Signal, sema_objects)
}

#[entry_point(clGetSemaphoreInfoKHR)]
fn get_semaphore_info(
    sema_object: Handle<Semaphore>,
    param_name: cl_semaphore_info_khr,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let semaphore = sema_object.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_SEMAPHORE_CONTEXT_KHR => reply.handle(&semaphore.context),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => reply.value::<cl_uint>(reference_count(&semaphore)),
        CL_SEMAPHORE_PROPERTIES_KHR => {
            reply.array::<cl_semaphore_properties_khr>(&semaphore.properties)
        }
        CL_SEMAPHORE_TYPE_KHR => reply.value::<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => {
            reply.value::<cl_semaphore_payload_khr>(semaphore.is_signalled().into())
        }
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => reply.handle(&semaphore.device),
        _ => reply.unknown(param_name),
    }
}

/// Of `cl_khr_external_semaphore`, which is not offered. Programs that use semaphores, such as the
/// conformance tests, look it up all the same.
#[entry_point(clGetSemaphoreHandleForTypeKHR)]
fn get_semaphore_handle_for_type(
    sema_object: Handle<Semaphore>,
    _device: Handle<Device>,
    handle_type: cl_external_semaphore_handle_type_khr,
    _handle_size: usize,
    _handle_ptr: Out<u8>,
    _handle_size_ret: Out<usize>,
) -> Result<()> {
    sema_object.get()?;
    bail!(CL_INVALID_VALUE, "no semaphore can be exported, so none as type {handle_type:#x}")
}

#[entry_point(clRetainSemaphoreKHR)]
fn retain_semaphore(sema_object: Handle<Semaphore>) -> Result<()> {
    sema_object.retain()
}

#[entry_point(clReleaseSemaphoreKHR)]
fn release_semaphore(sema_object: Handle<Semaphore>) -> Result<()> {
    sema_object.release()
}
