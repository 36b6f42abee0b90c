//! `cl_khr_command_buffer`: recording commands. Each is checked as its `clEnqueue...` form is.

use super::command_buffer::limits_groups;
use super::image::FillColor;
use super::mutable_dispatch::UPDATABLE_FIELDS;
use super::prelude::*;
use super::{buffer_commands, image_commands, launch, svm};
use crate::api::ffi::trace;
use crate::runtime::command_buffer::{CommandBuffer, LaunchSettings, MutableCommand, Position};
use crate::runtime::{Kernel, Work, transfer};

/// A checked command buffer, queue and wait list, ready for a command.
struct Recorder<'a> {
    buffer: Borrowed<CommandBuffer>,
    position: Position<'a>,
    sync_point: Out<cl_sync_point_khr>,
}

impl<'a> Recorder<'a> {
    fn new(
        command_buffer: Handle<CommandBuffer>,
        command_queue: Handle<Queue>,
        wait_list: &'a InSlice<cl_sync_point_khr>,
        sync_point: Out<cl_sync_point_khr>,
    ) -> Result<Self> {
        let buffer = command_buffer.get()?;
        let queue = queue_index(&buffer, command_queue)?;
        let wait_list =
            wait_list.optional("sync_point_wait_list", CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?;
        buffer.check_recording(wait_list)?;
        let position = Position { queue, wait_list, call: trace::current_call() };
        Ok(Self { buffer, position, sync_point })
    }

    fn context(&self) -> &Ref<Context> {
        self.buffer.context()
    }

    fn record(&self, work: Work) -> Result<()> {
        self.sync_point.write(self.buffer.record(self.position, work)?);
        Ok(())
    }
}

/// Returns the place of a queue in the buffer's list. Null stands for the only one.
fn queue_index(buffer: &CommandBuffer, handle: Handle<Queue>) -> Result<usize> {
    if handle.is_null() {
        let count = buffer.queues.len();
        ensure!(
            count == 1,
            CL_INVALID_COMMAND_QUEUE,
            "command_queue is NULL, and the command buffer has {count}"
        );
        return Ok(0);
    }
    let queue = handle.get()?;
    check_context(buffer.context(), &queue.context, "command_queue")?;
    let index = buffer.queues.iter().position(|own| *own == *queue);
    index.ok_or_else(|| error!(CL_INVALID_COMMAND_QUEUE, "{handle:?} is not the command buffer's"))
}

/// Refuses what only a launch can have.
fn refuse_extras(properties: Properties<u64>, handle: Out<Handle<MutableCommand>>) -> Result<()> {
    properties.parse([], CL_INVALID_VALUE)?;
    ensure!(handle.is_null(), CL_INVALID_VALUE, "only a launch has a mutable_handle");
    Ok(())
}

#[entry_point(clCommandBarrierWithWaitListKHR)]
fn command_barrier(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    sync_point.write(recorder.buffer.record_barrier(recorder.position)?);
    Ok(())
}

#[entry_point(clCommandNDRangeKernelKHR)]
fn command_nd_range_kernel(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    kernel: Handle<Kernel>,
    work_dim: cl_uint,
    #[length(work_dim)] global_work_offset: InSlice<usize>,
    #[length(work_dim)] global_work_size: InSlice<usize>,
    #[length(work_dim)] local_work_size: InSlice<usize>,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    let (buffer, kernel) = (&recorder.buffer, kernel.get()?.clone());
    check_context(recorder.context(), &kernel.program.context, "the kernel")?;
    let names = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
    let (properties, [updatable, asserts]) = properties.parse(names, CL_INVALID_VALUE)?;
    let updatable = updatable.unwrap_or(UPDATABLE_FIELDS);
    let unknown = updatable & !UPDATABLE_FIELDS;
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not an updatable field");
    ensure!(
        !(limits_groups(asserts)? || buffer.settings.limits_groups) || !local_work_size.is_null(),
        CL_INVALID_VALUE,
        "the number of groups is asserted not to grow, so local_work_size is needed"
    );
    let range = launch::range(work_dim, global_work_offset, global_work_size, local_work_size)?;
    let can_defer =
        buffer.settings.is_mutable && updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
    let settings = LaunchSettings { kernel, properties, updatable };
    let command = buffer.record_launch(recorder.position, &settings, range, can_defer)?;
    sync_point.write(command.sync_point);
    mutable_handle.write(Handle::of(&command));
    Ok(())
}

#[entry_point(clCommandCopyBufferKHR)]
fn command_copy_buffer(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    recorder.record(buffer_commands::copy(
        recorder.context(),
        [src_buffer, dst_buffer],
        [src_offset, dst_offset],
        size,
    )?)
}

#[entry_point(clCommandCopyBufferRectKHR)]
fn command_copy_buffer_rect(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: In<[usize; 3]>,
    dst_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    recorder.record(buffer_commands::copy_rectangle(
        recorder.context(),
        [src_buffer, dst_buffer],
        [src_origin, dst_origin],
        region,
        [[src_row_pitch, src_slice_pitch], [dst_row_pitch, dst_slice_pitch]],
    )?)
}

#[entry_point(clCommandFillBufferKHR)]
fn command_fill_buffer(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    buffer: Handle<Memory>,
    #[length(pattern_size)] pattern: InSlice<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    recorder.record(buffer_commands::fill(recorder.context(), buffer, pattern, offset, size)?)
}

#[entry_point(clCommandCopyImageKHR)]
fn command_copy_image(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    src_image: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_origin: In<[usize; 3]>,
    dst_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    recorder.record(image_commands::copy(
        recorder.context(),
        [src_image, dst_image],
        [src_origin, dst_origin],
        region,
    )?)
}

#[entry_point(clCommandCopyImageToBufferKHR)]
fn command_copy_image_to_buffer(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    src_image: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    dst_offset: usize,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    let (from, to) = image_commands::image_and_buffer(
        recorder.context(),
        src_image,
        src_origin,
        region,
        dst_buffer,
        dst_offset,
    )?;
    recorder.record(transfer::copy(from, to))
}

#[entry_point(clCommandCopyBufferToImageKHR)]
fn command_copy_buffer_to_image(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    src_buffer: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_offset: usize,
    dst_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    let (to, from) = image_commands::image_and_buffer(
        recorder.context(),
        dst_image,
        dst_origin,
        region,
        src_buffer,
        src_offset,
    )?;
    recorder.record(transfer::copy(from, to))
}

#[entry_point(clCommandFillImageKHR)]
fn command_fill_image(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    image: Handle<Memory>,
    fill_color: In<FillColor>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    recorder.record(image_commands::fill(recorder.context(), image, fill_color, origin, region)?)
}

#[entry_point(clCommandSVMMemcpyKHR)]
fn command_svm_memcpy(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    dst_ptr: Address,
    src_ptr: Address,
    size: usize,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    // SAFETY: the application keeps `size` bytes at each pointer whenever the buffer runs.
    recorder.record(unsafe { svm::copy(recorder.context(), dst_ptr, src_ptr, size) }?)
}

#[entry_point(clCommandSVMMemFillKHR)]
fn command_svm_mem_fill(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<u64>,
    svm_ptr: Address,
    #[length(pattern_size)] pattern: InSlice<u8>,
    pattern_size: usize,
    size: usize,
    num_sync_points_in_wait_list: cl_uint,
    #[length(num_sync_points_in_wait_list)] sync_point_wait_list: InSlice<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let recorder = Recorder::new(command_buffer, command_queue, &sync_point_wait_list, sync_point)?;
    refuse_extras(properties, mutable_handle)?;
    let pattern = buffer_commands::pattern(&pattern, svm_ptr.0, size)?;
    // SAFETY: the application keeps `size` bytes at the pointer whenever the buffer runs.
    recorder.record(unsafe { svm::fill(recorder.context(), svm_ptr, size, pattern) }?)
}
