//! The platform, and what loaders ask of a driver.

use std::ffi::c_char;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use super::prelude::*;
use super::versions::{self, names_and_versions};
use crate::api::ffi::dispatch;
use crate::api::ffi::handle::Kind;
use crate::devices::features;
use crate::process::announce;

/// The one platform, whose device is none if the target was refused.
pub struct Platform {
    pub device: Option<&'static Ref<Device>>,
}

impl Kind for Platform {
    const NAME: &str = "platform";
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

pub fn platform() -> &'static Ref<Platform> {
    static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| {
        // Only a setting can cause this, and with no device there is no callback to tell.
        Object::new(Platform { device: Device::root().map_err(announce).ok() })
    });
    &PLATFORM
}

/// A null handle stands for this platform, since a loader has already chosen it.
pub fn check_platform(platform: Handle<Platform>) -> Result<()> {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

/// Answers a call that lists things into an array of the application's.
pub fn list<T: Copy>(items: &[T], array: OutSlice<T>, count: Out<cl_uint>) {
    array.write(&items[..items.len().min(array.capacity())]);
    count.write(items.len() as cl_uint);
}

pub fn check_list<T>(array: OutSlice<T>, count: Out<cl_uint>) -> Result<()> {
    ensure!(array.is_null() || array.capacity() > 0, CL_INVALID_VALUE, "num_entries is 0");
    ensure!(!array.is_null() || !count.is_null(), CL_INVALID_VALUE, "both results are NULL");
    Ok(())
}

#[entry_point(clGetPlatformIDs, clIcdGetPlatformIDsKHR)]
fn get_platform_ids(
    num_entries: cl_uint,
    #[length(num_entries)] platforms: OutSlice<Handle<Platform>>,
    num_platforms: Out<cl_uint>,
) -> Result<()> {
    check_list(platforms, num_platforms)?;
    list(&[Handle::of(platform())], platforms, num_platforms);
    Ok(())
}

#[entry_point(clGetPlatformInfo)]
fn get_platform_info(
    platform: Handle<Platform>,
    param_name: cl_platform_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    check_platform(platform)?;
    let reply = Reply::new(param_value, param_value_size_ret);
    let has_compiler = self::platform().device.is_some_and(|device| device.has_compiler());
    let extensions = features::extensions(has_compiler);
    match param_name {
        CL_PLATFORM_PROFILE => reply.string(versions::profile(has_compiler)),
        CL_PLATFORM_VERSION => reply.string(versions::opencl()),
        CL_PLATFORM_NUMERIC_VERSION => reply.value::<cl_version>(versions::pack(features::OPENCL)),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => reply.string("ferrocl"),
        CL_PLATFORM_EXTENSIONS => reply.string(versions::names(extensions)),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => reply.array(&names_and_versions(extensions)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.value::<cl_ulong>(1),
        CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR => reply.value::<cl_bitfield>(
            CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR
                | CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR
                | CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR,
        ),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => {
            reply.array::<cl_semaphore_type_khr>(&[CL_SEMAPHORE_TYPE_BINARY_KHR])
        }
        CL_PLATFORM_ICD_SUFFIX_KHR => reply.string("FERROCL"),
        _ => reply.unknown(param_name),
    }
}

fn function_address(name: In<c_char>, find: fn(&[u8]) -> Option<usize>) -> Address {
    Address(name.string().and_then(|name| find(name.to_bytes())).unwrap_or(0))
}

/// Loaders ask this for core functions as well.
#[entry_point(clGetExtensionFunctionAddress, no_status)]
fn get_extension_function_address(func_name: In<c_char>) -> Result<Address> {
    Ok(function_address(func_name, |name| match name {
        b"clGetPlatformInfo" => dispatch::any_function(name),
        _ => dispatch::extension_function(name),
    }))
}

#[entry_point(clGetExtensionFunctionAddressForPlatform, no_status)]
fn get_extension_function_address_for_platform(
    platform: Handle<Platform>,
    func_name: In<c_char>,
) -> Result<Address> {
    platform.get()?;
    Ok(function_address(func_name, dispatch::extension_function))
}

/// Of `cl_khr_icd` 2.0, like the next. Loaders call neither, since the table has no tags, but a
/// program that finds them by name may.
#[entry_point(clIcdGetFunctionAddressForPlatformKHR, no_status)]
fn icd_get_function_address_for_platform(
    platform: Handle<Platform>,
    func_name: In<c_char>,
) -> Result<Address> {
    platform.get()?;
    Ok(function_address(func_name, dispatch::any_function))
}

#[entry_point(clIcdSetPlatformDispatchDataKHR)]
fn icd_set_platform_dispatch_data(
    platform: Handle<Platform>,
    dispatch_data: Address,
) -> Result<()> {
    let platform = platform.get()?;
    dispatch::LOADER_DATA.store(dispatch_data.0, Relaxed);
    platform.header.dispatch_data.store(dispatch_data.0, Relaxed);
    platform.device.inspect(|device| device.header.dispatch_data.store(dispatch_data.0, Relaxed));
    Ok(())
}

/// The symbols of `icd/exports.txt`.
mod exports {
    use std::ffi::c_void;

    use super::*;

    #[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
    unsafe extern "C" fn platform_ids(
        capacity: cl_uint,
        platforms: *mut cl_platform_id,
        count: *mut cl_uint,
    ) -> cl_int {
        // SAFETY: the caller's promises pass on.
        unsafe { (const { clIcdGetPlatformIDsKHR.unwrap() })(capacity, platforms, count) }
    }

    #[unsafe(export_name = "clGetExtensionFunctionAddress")]
    unsafe extern "C" fn function_address(name: *const c_char) -> *mut c_void {
        // SAFETY: the caller's promises pass on.
        unsafe { (const { clGetExtensionFunctionAddress.unwrap() })(name) }
    }
}
