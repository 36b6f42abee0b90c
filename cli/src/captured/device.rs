//! Runs a captured launch through the OpenCL loader. The objects last until the command ends.

use std::ffi::{CString, c_void};
use std::ptr::{self, null, null_mut};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use cl3::command_queue::{self as queue, CL_QUEUE_PROFILING_ENABLE};
use cl3::error_codes::error_text;
use cl3::event::{self, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START};
use cl3::memory::{self, CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_READ_WRITE};
use cl3::platform::{self, CL_PLATFORM_NAME};
use cl3::types::*;
use cl3::{context, device, kernel, program, sampler};
use ferrocl::tools::capture::manifest::{Image, ImageKind, Language, MemoryKind, Object, Value};

use super::sources::WrittenUnit;
use super::{Captured, codes};

trait Attempt<T> {
    fn or_cannot(self, action: &str) -> Result<T>;
}

impl<T> Attempt<T> for Result<T, cl_int> {
    fn or_cannot(self, action: &str) -> Result<T> {
        self.map_err(|code| anyhow!("cannot {action}: {}", error_text(code)))
    }
}

pub struct Device {
    pub platform: String,
    id: cl_device_id,
    context: cl_context,
    queue: cl_command_queue,
}

impl Device {
    /// The first device of the first platform whose name contains `wanted`.
    pub fn open(wanted: Option<&str>) -> Result<Self> {
        let name = |id| {
            platform::get_platform_info(id, CL_PLATFORM_NAME).map(String::from).unwrap_or_default()
        };
        let ids = platform::get_platform_ids().or_cannot("find an OpenCL platform")?;
        let wanted = wanted.unwrap_or_default();
        let Some(&chosen) =
            ids.iter().find(|&&id| name(id).to_lowercase().contains(&wanted.to_lowercase()))
        else {
            let names: Vec<_> = ids.into_iter().map(name).collect();
            bail!("no platform's name contains {wanted:?}; the platforms are {names:?}");
        };
        let devices = device::get_device_ids(chosen, device::CL_DEVICE_TYPE_ALL)
            .or_cannot("find a device")?;
        let id = *devices.first().with_context(|| format!("{} has no device", name(chosen)))?;
        let context =
            context::create_context(&[id], null(), None, null_mut()).or_cannot("make a context")?;
        // SAFETY: the device is the context's.
        let queue = unsafe { queue::create_command_queue(context, id, CL_QUEUE_PROFILING_ENABLE) };
        Ok(Self { platform: name(chosen), id, context, queue: queue.or_cannot("make a queue")? })
    }

    fn build(&self, captured: &Captured) -> Result<cl_program> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let units = captured
            .write_sources(folder.path(), folder.path())
            .context("cannot write the headers")?;
        let link_options = &captured.manifest.program.link_options;
        let mut programs = Vec::new();
        for written in &units {
            let made =
                self.create_program(written, &std::fs::read(folder.path().join(&written.file))?)?;
            let (devices, options) = (&[self.id], &CString::new(&*written.options)?);
            let built = match (link_options, written.unit.language) {
                (None, _) => program::build_program(made, devices, options, None, null_mut()),
                (Some(_), Language::Binary) => Ok(()),
                (Some(_), _) => {
                    program::compile_program(made, devices, options, &[], &[], None, null_mut())
                }
            };
            if let Err(code) = built {
                let log =
                    program::get_program_build_info(made, self.id, program::CL_PROGRAM_BUILD_LOG);
                bail!(
                    "cannot build the program: {}\n{}",
                    error_text(code),
                    log.map(String::from).unwrap_or_default()
                );
            }
            programs.push(made);
        }
        let Some(options) = link_options else { return Ok(programs[0]) };
        let options = CString::new(&**options)?;
        // SAFETY: the device and the programs are the context's.
        unsafe {
            program::link_program(self.context, &[self.id], &options, &programs, None, null_mut())
        }
        .or_cannot("link the program")
    }

    fn create_program(&self, written: &WrittenUnit, bytes: &[u8]) -> Result<cl_program> {
        let made =
            match written.unit.language {
                Language::OpenclC => {
                    // An empty string would be read up to a NUL that it lacks.
                    let text = String::from_utf8_lossy(bytes) + "\n";
                    program::create_program_with_source(self.context, &[&text])
                        .or_cannot("load the source")
                }
                Language::Spirv => program::create_program_with_il(self.context, bytes)
                    .or_cannot("load the SPIR-V"),
                // SAFETY: the device is the context's.
                Language::Binary => unsafe {
                    program::create_program_with_binary(self.context, &[self.id], &[bytes])
                }
                .or_cannot("load the program, which the application gave as a binary for ferrocl"),
            }?;
        for constant in &written.unit.constants {
            let (size, value) = (constant.bytes.len(), constant.bytes.as_ptr().cast());
            // SAFETY: the value has that size.
            unsafe { program::set_program_specialization_constant(made, constant.id, size, value) }
                .or_cannot("set a specialization constant")?;
        }
        Ok(made)
    }

    /// `parent` is null, or the buffer or image that has the pixels.
    fn create_image(&self, image: &Image, parent: cl_mem) -> Result<cl_mem> {
        let format = cl_image_format {
            image_channel_order: image.channel_order,
            image_channel_data_type: image.channel_type,
        };
        let [image_width, image_height, image_depth, image_array_size] = codes::image_sizes(image);
        let has_pitch = !parent.is_null() && image.kind == ImageKind::Plane;
        let description = cl_image_desc {
            image_type: codes::image_type(image.kind).0,
            image_width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: if has_pitch { image.row_pitch } else { 0 },
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: parent,
        };
        // SAFETY: the format and the description outlive the call.
        unsafe {
            memory::create_image(self.context, CL_MEM_READ_WRITE, &format, &description, null_mut())
        }
        .or_cannot("make an image")
    }
}

