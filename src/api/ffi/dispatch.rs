//! How loaders find the entry points: by their place in a table, or by name.
//!
//! The functions are private. An exported `cl*` symbol could bind to the loader's function of that
//! name, which would call the table again.

use std::sync::atomic::AtomicUsize;

use crate::api::entry::absent::*;
use crate::api::entry::buffer::*;
use crate::api::entry::buffer_commands::*;
use crate::api::entry::build::*;
use crate::api::entry::context::*;
use crate::api::entry::device::*;
use crate::api::entry::device_info::*;
use crate::api::entry::event::*;
use crate::api::entry::image::*;
use crate::api::entry::image_commands::*;
use crate::api::entry::kernel::*;
use crate::api::entry::kernel_info::*;
use crate::api::entry::launch::*;
use crate::api::entry::memory::*;
use crate::api::entry::native_kernel::*;
use crate::api::entry::platform::*;
use crate::api::entry::program::*;
use crate::api::entry::queue::*;
use crate::api::entry::sampler::*;
use crate::api::entry::svm::*;
use crate::api::entry::usm::*;

/// What a `cl_khr_icd` 2.0 loader wants in the second word of every object.
pub static LOADER_DATA: AtomicUsize = AtomicUsize::new(0);

/// In two slots that no loader calls, this marks a driver for `cl_khr_icd` 2.0.
const ICD2_TAG: Function = Function(std::ptr::without_provenance(0x4F50_454E_434C_3331));

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Function(*const ());

// SAFETY: the address of code.
unsafe impl Sync for Function {}

macro_rules! functions {
    ($($name:ident)+) => { &[$((stringify!($name), Function($name as *const ()))),+] };
}

/// In the order of `cl_icd_dispatch`.
const SLOTS: &[(&str, Function)] = functions! {
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext
    clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo clCreateCommandQueue
    clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo clSetCommandQueueProperty
    clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject clReleaseMemObject
    clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler clRetainSampler
    clReleaseSampler clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary
    clRetainProgram clReleaseProgram clBuildProgram clUnloadCompiler clGetProgramInfo
    clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel
    clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo
    clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer
    clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage
    clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer
    clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask
    clEnqueueNativeKernel clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier
    clGetExtensionFunctionAddress clCreateFromGLBuffer clCreateFromGLTexture2D
    clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo
    clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR
    clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR
    clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
    clSetEventCallback clCreateSubBuffer clSetMemObjectDestructorCallback clCreateUserEvent
    clSetUserEventStatus clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
    clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clCreateEventFromGLsyncKHR
    clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage
    clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler
    clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects
    clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
    clGetExtensionFunctionAddressForPlatform clCreateFromGLTexture clGetDeviceIDsFromD3D11KHR
    clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
    clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
    clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
    clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR
    clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR clCreateCommandQueueWithProperties
    clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy
    clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties
    clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelSubGroupInfoKHR clCloneKernel
    clCreateProgramWithIL clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer
    clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
    clSetProgramSpecializationConstant clCreateBufferWithProperties clCreateImageWithProperties
    clSetContextDestructorCallback clGetKernelSuggestedLocalWorkSize
};

/// Found by name alone.
const EXTENSIONS: &[(&str, Function)] = functions! {
    clIcdGetPlatformIDsKHR clIcdGetFunctionAddressForPlatformKHR clIcdSetPlatformDispatchDataKHR
    clCreateCommandQueueWithPropertiesKHR clHostMemAllocINTEL clDeviceMemAllocINTEL
    clSharedMemAllocINTEL clMemFreeINTEL clMemBlockingFreeINTEL clGetMemAllocInfoINTEL
    clEnqueueMemFillINTEL clEnqueueMemsetINTEL clEnqueueMemcpyINTEL clEnqueueMigrateMemINTEL
    clEnqueueMemAdviseINTEL
    clCreateProgramWithILKHR clGetKernelSuggestedLocalWorkSizeKHR clSetKernelArgDevicePointerEXT
    clSetKernelArgMemPointerINTEL
};

static TABLE: [Function; SLOTS.len()] = {
    let mut table = [ICD2_TAG; SLOTS.len()];
    let mut index = 0;
    while index < SLOTS.len() {
        if !matches!(SLOTS[index].0.as_bytes(), b"clGetPlatformIDs" | b"clUnloadCompiler") {
            table[index] = SLOTS[index].1;
        }
        index += 1;
    }
    table
};

#[inline]
pub fn table_address() -> usize {
    TABLE.as_ptr().expose_provenance()
}

fn find(functions: &[(&str, Function)], name: &[u8]) -> Option<usize> {
    let (_, function) = functions.iter().find(|(known, _)| known.as_bytes() == name)?;
    Some(function.0.expose_provenance())
}

pub fn extension_function(name: &[u8]) -> Option<usize> {
    find(EXTENSIONS, name)
}

pub fn any_function(name: &[u8]) -> Option<usize> {
    find(SLOTS, name).or_else(|| extension_function(name))
}
