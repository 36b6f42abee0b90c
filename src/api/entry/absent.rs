//! Pipes, device-side queues and the extensions that have a slot but are not offered.

use super::prelude::*;

#[entry_point(clCreatePipe)]
fn create_pipe(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _pipe_packet_size: cl_uint,
    _pipe_max_packets: cl_uint,
    _properties: In<cl_pipe_properties>,
) -> Result<Ref<Memory>> {
    context.get()?;
    bail!(CL_INVALID_OPERATION, "the device has no pipes")
}

#[entry_point(clGetPipeInfo)]
fn get_pipe_info(
    pipe: Handle<Memory>,
    _param_name: cl_pipe_info,
    _param_value_size: usize,
    _param_value: Out<u8>,
    _param_value_size_ret: Out<usize>,
) -> Result<()> {
    bail!(CL_INVALID_MEM_OBJECT, "{pipe:?} is not a pipe: the device has none")
}

#[entry_point(clSetDefaultDeviceCommandQueue)]
fn set_default_device_command_queue(
    context: Handle<Context>,
    device: Handle<Device>,
    _command_queue: Handle<Queue>,
) -> Result<()> {
    super::queue::device_in(&*context.get()?, device)?;
    bail!(CL_INVALID_OPERATION, "the device has no device-side queues")
}

/// Entry points that fail. Every parameter of theirs is passed like a pointer, and the caller
/// cleans up, so only those before an `errcode_ret` need declaring.
macro_rules! absent {
    ($parameters:tt -> $result:ty: $($name:ident)+) => {$(
        #[allow(non_snake_case)]
        pub mod $name {
            use super::*;

            #[entry_point($name)]
            fn refuse $parameters -> $result {
                bail!(CL_INVALID_OPERATION, "the device does not offer this extension")
            }
        }
        pub(crate) use self::$name::$name;
    )+};
}

absent! { () -> Result<()>:
    clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
    clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR clEnqueueAcquireD3D10ObjectsKHR
    clEnqueueReleaseD3D10ObjectsKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
    clGetDeviceIDsFromD3D11KHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
    clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
    clEnqueueReleaseDX9MediaSurfacesKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR
}
absent! { (_a: usize, _b: usize) -> Result<Address>:
    clCreateEventFromGLsyncKHR
}
absent! { (_a: usize, _b: usize, _c: usize) -> Result<Address>:
    clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromD3D10BufferKHR
    clCreateFromD3D11BufferKHR clCreateEventFromEGLSyncKHR
}
absent! { (_a: usize, _b: usize, _c: usize, _d: usize) -> Result<Address>:
    clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR clCreateFromD3D11Texture2DKHR
    clCreateFromD3D11Texture3DKHR
}
absent! { (_a: usize, _b: usize, _c: usize, _d: usize, _e: usize) -> Result<Address>:
    clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateFromGLTexture
    clCreateFromDX9MediaSurfaceKHR clCreateFromEGLImageKHR
}