#[derive(Clone, Copy)]
enum Storage {
    Buffer(cl_mem),
    Image(cl_mem, Image),
    Shared(*mut c_void),
}

pub struct Launch<'a> {
    device: &'a Device,
    captured: &'a Captured,
    kernel: cl_kernel,
    memory: Vec<Storage>,
}

impl<'a> Launch<'a> {
    pub fn prepare(device: &'a Device, captured: &'a Captured) -> Result<Self> {
        let manifest = &captured.manifest;
        let kernel =
            kernel::create_kernel(device.build(captured)?, &CString::new(&*manifest.kernel)?)
                .or_cannot(&format!("find the kernel `{}`", manifest.kernel.escape_debug()))?;
        let mut launch = Self { device, captured, kernel, memory: Vec::new() };
        launch.memory =
            (0..captured.memory.len()).map(|it| launch.allocate(it)).collect::<Result<_>>()?;
        let objects: Vec<_> =
            manifest.objects.iter().map(|it| launch.view(it)).collect::<Result<_>>()?;
        for (index, argument) in (0..).zip(&manifest.arguments) {
            let action = format!("set argument {index} (`{}`)", argument.name.escape_debug());
            launch.set(index, &argument.value, &objects).or_cannot(&action)?;
        }
        Ok(launch)
    }

    fn allocate(&self, index: usize) -> Result<Storage> {
        let (manifest, context) = (&self.captured.manifest, self.device.context);
        let size = self.captured.memory[index].before.len();
        Ok(match (manifest.memory[index].kind, self.captured.first_image(index)) {
            (MemoryKind::Image, Some(image)) => {
                Storage::Image(self.device.create_image(&image, null_mut())?, image)
            }
            (MemoryKind::Shared, _) => {
                // SAFETY: the context is valid.
                let address = unsafe { memory::svm_alloc(context, CL_MEM_READ_WRITE, size, 0) };
                Storage::Shared(address.or_cannot("allocate shared virtual memory")?)
            }
            _ => {
                // SAFETY: the context is valid, and no host memory is given.
                let buffer =
                    unsafe { memory::create_buffer(context, CL_MEM_READ_WRITE, size, null_mut()) };
                Storage::Buffer(buffer.or_cannot("make a buffer")?)
            }
        })
    }

