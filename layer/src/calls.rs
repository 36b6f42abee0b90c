//! Shims that time each core entry point.

use std::mem::offset_of;
use std::time::Instant;

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::{kernels, tables, tally};

/// What a shim does besides timing its call.
type Kind = u8;
const PLAIN: Kind = 0;
/// Counts the time as that of a build.
const BUILD: Kind = 1;
/// Looks for launches that have ended.
const COLLECT: Kind = 2;

/// The type of an entry point.
trait Entry {
    /// Returns a function that times the entry at byte `SLOT` of the overridden table.
    fn shim<const SLOT: usize, const KIND: Kind>() -> Self;
}

/// Implements [`Entry`] for functions with these parameters, and with each shorter list.
macro_rules! entries {
    ($($value:ident $parameter:ident)*) => {
        impl<R, $($parameter),*> Entry for unsafe extern "C" fn($($parameter),*) -> R {
            fn shim<const SLOT: usize, const KIND: Kind>() -> Self {
                unsafe extern "C" fn shim<const SLOT: usize, const KIND: Kind, R, $($parameter),*>(
                    $($value: $parameter),*
                ) -> R {
                    let slot = (&raw const tables().overridden).wrapping_byte_add(SLOT);
                    let start = Instant::now();
                    // SAFETY: `timed` makes a shim only for a filled slot of its own type. The
                    // arguments are the application's.
                    let result = unsafe {
                        (*slot.cast::<unsafe extern "C" fn($($parameter),*) -> R>())($($value),*)
                    };
                    tally::add_call(start.elapsed(), KIND == BUILD);
                    if KIND == COLLECT {
                        kernels::collect();
                    }
                    result
                }
                shim::<SLOT, KIND, R, $($parameter),*>
            }
        }
        entries!(@shorter $($value $parameter)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $first_type:ident $($rest:tt)*) => { entries!($($rest)*); };
}

entries!(a A b B c C d D e E f F g G h H i I j J k K l L m M n N);

/// Returns `table` with a shim in place of each core entry that it has.
pub fn timed(table: &cl_icd_dispatch) -> cl_icd_dispatch {
    let mut timed = *table;
    macro_rules! time {
        ($kind:ident: $($entry:ident)+) => {$(
            timed.$entry =
                table.$entry.map(|_| Entry::shim::<{ offset_of!(cl_icd_dispatch, $entry) }, $kind>());
        )+};
    }
    time!(BUILD: clBuildProgram clCompileProgram clLinkProgram);
    // After these, a program may know that a kernel has ended. A launch is among them so that a
    // program that never waits does not pile up events.
    time! { COLLECT:
        clFinish clWaitForEvents clGetEventInfo clGetEventProfilingInfo clEnqueueNDRangeKernel
        clEnqueueTask clEnqueueReadBuffer clEnqueueReadBufferRect clEnqueueReadImage
        clEnqueueWriteBuffer clEnqueueWriteBufferRect clEnqueueWriteImage clEnqueueMapBuffer
        clEnqueueMapImage clEnqueueSVMMap clEnqueueSVMMemcpy clReleaseCommandQueue clReleaseContext
        clReleaseEvent
    }
    time! { PLAIN:
        clCloneKernel clCreateBuffer clCreateBufferWithProperties clCreateCommandQueue
        clCreateCommandQueueWithProperties clCreateContext clCreateContextFromType clCreateImage
        clCreateImage2D clCreateImage3D clCreateImageWithProperties clCreateKernel
        clCreateKernelsInProgram clCreatePipe clCreateProgramWithBinary
        clCreateProgramWithBuiltInKernels clCreateProgramWithIL clCreateProgramWithSource
        clCreateSampler clCreateSamplerWithProperties clCreateSubBuffer clCreateSubDevices
        clCreateUserEvent clEnqueueBarrier clEnqueueBarrierWithWaitList clEnqueueCopyBuffer
        clEnqueueCopyBufferRect clEnqueueCopyBufferToImage clEnqueueCopyImage
        clEnqueueCopyImageToBuffer clEnqueueFillBuffer clEnqueueFillImage clEnqueueMarker
        clEnqueueMarkerWithWaitList clEnqueueMigrateMemObjects clEnqueueNativeKernel
        clEnqueueSVMFree clEnqueueSVMMemFill clEnqueueSVMMigrateMem clEnqueueSVMUnmap
        clEnqueueUnmapMemObject clEnqueueWaitForEvents clFlush clGetCommandQueueInfo
        clGetContextInfo clGetDeviceAndHostTimer clGetDeviceIDs clGetDeviceInfo clGetHostTimer
        clGetImageInfo clGetKernelArgInfo clGetKernelInfo clGetKernelSubGroupInfo
        clGetKernelWorkGroupInfo clGetMemObjectInfo clGetPipeInfo clGetPlatformIDs clGetPlatformInfo
        clGetProgramBuildInfo clGetProgramInfo clGetSamplerInfo clGetSupportedImageFormats
        clReleaseDevice clReleaseKernel clReleaseMemObject clReleaseProgram clReleaseSampler
        clRetainCommandQueue clRetainContext clRetainDevice clRetainEvent clRetainKernel
        clRetainMemObject clRetainProgram clRetainSampler clSVMAlloc clSVMFree clSetEventCallback
        clSetKernelArg clSetKernelArgSVMPointer clSetKernelExecInfo
        clSetMemObjectDestructorCallback clSetProgramSpecializationConstant clSetUserEventStatus
        clUnloadCompiler clUnloadPlatformCompiler
    }
    timed
}
