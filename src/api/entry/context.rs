//! Contexts.

use std::collections::HashSet;
use std::ffi::{CString, c_char, c_void};

use super::device::find_device;
use super::platform::platform;
use super::prelude::*;
use crate::devices::cpu::execution::ZeroedMemory;
use crate::runtime::objects::callbacks::Callback;
use crate::runtime::objects::context::ErrorCallback;

type Notify = unsafe extern "C" fn(*const c_char, *const c_void, usize, Address);

/// Checks that `what`, which belongs to `other`, can be used with an object of `own`.
#[inline]
pub fn check_context(own: &Ref<Context>, other: &Ref<Context>, what: &str) -> Result<()> {
    ensure!(own == other, CL_INVALID_CONTEXT, "{what} belongs to another context");
    Ok(())
}

fn read_properties(properties: Properties<isize>) -> Result<(Vec<isize>, ZeroedMemory)> {
    const NAMES: [cl_context_properties; 3] = [
        CL_CONTEXT_PLATFORM,
        CL_CONTEXT_INTEROP_USER_SYNC,
        CL_CONTEXT_MEMORY_INITIALIZE_KHR as isize,
    ];
    let (list, [given_platform, user_sync, zeroed]) =
        properties.parse(NAMES, CL_INVALID_PROPERTY)?;
    if let Some(given) = given_platform {
        let is_ours = given as usize == Handle::of(platform()).address();
        ensure!(is_ours, CL_INVALID_PLATFORM, "{given:#x} is not a valid platform");
    }
    let is_boolean = matches!(user_sync, None | Some(0 | 1));
    ensure!(is_boolean, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
    let (local, private) =
        (CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR, CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR);
    let zeroed = zeroed.unwrap_or(0) as cl_context_memory_initialize_khr;
    let unknown = zeroed & !(local | private);
    ensure!(
        unknown == 0,
        CL_INVALID_PROPERTY,
        "{unknown:#x} is not a kind of memory to initialize"
    );
    Ok((list, ZeroedMemory { local: zeroed & local != 0, private: zeroed & private != 0 }))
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
    properties: Properties<cl_context_properties>,
    num_devices: cl_uint,
    #[length(num_devices)] devices: InSlice<Handle<Device>>,
    pfn_notify: Option<Notify>,
    user_data: Address,
) -> Result<Ref<Context>> {
    let (properties, zeroed) = read_properties(properties)?;
    let handles = devices.required("devices")?;
    let on_error = error_callback(pfn_notify, user_data)?;
    let (mut distinct, mut seen) = (Vec::new(), HashSet::new());
    for handle in handles {
        let device = handle.get()?.clone();
        if seen.insert(handle.address()) {
            distinct.push(device);
        }
    }
    Ok(Context::new(distinct, properties, zeroed, on_error))
}

#[entry_point(clCreateContextFromType)]
fn create_context_from_type(
    properties: Properties<cl_context_properties>,
    device_type: cl_device_type,
    pfn_notify: Option<Notify>,
    user_data: Address,
) -> Result<Ref<Context>> {
    let (properties, zeroed) = read_properties(properties)?;
    let on_error = error_callback(pfn_notify, user_data)?;
    Ok(Context::new(vec![find_device(device_type)?.clone()], properties, zeroed, on_error))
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
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let context = context.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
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
    object.destructors.push(Callback::new(move || unsafe { notify(context, user_data) }));
    Ok(())
}
