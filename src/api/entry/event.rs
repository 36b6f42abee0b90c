//! Events.

use std::sync::Arc;

use smallvec::SmallVec;

use super::prelude::*;
use crate::runtime::Failure;
use crate::runtime::graph::event::Stage;
use crate::runtime::objects::callbacks::Callback;
use crate::tools::checker;

const STAGES: [(cl_int, Stage); 4] = [
    (CL_QUEUED, Stage::Queued),
    (CL_SUBMITTED, Stage::Submitted),
    (CL_RUNNING, Stage::Running),
    (CL_COMPLETE, Stage::Ended),
];

fn status(event: &Event) -> cl_int {
    let stage = event.stage();
    checker().filter(|_| stage == Stage::Ended).inspect(|checker| checker.note_seen(event));
    match event.failure().filter(|_| stage == Stage::Ended) {
        Some(failure) => Error::from(failure).code,
        None => STAGES[stage as usize].0,
    }
}

/// Returns the events of a list that may not be empty, and whose events share a context.
pub fn events(list: InSlice<Handle<Event>>) -> Result<SmallVec<[Ref<Event>; 4]>> {
    let handles = list.required("event_list")?;
    let events: SmallVec<[Ref<Event>; 4]> =
        handles.iter().map(|it| Ok(it.get()?.clone())).collect::<Result<_>>()?;
    let share_context = events.iter().all(|event| event.context() == events[0].context());
    ensure!(share_context, CL_INVALID_CONTEXT, "the events belong to several contexts");
    Ok(events)
}

#[entry_point(clWaitForEvents)]
fn wait_for_events(
    num_events: cl_uint,
    #[length(num_events)] event_list: InSlice<Handle<Event>>,
) -> Result<()> {
    let events = events(event_list)?;
    // Commands of other queues should not lie waiting for their turn in this list.
    if events.iter().any(|event| event.queue() != events[0].queue()) {
        events.iter().for_each(|event| event.flush());
    }
    events.iter().for_each(|event| event.wait());
    checker().inspect(|checker| events.iter().for_each(|event| checker.note_seen(event)));
    for (index, event) in events.iter().enumerate() {
        if let Some(failure) = event.failure() {
            // The application hears of it here.
            _ = event.queue().map(|queue| queue.take_failure());
            bail!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "event {index} failed: {failure}");
        }
    }
    Ok(())
}

#[entry_point(clGetEventInfo)]
fn get_event_info(
    event: Handle<Event>,
    param_name: cl_event_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let event = event.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_EVENT_COMMAND_QUEUE => {
            reply.optional_handle(event.queue().filter(|_| !event.spans_queues()))
        }
        CL_EVENT_CONTEXT => reply.handle(event.context()),
        CL_EVENT_COMMAND_TYPE => reply.value::<cl_command_type>(event.command_type),
        CL_EVENT_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(&event)),
        CL_EVENT_COMMAND_EXECUTION_STATUS => {
            event.flush();
            reply.value::<cl_int>(status(&event))
        }
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clGetEventProfilingInfo)]
fn get_event_profiling_info(
    event: Handle<Event>,
    param_name: cl_profiling_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let event = event.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    let stage = match param_name {
        CL_PROFILING_COMMAND_QUEUED => Stage::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Stage::Submitted,
        CL_PROFILING_COMMAND_START => Stage::Running,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Stage::Ended,
        _ => return reply.unknown(param_name),
    };
    let status = status(&event);
    let Some(time) = event.time_of(stage) else {
        bail!(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not of a queue that profiles");
    };
    let is_complete = status == CL_COMPLETE;
    ensure!(is_complete, CL_PROFILING_INFO_NOT_AVAILABLE, "the command's status is {status}");
    let own_end = (param_name == CL_PROFILING_COMMAND_END).then(|| event.own_end()).flatten();
    reply.value::<cl_ulong>(own_end.unwrap_or(time))
}

#[entry_point(clRetainEvent)]
fn retain_event(event: Handle<Event>) -> Result<()> {
    event.retain()
}

#[entry_point(clReleaseEvent)]
fn release_event(event: Handle<Event>) -> Result<()> {
    event.release()
}

#[entry_point(clCreateUserEvent)]
fn create_user_event(context: Handle<Context>) -> Result<Ref<Event>> {
    Ok(Event::user(context.get()?.clone(), CL_COMMAND_USER))
}

#[entry_point(clSetUserEventStatus)]
fn set_user_event_status(event: Handle<Event>, execution_status: cl_int) -> Result<()> {
    // Whoever this wakes may release the application's last reference.
    let event = event.get()?.clone();
    ensure!(event.queue().is_none(), CL_INVALID_EVENT, "the event is not a user event");
    let outcome = match execution_status {
        CL_COMPLETE => Ok(()),
        ..0 => Err(Failure::User(execution_status)),
        _ => {
            bail!(CL_INVALID_VALUE, "status {execution_status} is neither CL_COMPLETE nor negative")
        }
    };
    ensure!(event.set_outcome(outcome), CL_INVALID_OPERATION, "the event already has a status");
    Ok(())
}

#[entry_point(clSetEventCallback)]
fn set_event_callback(
    event: Handle<Event>,
    command_exec_callback_type: cl_int,
    pfn_notify: Option<unsafe extern "C" fn(Handle<Event>, cl_int, Address)>,
    user_data: Address,
) -> Result<()> {
    let event = event.get()?.clone();
    let Some(notify) = pfn_notify else { bail!(CL_INVALID_VALUE, "pfn_notify is NULL") };
    let awaited = command_exec_callback_type;
    let Some(&(_, stage)) = STAGES[1..].iter().find(|(status, _)| *status == awaited) else {
        bail!(CL_INVALID_VALUE, "there are no callbacks for the status {awaited}");
    };
    let kept = Arc::clone(&event);
    let callback = move || {
        let status = Some(status(&kept)).filter(|&status| status < 0).unwrap_or(awaited);
        // SAFETY: the application gave this function for a call of this form, from any thread.
        unsafe { notify(Handle::of(&kept), status, user_data) };
    };
    checker().inspect(|checker| checker.note_seen(&event));
    Ok(event.on_reaching(stage, Callback::new(callback))?)
}