    fn view(&self, object: &Object) -> Result<Storage> {
        let parent = match self.memory[object.memory] {
            Storage::Shared(start) => {
                return Ok(Storage::Shared(start.wrapping_byte_add(object.offset)));
            }
            whole @ Storage::Image(_, image) if object.image == Some(image) => return Ok(whole),
            Storage::Image(whole, _) => whole,
            Storage::Buffer(whole) if self.captured.is_whole(object) => whole,
            Storage::Buffer(whole) => {
                let region = cl_buffer_region { origin: object.offset, size: object.size };
                let region = ptr::from_ref(&region).cast();
                // SAFETY: the region outlives the call.
                unsafe { memory::create_sub_buffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, region) }
                    .or_cannot("make a sub-buffer")?
            }
        };
        Ok(match object.image {
            Some(image) => Storage::Image(self.device.create_image(&image, parent)?, image),
            None => Storage::Buffer(parent),
        })
    }

    fn set(&self, index: u32, value: &Value, objects: &[Storage]) -> Result<(), cl_int> {
        // SAFETY: each call below gives null, or the address of that many bytes.
        let set = |size, value| unsafe { kernel::set_kernel_arg(self.kernel, index, size, value) };
        let set_handle =
            |handle: *mut c_void| set(size_of_val(&handle), ptr::from_ref(&handle).cast());
        match value {
            Value::Value { bytes } => set(bytes.len(), bytes.as_ptr().cast()),
            Value::Null => set_handle(null_mut()),
            Value::Local { size } => set(*size, null()),
            Value::Sampler { normalized, addressing, filter } => {
                let (addressing, filter) =
                    (codes::addressing(*addressing).0, codes::filter(*filter).0);
                set_handle(sampler::create_sampler(
                    self.device.context,
                    (*normalized).into(),
                    addressing,
                    filter,
                )?)
            }
            Value::Object { object } => match objects[*object] {
                Storage::Buffer(handle) | Storage::Image(handle, _) => set_handle(handle),
                // SAFETY: the address was checked to lie in its allocation.
                Storage::Shared(address) => unsafe {
                    kernel::set_kernel_arg_svm_pointer(self.kernel, index, address)
                },
            },
        }
    }

    /// Runs the kernel on the recorded memory, and gives its time.
    pub fn run(&self) -> Result<Duration> {
        (0..self.memory.len()).try_for_each(|index| self.restore(index))?;
        let (queue, range) = (self.device.queue, &self.captured.manifest.range);
        let (dimensions, local) =
            (range.global.len() as u32, range.local.as_ref().map_or(null(), Vec::as_ptr));
        let (offset, global) = (range.offset.as_ptr(), range.global.as_ptr());
        // SAFETY: the three lists were checked to have that many sizes.
        let launched = unsafe {
            queue::enqueue_nd_range_kernel(
                queue,
                self.kernel,
                dimensions,
                offset,
                global,
                local,
                0,
                null(),
            )
        };
        let launched = launched.or_cannot("launch the kernel")?;
        event::wait_for_events(&[launched]).or_cannot("run the kernel")?;
        let time = |point| {
            event::get_event_profiling_info(launched, point)
                .map(u64::from)
                .or_cannot("time the kernel")
        };
        Ok(Duration::from_nanos(
            time(CL_PROFILING_COMMAND_END)?.saturating_sub(time(CL_PROFILING_COMMAND_START)?),
        ))
    }

    fn restore(&self, index: usize) -> Result<()> {
        let (queue, bytes) = (self.device.queue, &self.captured.memory[index].before);
        let (size, from) = (bytes.len(), bytes.as_ptr().cast());
        // SAFETY: the calls block, and the manifest's images were checked to fit their memory.
        let written = unsafe {
            match self.memory[index] {
                Storage::Buffer(to) => {
                    queue::enqueue_write_buffer(queue, to, CL_TRUE, 0, size, from, 0, null())
                }
                Storage::Shared(to) => {
                    queue::enqueue_svm_mem_cpy(queue, CL_TRUE, to, from, size, 0, null())
                }
                Storage::Image(to, Image { extent, row_pitch, slice_pitch, .. }) => {
                    queue::enqueue_write_image(
                        queue,
                        to,
                        CL_TRUE,
                        [0; 3].as_ptr(),
                        extent.as_ptr(),
                        row_pitch,
                        slice_pitch,
                        from.cast_mut(),
                        0,
                        null(),
                    )
                }
            }
        };
        written.map(drop).or_cannot("write the recorded memory")
    }

    pub fn read(&self, index: usize) -> Result<Vec<u8>> {
        // The padding of an image's rows stays as it was.
        let (queue, mut bytes) = (self.device.queue, self.captured.memory[index].before.clone());
        let (size, to) = (bytes.len(), bytes.as_mut_ptr().cast());
        // SAFETY: as in `restore`.
        let read = unsafe {
            match self.memory[index] {
                Storage::Buffer(from) => {
                    queue::enqueue_read_buffer(queue, from, CL_TRUE, 0, size, to, 0, null())
                }
                Storage::Shared(from) => {
                    queue::enqueue_svm_mem_cpy(queue, CL_TRUE, to, from, size, 0, null())
                }
                Storage::Image(from, Image { extent, row_pitch, slice_pitch, .. }) => {
                    queue::enqueue_read_image(
                        queue,
                        from,
                        CL_TRUE,
                        [0; 3].as_ptr(),
                        extent.as_ptr(),
                        row_pitch,
                        slice_pitch,
                        to,
                        0,
                        null(),
                    )
                }
            }
        };
        read.map(|_| bytes).or_cannot("read the output")
    }
}
