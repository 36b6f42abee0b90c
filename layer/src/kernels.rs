//! Times kernels by the driver's own profiling: every queue profiles, and every launch has an event.
//!
//! Events are polled after calls that the program makes anyway. A callback for each would wake a
//! thread, which costs more than a small launch, and a driver may be gone by the time of `exit`.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::{next, tally};

/// A launch whose end has not been seen. The layer holds a reference to its event.
struct Pending {
    event: cl_event,
    kernel: String,
}

// SAFETY: OpenCL's handles may be used from any thread.
unsafe impl Send for Pending {}

/// By the address of their queue, oldest first.
static PENDING: Mutex<BTreeMap<usize, VecDeque<Pending>>> = Mutex::new(BTreeMap::new());

pub fn install(table: &mut cl_icd_dispatch) {
    table.clCreateCommandQueue = Some(create_queue);
    table.clCreateCommandQueueWithProperties = Some(create_queue_with_properties);
    table.clEnqueueNDRangeKernel = Some(enqueue_range);
    table.clEnqueueTask = Some(enqueue_task);
}

/// Tallies the launches that have ended, at the head of each queue.
pub fn collect() {
    // A driver may run a callback inside any call, and that may come here again. So no call is made
    // under the lock, and the launches are taken out meanwhile.
    let pending = || PENDING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut taken = std::mem::take(&mut *pending());
    for launches in taken.values_mut() {
        while let Some(ended) = launches.pop_front_if(|launch| launch.has_ended()) {
            ended.finish();
        }
    }
    let mut pending = pending();
    for (queue, mut launches) in taken.into_iter().filter(|(_, launches)| !launches.is_empty()) {
        launches.extend(pending.remove(&queue).unwrap_or_default());
        pending.insert(queue, launches);
    }
    drop(pending);
    tally::report_if_due();
}

impl Pending {
    fn has_ended(&self) -> bool {
        let (name, mut status) = (CL_EVENT_COMMAND_EXECUTION_STATUS, CL_COMPLETE);
        let value = (&raw mut status).cast();
        // SAFETY: the event is held, and `status` has the query's type.
        unsafe { next!(clGetEventInfo(self.event, name, size_of::<cl_int>(), value, null_mut())) };
        status <= CL_COMPLETE
    }

    fn finish(self) {
        let [start, end] = [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END].map(|name| {
            let mut time = 0u64;
            let value = (&raw mut time).cast();
            // SAFETY: the event is held, and `time` has the query's type.
            let status = unsafe {
                next!(clGetEventProfilingInfo(
                    self.event,
                    name,
                    size_of::<u64>(),
                    value,
                    null_mut()
                ))
            };
            (status == CL_SUCCESS).then_some(time)
        });
        // SAFETY: this gives up the layer's own reference.
        unsafe { next!(clReleaseEvent(self.event)) };
        if let Some(nanoseconds) = end.zip(start).and_then(|(end, start)| end.checked_sub(start)) {
            tally::add_timed_launch(self.kernel, nanoseconds);
        }
    }
}

unsafe extern "C" fn create_queue(
    context: cl_context,
    device: cl_device_id,
    properties: cl_command_queue_properties,
    status: *mut cl_int,
) -> cl_command_queue {
    let properties = properties | CL_QUEUE_PROFILING_ENABLE;
    // SAFETY: the arguments are the application's.
    unsafe { next!(clCreateCommandQueue(context, device, properties, status)) }
}

unsafe extern "C" fn create_queue_with_properties(
    context: cl_context,
    device: cl_device_id,
    mut given: *const cl_queue_properties,
    status: *mut cl_int,
) -> cl_command_queue {
    let flags = cl_queue_properties::from(CL_QUEUE_PROPERTIES);
    let mut pairs = Vec::new();
    // SAFETY: the application's list is null, or pairs that end with a zero.
    unsafe {
        while given.as_ref().is_some_and(|&name| name != 0) {
            pairs.push([*given, *given.add(1)]);
            given = given.add(2);
        }
    }
    match pairs.iter_mut().find(|pair| pair[0] == flags) {
        Some(pair) => pair[1] |= CL_QUEUE_PROFILING_ENABLE,
        None => pairs.push([flags, CL_QUEUE_PROFILING_ENABLE]),
    }
    pairs.push([0, 0]);
    // SAFETY: the list ends with a zero, and the rest is the application's.
    unsafe {
        next!(clCreateCommandQueueWithProperties(context, device, pairs.as_ptr().cast(), status))
    }
}

unsafe extern "C" fn enqueue_range(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event_ret: *mut cl_event,
) -> cl_int {
    // SAFETY: the arguments are the application's.
    unsafe {
        launch(queue, kernel, event_ret, |event| {
            next!(clEnqueueNDRangeKernel(
                queue, kernel, dimensions, offset, global, local, waits, wait_list, event
            ))
        })
    }
}

unsafe extern "C" fn enqueue_task(
    queue: cl_command_queue,
    kernel: cl_kernel,
    waits: cl_uint,
    wait_list: *const cl_event,
    event_ret: *mut cl_event,
) -> cl_int {
    // SAFETY: the arguments are the application's.
    unsafe {
        launch(queue, kernel, event_ret, |event| {
            next!(clEnqueueTask(queue, kernel, waits, wait_list, event))
        })
    }
}

/// Calls `enqueue` with room for an event, and keeps that event.
///
/// # Safety
///
/// `event_ret` is null or valid to write, and `kernel` is valid if `enqueue` succeeds.
unsafe fn launch(
    queue: cl_command_queue,
    kernel: cl_kernel,
    event_ret: *mut cl_event,
    enqueue: impl FnOnce(*mut cl_event) -> cl_int,
) -> cl_int {
    let mut event = null_mut();
    let status = enqueue(&mut event);
    if status != CL_SUCCESS {
        return status;
    }
    // SAFETY: the event was just made, and the caller vouches for the rest.
    let kernel = unsafe {
        if !event_ret.is_null() {
            next!(clRetainEvent(event));
            *event_ret = event;
        }
        name_of(kernel)
    };
    tally::add_launch();
    let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
    pending.entry(queue.addr()).or_default().push_back(Pending { event, kernel });
    status
}

/// # Safety
///
/// `kernel` is valid.
unsafe fn name_of(kernel: cl_kernel) -> String {
    // SAFETY: each call below gives a size that its value has room for.
    let ask = |size, value: *mut c_void, size_ret| unsafe {
        next!(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, value, size_ret))
    };
    let mut size = 0;
    ask(0, null_mut(), &raw mut size);
    let mut name = vec![0u8; size];
    ask(size, name.as_mut_ptr().cast(), null_mut());
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}
