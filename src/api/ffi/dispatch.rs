//! How loaders find the entry points: in the dispatch table of `cl_khr_icd`, or by name.
//!
//! The functions are private. An exported `cl*` symbol could bind to the loader's function of that
//! name, which would call the table again.
//!
//! The table lacks the tags of `cl_khr_icd` 2.0 on purpose. With them, a loader calls through a
//! table of its own, whose address it stores in every object. ocl-icd 2.3.3 moves that table when
//! it finds a second driver, and a second loader in the process replaces it and frees it when it is
//! closed. Either way the next call crashes. Every loader can use an untagged table.

use std::sync::atomic::AtomicUsize;

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::api::entry::absent::*;
use crate::api::entry::buffer::*;
use crate::api::entry::buffer_commands::*;
use crate::api::entry::build::*;
use crate::api::entry::command_buffer::*;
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
use crate::api::entry::mutable_dispatch::*;
use crate::api::entry::native_kernel::*;
use crate::api::entry::pipe::*;
use crate::api::entry::platform::*;
use crate::api::entry::program::*;
use crate::api::entry::queue::*;
use crate::api::entry::recording::*;
use crate::api::entry::sampler::*;
use crate::api::entry::semaphore::*;
use crate::api::entry::svm::*;
use crate::api::entry::usm::*;

/// What `clIcdSetPlatformDispatchDataKHR` was given, for the second word of every object.
pub static LOADER_DATA: AtomicUsize = AtomicUsize::new(0);

/// Returns the address of the entry point called `$name`, if it is among those listed.
macro_rules! find {
    ($name:expr, $($entry_point:ident)+) => {{
        let listed = [$((stringify!($entry_point), $entry_point.map(|it| it as *const ()))),+];
        let (_, function) = listed.into_iter().find(|(known, _)| known.as_bytes() == $name)?;
        function.map(<*const ()>::expose_provenance)
    }};
}

/// Fills each field of the table with the entry point of its name.
macro_rules! dispatch_table {
    ($($entry_point:ident)+) => {
        static TABLE: cl_icd_dispatch = cl_icd_dispatch { $($entry_point),+ };

        fn table_function(name: &[u8]) -> Option<usize> {
            find!(name, $($entry_point)+)
        }
    };
}

dispatch_table! {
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
}

/// Returns the address of an entry point that has no slot in the table.
pub fn extension_function(name: &[u8]) -> Option<usize> {
    find! { name,
    clIcdGetPlatformIDsKHR clIcdGetFunctionAddressForPlatformKHR clIcdSetPlatformDispatchDataKHR
    clCreateCommandQueueWithPropertiesKHR clHostMemAllocINTEL clDeviceMemAllocINTEL
    clSharedMemAllocINTEL clMemFreeINTEL clMemBlockingFreeINTEL clGetMemAllocInfoINTEL
    clEnqueueMemFillINTEL clEnqueueMemsetINTEL clEnqueueMemcpyINTEL clEnqueueMigrateMemINTEL
    clEnqueueMemAdviseINTEL
    clCreateProgramWithILKHR clGetKernelSuggestedLocalWorkSizeKHR clSetKernelArgDevicePointerEXT
    clSetKernelArgMemPointerINTEL
    clCreateCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
    clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR
    clCommandBarrierWithWaitListKHR clCommandNDRangeKernelKHR clCommandCopyBufferKHR
    clCommandCopyBufferRectKHR clCommandFillBufferKHR clCommandCopyImageKHR
    clCommandCopyImageToBufferKHR clCommandCopyBufferToImageKHR clCommandFillImageKHR
    clCommandSVMMemcpyKHR clCommandSVMMemFillKHR clRemapCommandBufferKHR
    clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR
    clCreateSemaphoreWithPropertiesKHR clEnqueueWaitSemaphoresKHR clEnqueueSignalSemaphoresKHR
    clGetSemaphoreInfoKHR clRetainSemaphoreKHR clReleaseSemaphoreKHR
    clGetSemaphoreHandleForTypeKHR
    }
}

/// Returns the address of any entry point.
pub fn any_function(name: &[u8]) -> Option<usize> {
    table_function(name).or_else(|| extension_function(name))
}

/// The first word of every object.
#[inline]
pub fn table_address() -> usize {
    (&raw const TABLE).expose_provenance()
}
