//! A context and a queue, with short forms of the calls that most tests make.

use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::kernel::{Kernel, create_program_kernels};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

/// Every method panics on an OpenCL error.
pub struct Session {
    /// The driver's device.
    pub device: Device,
    /// A context with that device.
    pub context: Context,
    /// A queue in that context.
    pub queue: CommandQueue,
}

impl Session {
    /// Makes the context and the queue.
    pub fn new() -> Self {
        let device = crate::device();
        let context = Context::from_device(&device).expect("a context");
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0).expect("a queue");
        Self { device, context, queue }
    }

    /// A built program, or the error and the build log.
    pub fn try_build(&self, source: &str, options: &str) -> Result<Program, String> {
        Program::create_and_build_from_source(&self.context, source, options)
    }

    /// Builds OpenCL C.
    #[track_caller]
    pub fn build(&self, source: &str, options: &str) -> Program {
        self.try_build(source, options).unwrap_or_else(|log| panic!("{log}"))
    }

    /// Builds a program that has one kernel.
    #[track_caller]
    pub fn kernel(&self, source: &str, options: &str) -> Kernel {
        let mut kernels = create_program_kernels(&self.build(source, options)).expect("kernels");
        assert_eq!(kernels.len(), 1, "the program has one kernel");
        kernels.remove(0)
    }

    /// A buffer with a copy of `data`.
    #[track_caller]
    pub fn buffer<T: Copy>(&self, data: &[T]) -> Buffer<T> {
        let host = data.as_ptr().cast_mut().cast();
        // SAFETY: the call only reads `data`, for its length.
        unsafe { Buffer::create(&self.context, CL_MEM_COPY_HOST_PTR, data.len(), host) }
            .expect("a buffer")
    }

    /// All that `buffer` holds.
    #[track_caller]
    pub fn read<T: Copy + Default>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let mut data = vec![T::default(); buffer.size().expect("a size") / size_of::<T>()];
        // SAFETY: the read blocks, and `data` is no larger than the buffer.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut data, &[]) }
            .expect("a read");
        data
    }

    /// Runs a kernel to its end.
    #[track_caller]
    pub fn launch(
        &self,
        kernel: &Kernel,
        arguments: &[&dyn Argument],
        global: &[usize],
        local: Option<&[usize]>,
    ) {
        self.try_launch(kernel, arguments, global, local, None).expect("a launch");
    }

    /// Launches a kernel, and returns an error rather than panicking.
    pub fn try_launch(
        &self,
        kernel: &Kernel,
        arguments: &[&dyn Argument],
        global: &[usize],
        local: Option<&[usize]>,
        offset: Option<&[usize]>,
    ) -> opencl3::Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            argument.set(kernel, index)?;
        }
        let pointer = |sizes: Option<&[usize]>| {
            sizes.map_or(ptr::null(), |sizes| {
                assert_eq!(sizes.len(), global.len(), "one number for each dimension");
                sizes.as_ptr()
            })
        };
        let (dimensions, offset, local) = (global.len() as u32, pointer(offset), pointer(local));
        // SAFETY: each array has `dimensions` entries. The test vouches for its kernel.
        let event = unsafe {
            let (kernel, global) = (kernel.get(), global.as_ptr());
            self.queue.enqueue_nd_range_kernel(kernel, dimensions, offset, global, local, &[])
        }?;
        event.wait()
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

/// Something to pass to a kernel: a `Buffer`, a [`Value`] or [`Local`] memory.
pub trait Argument {
    /// Sets it as the kernel's argument `index`.
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()>;
}

/// A scalar, a vector, a struct or a raw handle, passed as its bytes.
pub struct Value<T>(pub T);

/// This many bytes of local memory.
pub struct Local(pub usize);

impl<T> Argument for Buffer<T> {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        Value(self.get()).set(kernel, index)
    }
}

impl<T: Copy> Argument for Value<T> {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        // SAFETY: the call copies the value's bytes.
        unsafe { kernel.set_arg(index, &self.0) }
    }
}

/// The bytes of a value.
impl Argument for Vec<u8> {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        // SAFETY: the call copies these bytes.
        unsafe {
            opencl3::kernel::set_kernel_arg(kernel.get(), index, self.len(), self.as_ptr().cast())
        }
        .map_err(Into::into)
    }
}

impl Argument for Local {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        // SAFETY: no memory is passed.
        unsafe { kernel.set_arg_local_buffer(index, self.0) }
    }
}
