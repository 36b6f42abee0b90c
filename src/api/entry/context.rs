//! Contexts.

use std::ffi::{CString, c_char, c_void};

use super::device::find_device;
use super::platform::platform;
use super::prelude::*;
use crate::api::ffi::properties;
use crate::runtime::objects::context::ErrorCallback;

type Notify = unsafe extern "C" fn(*const c_char, *const c_void, usize, Address);

fn check_properties(list: &[cl_context_properties]) -> Result<()> {
    const NAMES: [cl_context_properties; 2] = [CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC];
    let [given_platform, user_sync] = properties::parse(list, NAMES, CL_INVALID_PROPERTY)?;
    if let Some(given) = given_platform {
        let is_ours = given as usize == Handle::of(platform()).address();
        ensure!(is_ours, CL_INVALID_PLATFORM, "{given:#x} is not a valid platform");
    }
    let is_boolean = matches!(user_sync, None | Some(0 | 1));
    ensure!(is_boolean, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
    Ok(())
}

fn error_callback(notify: Option<Notify>, user_data: Address) -> Result<Option<ErrorCallback>> {
    let Some(notify) = notify else {
        ensure!(user_data.is_null(), CL_INVALID_VALUE, "user_data is given without pfn_notify");
        return Ok(None);
    };
    Ok(Some(Box::new(move |sentence| {
        let sentence = CString::new(sentence.replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the application gave this function for calls of this form, from any thread.
        unsafe { notify(sentence.as_ptr(), std::ptr::null(), 0, user_data) };
    })))
}

#[entry_point(clCreateContext)]
fn create_context(
    properties: In<cl_context_properties>,
    num_devices: cl_uint,
    devices: In<Handle<Device>>,
    pfn_notify: Option<Notify>,
    user_data: Address,
) -> Result<Ref<Context>> {
    let properties = properties.properties();
    check_properties(&properties)?;
    let handles = devices.slice(num_devices as usize).unwrap_or_default();
    ensure!(!handles.is_empty(), CL_INVALID_VALUE, "no devices are given");
    let on_error = error_callback(pfn_notify, user_data)?;
    let mut distinct = Vec::new();
    for handle in handles {
        let device = handle.get()?.clone();
        if !distinct.contains(&device) {
            distinct.push(device);
        }
    }
    Ok(Context::new(distinct, properties, on_error))
}

#[entry_point(clCreateContextFromType)]
fn create_context_from_type(
    properties: In<cl_context_properties>,
    device_type: cl_device_type,
    pfn_notify: Option<Notify>,
    user_data: Address,
) -> Result<Ref<Context>> {
    let properties = properties.properties();
    check_properties(&properties)?;
    let on_error = error_callback(pfn_notify, user_data)?;
    Ok(Context::new(vec![find_device(device_type)?.clone()], properties, on_error))
}

#[entry_point(clRetainContext)]
fn retain_context(context: Handle<Context>) -> Result<()> {
    context.retain()
}

#[entry_point(clReleaseContext)]
fn release_context(context: Handle<Context>) -> Result<()> {
    context.release()
}

#[entry_point(clGetContextInfo)]
fn get_context_info(
    context: Handle<Context>,
    param_name: cl_context_info,
    param_value_size: usize,
    param_value: Out<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let context = context.get()?;
    let reply = Reply::new(param_value_size, param_value, param_value_size_ret);
    match param_name {
        CL_CONTEXT_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(&context)),
        CL_CONTEXT_NUM_DEVICES => reply.value::<cl_uint>(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => reply.handles(&context.devices),
        CL_CONTEXT_PROPERTIES => reply.array::<cl_context_properties>(&context.properties),
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clSetContextDestructorCallback)]
fn set_context_destructor_callback(
    context: Handle<Context>,
    pfn_notify: Option<unsafe extern "C" fn(Handle<Context>, Address)>,
    user_data: Address,
) -> Result<()> {
    let object = context.get()?;
    let Some(notify) = pfn_notify else { bail!(CL_INVALID_VALUE, "pfn_notify is NULL") };
    // SAFETY: the application gave this function for a call of this form, from any thread.
    object.destructors.push(Box::new(move || unsafe { notify(context, user_data) }));
    Ok(())
}
