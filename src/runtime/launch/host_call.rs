//! What the driver does for running kernels.

use std::ffi::{CStr, c_void};

use ferrocl_abi::frame::{PrintfArgument, Service};

use super::family;
use crate::process::nanoseconds;
use crate::runtime::printf::{self, Argument};

/// # Safety
///
/// `host` is that of the launch's call, and `data` is as the [`Service`] describes it.
pub unsafe extern "C" fn host_call(host: *const c_void, service: u32, data: *const u8) -> i64 {
    const PRINTF: u32 = Service::Printf as u32;
    const CLOCK: u32 = Service::Clock as u32;
    const ENQUEUE: u32 = Service::Enqueue as u32;
    match service {
        // SAFETY: the caller vouches for the data.
        PRINTF => std::panic::catch_unwind(|| unsafe { print(data) }).unwrap_or(-1),
        CLOCK => nanoseconds() as i64,
        // SAFETY: the caller vouches for both.
        ENQUEUE => std::panic::catch_unwind(|| unsafe { family::answer(host, data) }).unwrap_or(-1),
        _ => -1,
    }
}

/// # Safety
///
/// `data` is as [`Service::Printf`] describes it.
unsafe fn print(mut data: *const u8) -> i64 {
    // SAFETY: the fields are taken in their order, each once.
    let mut take = |length: usize| unsafe {
        let field = std::slice::from_raw_parts(data, length);
        data = data.add(length);
        field
    };
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    // SAFETY: the kernel gave this address as that of a string.
    let string_at = |address: u64| unsafe {
        CStr::from_ptr(std::ptr::with_exposed_provenance(address as usize)).to_bytes()
    };

    let format = number(take(size_of::<u64>()));
    let arguments = (0..number(take(size_of::<u32>()))).map(|_| {
        let header = take(size_of::<PrintfArgument>());
        let kind =
            PrintfArgument { class: header[0], element_bytes: header[1], elements: header[2] };
        Argument { kind, value: take(usize::from(kind.element_bytes) * usize::from(kind.elements)) }
    });
    if format == 0 {
        return -1;
    }
    let (text, valid) = printf::format(string_at(format), arguments, string_at);
    if printf::print(&text).is_ok() && valid { 0 } else { -1 }
}
