//! A layer of the OpenCL loader (`cl_loader_layers`) that times a program's calls and kernels on
//! any driver. `ferrocl compare` puts it in `OPENCL_LAYERS`.
//!
//! A call passes three tables: the timing shims of `calls`, the overrides of `devices` and
//! `kernels`, and the loader's own.

mod calls;
mod devices;
mod kernels;
mod tally;

use std::ffi::c_void;
use std::sync::OnceLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
use opencl_sys::{CL_INVALID_OPERATION, CL_INVALID_VALUE, CL_SUCCESS, cl_int, cl_uint};

pub use self::devices::AS_GPU_VARIABLE;
pub use self::tally::{KernelTally, REPORT_VARIABLE, Tally};

const SLOTS: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

struct Tables {
    /// The loader's, or the next layer's.
    next: cl_icd_dispatch,
    /// `next`, with this layer's overrides.
    overridden: cl_icd_dispatch,
    /// What the application's calls reach first.
    timed: cl_icd_dispatch,
}

static TABLES: OnceLock<Tables> = OnceLock::new();

fn tables() -> &'static Tables {
    TABLES.get().expect("the loader calls no entry before it has the table")
}

/// Calls an entry of the next table, which must have it. The call is not timed.
macro_rules! next {
    ($entry:ident($($argument:expr),* $(,)?)) => {
        crate::tables().next.$entry.expect("the loader has each core entry")($($argument),*)
    };
}
use next;

/// Tells the loader which version of the layer interface this is.
///
/// # Safety
///
/// `value` has room for `size` bytes, and `size_ret` for a `usize`; either may be null.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: cl_uint,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    if name != CL_LAYER_API_VERSION || (!value.is_null() && size < size_of::<cl_uint>()) {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the caller vouches for both pointers.
    unsafe {
        value.cast::<cl_uint>().as_mut().into_iter().for_each(|it| *it = CL_LAYER_API_VERSION_100);
        size_ret.as_mut().into_iter().for_each(|it| *it = size_of::<cl_uint>());
    }
    CL_SUCCESS
}

/// Takes the table that calls go on to, and gives this layer's.
///
/// # Safety
///
/// `target` has `slots` entries, and the other two pointers are valid to write.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    slots: cl_uint,
    target: *const cl_icd_dispatch,
    slots_ret: *mut cl_uint,
    table_ret: *mut *const cl_icd_dispatch,
) -> cl_int {
    // SAFETY: a table of nulls is valid, and no more is copied than both tables have.
    let next = unsafe {
        let mut next: cl_icd_dispatch = std::mem::zeroed();
        (&raw mut next).cast::<usize>().copy_from(target.cast(), SLOTS.min(slots as usize));
        next
    };
    let mut overridden = next;
    devices::install(&mut overridden);
    kernels::install(&mut overridden);
    // A second loader in the process would need tables of its own. It goes on without the layer.
    if TABLES.set(Tables { next, overridden, timed: calls::timed(&overridden) }).is_err() {
        return CL_INVALID_OPERATION;
    }
    tally::begin();
    // SAFETY: the caller vouches for both pointers.
    unsafe { (*slots_ret, *table_ret) = (SLOTS as cl_uint, &tables().timed) };
    CL_SUCCESS
}

/// What newer loaders call in place of [`clInitLayer`]. No property is defined yet.
///
/// # Safety
///
/// As for [`clInitLayer`].
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    slots: cl_uint,
    target: *const cl_icd_dispatch,
    slots_ret: *mut cl_uint,
    table_ret: *mut *const cl_icd_dispatch,
    _properties: *const u64,
) -> cl_int {
    // SAFETY: the caller vouches for the arguments.
    unsafe { clInitLayer(slots, target, slots_ret, table_ret) }
}

/// Newer loaders call this at their end. The exit handler makes the last report, on any loader.
#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> cl_int {
    CL_SUCCESS
}
