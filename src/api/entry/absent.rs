//! The extensions that have a slot but are not offered.

use std::ffi::c_void;

use super::prelude::*;
use crate::api::ffi::shim;

/// The name of an entry point that is not offered.
trait Name {
    const NAME: &str;
}

/// A type of C function that can be a refusal.
trait Refusal<N> {
    const REFUSAL: Self;
}

fn refuse<N: Name>() -> cl_int {
    let refusal = || -> Result<()> {
        bail!(CL_INVALID_OPERATION, "the device does not offer this extension")
    };
    shim::call(N::NAME, |visit| visit(&[]), refusal).status
}

/// Implements [`Refusal`] for functions of up to this many parameters, apart from `errcode_ret`.
macro_rules! refusals {
    () => {};
    ($first:ident $($rest:ident)*) => {
        refusals!(@with $first $($rest)*);
        refusals!($($rest)*);
    };
    (@with $($P:ident)+) => {
        impl<N: Name, $($P),+> Refusal<N> for unsafe extern "C" fn($($P),+) -> cl_int {
            const REFUSAL: Self = {
                extern "C" fn shim<N: Name, $($P),+>($(_: $P),+) -> cl_int {
                    refuse::<N>()
                }
                shim::<N, $($P),+>
            };
        }

        impl<N: Name, $($P),+> Refusal<N>
            for unsafe extern "C" fn($($P,)+ *mut cl_int) -> *mut c_void
        {
            const REFUSAL: Self = {
                unsafe extern "C" fn shim<N: Name, $($P),+>(
                    $(_: $P,)+
                    errcode_ret: *mut cl_int,
                ) -> *mut c_void {
                    let status = refuse::<N>();
                    if !errcode_ret.is_null() {
                        // SAFETY: the application vouches for the room.
                        unsafe { errcode_ret.write_unaligned(status) };
                    }
                    std::ptr::null_mut()
                }
                shim::<N, $($P),+>
            };
        }
    };
}

refusals!(P0 P1 P2 P3 P4 P5 P6 P7);

/// Declares entry points that fail, each with the type that the headers give it.
macro_rules! absent {
    ($($name:ident: $declared:ident)+) => {$(
        #[allow(non_upper_case_globals)]
        pub(crate) const $name: opencl_sys::cl_icd::$declared = {
            struct This;
            impl Name for This {
                const NAME: &str = stringify!($name);
            }
            Some(Refusal::<This>::REFUSAL)
        };
    )+};
}

absent! {
    clCreateEventFromEGLSyncKHR: clCreateEventFromEGLSyncKHR_t
    clCreateEventFromGLsyncKHR: clCreateEventFromGLsyncKHR_t
    clCreateFromD3D10BufferKHR: clCreateFromD3D10BufferKHR_t
    clCreateFromD3D10Texture2DKHR: clCreateFromD3D10Texture2DKHR_t
    clCreateFromD3D10Texture3DKHR: clCreateFromD3D10Texture3DKHR_t
    clCreateFromD3D11BufferKHR: clCreateFromD3D11BufferKHR_t
    clCreateFromD3D11Texture2DKHR: clCreateFromD3D11Texture2DKHR_t
    clCreateFromD3D11Texture3DKHR: clCreateFromD3D11Texture3DKHR_t
    clCreateFromDX9MediaSurfaceKHR: clCreateFromDX9MediaSurfaceKHR_t
    clCreateFromEGLImageKHR: clCreateFromEGLImageKHR_t
    clCreateFromGLBuffer: clCreateFromGLBuffer_t
    clCreateFromGLRenderbuffer: clCreateFromGLRenderbuffer_t
    clCreateFromGLTexture: clCreateFromGLTexture_t
    clCreateFromGLTexture2D: clCreateFromGLTexture2D_t
    clCreateFromGLTexture3D: clCreateFromGLTexture3D_t
    clCreateSubDevicesEXT: clCreateSubDevicesEXT_t
    clEnqueueAcquireD3D10ObjectsKHR: clEnqueueAcquireD3D10ObjectsKHR_t
    clEnqueueAcquireD3D11ObjectsKHR: clEnqueueAcquireD3D11ObjectsKHR_t
    clEnqueueAcquireDX9MediaSurfacesKHR: clEnqueueAcquireDX9MediaSurfacesKHR_t
    clEnqueueAcquireEGLObjectsKHR: clEnqueueAcquireEGLObjectsKHR_t
    clEnqueueAcquireGLObjects: clEnqueueAcquireGLObjects_t
    clEnqueueReleaseD3D10ObjectsKHR: clEnqueueReleaseD3D10ObjectsKHR_t
    clEnqueueReleaseD3D11ObjectsKHR: clEnqueueReleaseD3D11ObjectsKHR_t
    clEnqueueReleaseDX9MediaSurfacesKHR: clEnqueueReleaseDX9MediaSurfacesKHR_t
    clEnqueueReleaseEGLObjectsKHR: clEnqueueReleaseEGLObjectsKHR_t
    clEnqueueReleaseGLObjects: clEnqueueReleaseGLObjects_t
    clGetDeviceIDsFromD3D10KHR: clGetDeviceIDsFromD3D10KHR_t
    clGetDeviceIDsFromD3D11KHR: clGetDeviceIDsFromD3D11KHR_t
    clGetDeviceIDsFromDX9MediaAdapterKHR: clGetDeviceIDsFromDX9MediaAdapterKHR_t
    clGetGLContextInfoKHR: clGetGLContextInfoKHR_t
    clGetGLObjectInfo: clGetGLObjectInfo_t
    clGetGLTextureInfo: clGetGLTextureInfo_t
    clReleaseDeviceEXT: clReleaseDeviceEXT_t
    clRetainDeviceEXT: clRetainDeviceEXT_t
}
