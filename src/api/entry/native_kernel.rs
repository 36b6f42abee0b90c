//! Functions of the application as commands.

use std::ffi::c_void;
use std::sync::Arc;

use super::buffer_commands::buffer_in;
use super::enqueue::Submission;
use super::prelude::*;
use crate::runtime::command::HostCall;
use crate::runtime::{Command, Work};

/// Arguments are a structure of the application's, which may have any alignment up to this.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; 128]);

#[entry_point(clEnqueueNativeKernel)]
fn enqueue_native_kernel(
    command_queue: Handle<Queue>,
    user_func: Option<unsafe extern "C" fn(*mut c_void)>,
    #[length(cb_args)] args: InSlice<u8>,
    cb_args: usize,
    num_mem_objects: cl_uint,
    #[length(num_mem_objects)] mem_list: InSlice<Handle<Memory>>,
    #[length(num_mem_objects)] args_mem_loc: InSlice<Address>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let Some(function) = user_func else { bail!(CL_INVALID_VALUE, "user_func is NULL") };
    let bytes = args.optional("args", CL_INVALID_VALUE)?;
    let handles = mem_list.optional("mem_list", CL_INVALID_VALUE)?;
    let locations = args_mem_loc.optional("args_mem_loc", CL_INVALID_VALUE)?;

    let mut lines = Vec::new();
    let reserved = lines.try_reserve_exact(cb_args.div_ceil(size_of::<Line>()));
    ensure!(reserved.is_ok(), CL_OUT_OF_HOST_MEMORY, "{cb_args} bytes could not be allocated");
    lines.resize(cb_args.div_ceil(size_of::<Line>()), Line([0; _]));
    let mut store = |offset: usize, bytes: &[u8]| {
        for (at, &byte) in (offset..).zip(bytes) {
            lines[at / size_of::<Line>()].0[at % size_of::<Line>()] = byte;
        }
    };
    store(0, bytes);

    let mut buffers = Vec::new();
    for (&handle, location) in handles.iter().zip(locations) {
        let buffer =
            (!handle.is_null()).then(|| buffer_in(submission.context(), handle)).transpose()?;
        let offset = location.0.wrapping_sub(args.address());
        let fits = offset.checked_add(size_of::<usize>()).is_some_and(|end| end <= cb_args);
        ensure!(fits, CL_INVALID_VALUE, "{location:?} in args_mem_loc is not inside args");
        store(offset, &buffer.as_ref().map_or(0, |buffer| buffer.address).to_ne_bytes());
        buffers.extend(buffer.map(|buffer| buffer.clone()));
    }

    let function = Box::new(move || {
        let mut lines = lines.clone();
        let arguments = if lines.is_empty() { std::ptr::null_mut() } else { lines.as_mut_ptr() };
        // SAFETY: the application gave this function for a copy of these arguments.
        unsafe { function(arguments.cast()) };
    });
    let call = HostCall { function, memory: buffers, is_small: false };
    submission.submit(Command::new(CL_COMMAND_NATIVE_KERNEL, Work::HostCall(Arc::new(call))))
}
