//! Offers a CPU to a program that asks for a GPU on a platform with none.

use std::ffi::{c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::next;

/// If this variable is set, a CPU device also says that it is a GPU.
pub const AS_GPU_VARIABLE: &str = "FERROCL_COMPARE_AS_GPU";

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub fn install(table: &mut cl_icd_dispatch) {
    table.clGetDeviceIDs = Some(get_device_ids);
    table.clCreateContextFromType = Some(create_context_from_type);
    if std::env::var_os(AS_GPU_VARIABLE).is_some() {
        table.clGetDeviceInfo = Some(get_device_info);
    }
}

fn found_no_gpu(wanted: cl_device_type, status: cl_int) -> bool {
    wanted & CL_DEVICE_TYPE_GPU != 0 && status == CL_DEVICE_NOT_FOUND
}

unsafe extern "C" fn get_device_ids(
    platform: cl_platform_id,
    wanted: cl_device_type,
    room: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the arguments are the application's.
    let ask = |kind| unsafe { next!(clGetDeviceIDs(platform, kind, room, devices, count)) };
    match ask(wanted) {
        status if found_no_gpu(wanted, status) => ask(CL_DEVICE_TYPE_CPU),
        status => status,
    }
}

unsafe extern "C" fn create_context_from_type(
    properties: *const cl_context_properties,
    wanted: cl_device_type,
    notify: Notify,
    user_data: *mut c_void,
    status_ret: *mut cl_int,
) -> cl_context {
    let mut status = CL_SUCCESS;
    // SAFETY: the arguments are the application's, and `status` is valid to write.
    unsafe {
        let mut context =
            next!(clCreateContextFromType(properties, wanted, notify, user_data, &mut status));
        if found_no_gpu(wanted, status) {
            let cpu = CL_DEVICE_TYPE_CPU;
            context =
                next!(clCreateContextFromType(properties, cpu, notify, user_data, &mut status));
        }
        status_ret.as_mut().into_iter().for_each(|it| *it = status);
        context
    }
}

unsafe extern "C" fn get_device_info(
    device: cl_device_id,
    name: cl_device_info,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's. After this query succeeds, `value` holds a type.
    unsafe {
        let status = next!(clGetDeviceInfo(device, name, size, value, size_ret));
        let kind = value.cast::<cl_device_type>();
        if (status, name) == (CL_SUCCESS, CL_DEVICE_TYPE)
            && !kind.is_null()
            && kind.read_unaligned() & CL_DEVICE_TYPE_CPU != 0
        {
            kind.write_unaligned(kind.read_unaligned() & !CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU);
        }
        status
    }
}
