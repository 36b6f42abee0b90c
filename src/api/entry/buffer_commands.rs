//! Commands on buffers.

use super::buffer::buffer;
use super::enqueue::Submission;
use super::memory::memory_in;
use super::memory_flags::{check_host_read, check_host_write, check_map};
use super::prelude::*;
use crate::runtime::transfer::{self, Block, Shape};
use crate::runtime::{Command, Work};

/// Returns a buffer of this context.
pub fn buffer_in(context: &Ref<Context>, handle: Handle<Memory>) -> Result<Borrowed<Memory>> {
    buffer(handle)?;
    memory_in(context, handle)
}

/// Reads an origin or a region.
pub fn triple(values: In<[usize; 3]>, name: &str) -> Result<[usize; 3]> {
    values.read().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is NULL"))
}

pub fn region(values: In<[usize; 3]>) -> Result<[usize; 3]> {
    let region = triple(values, "region")?;
    ensure!(!region.contains(&0), CL_INVALID_VALUE, "region {region:?} is empty");
    Ok(region)
}

/// Returns pitches with their defaults filled in. `side` begins the parameters' names.
pub fn pitches(
    side: &str,
    [bytes, rows, _]: [usize; 3],
    [row, slice]: [usize; 2],
) -> Result<[usize; 2]> {
    let row = if row == 0 { bytes } else { row };
    ensure!(row >= bytes, CL_INVALID_VALUE, "{side}row_pitch is {row}, a row has {bytes} bytes");
    match row.checked_mul(rows) {
        Some(least) if slice == 0 || slice >= least => Ok([row, slice.max(least)]),
        _ => {
            bail!(CL_INVALID_VALUE, "{side}slice_pitch is {slice}, for {rows} rows of pitch {row}")
        }
    }
}

fn rectangle(
    side: &str,
    origin: In<[usize; 3]>,
    extent: [usize; 3],
    given: [usize; 2],
) -> Result<Shape> {
    let origin = origin.read().ok_or_else(|| error!(CL_INVALID_VALUE, "{side}origin is NULL"))?;
    let strides @ [row, slice] = pitches(side, extent, given)?;
    ensure!(
        slice.is_multiple_of(row),
        CL_INVALID_VALUE,
        "{side}slice_pitch, {slice}, is not a multiple of the row pitch, {row}"
    );
    Ok(Shape { origin, extent, strides })
}

pub fn disjoint_copy(from: Block, to: Block) -> Result<Work> {
    ensure!(!from.overlaps(&to), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    Ok(transfer::copy(from, to))
}

/// Checks the pattern of a fill of `size` bytes from `start`.
pub fn pattern(pattern: &InSlice<u8>, start: usize, size: usize) -> Result<&[u8]> {
    let pattern_size = pattern.count();
    ensure!(
        pattern_size.is_power_of_two() && pattern_size <= 128,
        CL_INVALID_VALUE,
        "pattern_size is {pattern_size}, and must be a power of two up to 128"
    );
    ensure!(
        (start | size).is_multiple_of(pattern_size),
        CL_INVALID_VALUE,
        "the start, {start}, and the size, {size}, must be multiples of pattern_size, {pattern_size}"
    );
    pattern.get().ok_or_else(|| error!(CL_INVALID_VALUE, "pattern is NULL"))
}

#[entry_point(clEnqueueReadBuffer)]
fn enqueue_read_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking_read: cl_bool,
    offset: usize,
    size: usize,
    ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let buffer = buffer_in(submission.context(), buffer)?;
    let from = Block::inside(&buffer, Shape::linear(offset, size))?;
    // SAFETY: `ptr` has room for `size` bytes until the read has ended.
    let to = unsafe { ptr.block("ptr", Shape::linear(0, size)) }?;
    check_host_read(&buffer)?;
    let command = Command::new(CL_COMMAND_READ_BUFFER, transfer::copy(from, to));
    submission.submit_and_wait_if(blocking_read != CL_FALSE, command)
}

#[entry_point(clEnqueueWriteBuffer)]
fn enqueue_write_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking_write: cl_bool,
    offset: usize,
    size: usize,
    ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let buffer = buffer_in(submission.context(), buffer)?;
    // SAFETY: `ptr` has `size` bytes until the write has ended.
    let from = unsafe { ptr.block("ptr", Shape::linear(0, size)) }?;
    let to = Block::inside(&buffer, Shape::linear(offset, size))?;
    check_host_write(&buffer)?;
    let command = Command::new(CL_COMMAND_WRITE_BUFFER, transfer::copy(from, to));
    submission.submit_and_wait_if(blocking_write != CL_FALSE, command)
}

#[entry_point(clEnqueueCopyBuffer)]
fn enqueue_copy_buffer(
    command_queue: Handle<Queue>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let work =
        copy(submission.context(), [src_buffer, dst_buffer], [src_offset, dst_offset], size)?;
    submission.submit(Command::new(CL_COMMAND_COPY_BUFFER, work))
}

/// Checks a copy. Each pair has the source first.
pub fn copy(
    context: &Ref<Context>,
    buffers: [Handle<Memory>; 2],
    offsets: [usize; 2],
    size: usize,
) -> Result<Work> {
    let (source, destination) = (buffer_in(context, buffers[0])?, buffer_in(context, buffers[1])?);
    let from = Block::inside(&source, Shape::linear(offsets[0], size))?;
    disjoint_copy(from, Block::inside(&destination, Shape::linear(offsets[1], size))?)
}

#[entry_point(clEnqueueReadBufferRect)]
fn enqueue_read_buffer_rect(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking_read: cl_bool,
    buffer_origin: In<[usize; 3]>,
    host_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let (buffer, extent) = (buffer_in(submission.context(), buffer)?, self::region(region)?);
    let from = rectangle("buffer_", buffer_origin, extent, [buffer_row_pitch, buffer_slice_pitch])?;
    let to = rectangle("host_", host_origin, extent, [host_row_pitch, host_slice_pitch])?;
    // SAFETY: `ptr` has room for the host's rectangle until the read has ended.
    let (from, to) = (Block::inside(&buffer, from)?, unsafe { ptr.block("ptr", to) }?);
    check_host_read(&buffer)?;
    let command = Command::new(CL_COMMAND_READ_BUFFER_RECT, transfer::copy(from, to));
    submission.submit_and_wait_if(blocking_read != CL_FALSE, command)
}

#[entry_point(clEnqueueWriteBufferRect)]
fn enqueue_write_buffer_rect(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking_write: cl_bool,
    buffer_origin: In<[usize; 3]>,
    host_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let (buffer, extent) = (buffer_in(submission.context(), buffer)?, self::region(region)?);
    let from = rectangle("host_", host_origin, extent, [host_row_pitch, host_slice_pitch])?;
    let to = rectangle("buffer_", buffer_origin, extent, [buffer_row_pitch, buffer_slice_pitch])?;
    // SAFETY: `ptr` has the host's rectangle until the write has ended.
    let (from, to) = (unsafe { ptr.block("ptr", from) }?, Block::inside(&buffer, to)?);
    check_host_write(&buffer)?;
    let command = Command::new(CL_COMMAND_WRITE_BUFFER_RECT, transfer::copy(from, to));
    submission.submit_and_wait_if(blocking_write != CL_FALSE, command)
}

#[entry_point(clEnqueueCopyBufferRect)]
fn enqueue_copy_buffer_rect(
    command_queue: Handle<Queue>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: In<[usize; 3]>,
    dst_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let (buffers, origins) = ([src_buffer, dst_buffer], [src_origin, dst_origin]);
    let pitches = [[src_row_pitch, src_slice_pitch], [dst_row_pitch, dst_slice_pitch]];
    let work = copy_rectangle(submission.context(), buffers, origins, region, pitches)?;
    submission.submit(Command::new(CL_COMMAND_COPY_BUFFER_RECT, work))
}

/// Checks a copy of a rectangle. Each pair has the source first.
pub fn copy_rectangle(
    context: &Ref<Context>,
    buffers: [Handle<Memory>; 2],
    origins: [In<[usize; 3]>; 2],
    region: In<[usize; 3]>,
    pitches: [[usize; 2]; 2],
) -> Result<Work> {
    let (source, destination) = (buffer_in(context, buffers[0])?, buffer_in(context, buffers[1])?);
    let extent = self::region(region)?;
    let from = rectangle("src_", origins[0], extent, pitches[0])?;
    let to = rectangle("dst_", origins[1], extent, pitches[1])?;
    ensure!(
        *source != *destination || from.strides == to.strides,
        CL_INVALID_VALUE,
        "within one buffer the pitches must agree, but they are {:?} and {:?}",
        from.strides,
        to.strides
    );
    disjoint_copy(Block::inside(&source, from)?, Block::inside(&destination, to)?)
}

#[entry_point(clEnqueueFillBuffer)]
fn enqueue_fill_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    #[length(pattern_size)] pattern: InSlice<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let work = fill(submission.context(), buffer, pattern, offset, size)?;
    submission.submit(Command::new(CL_COMMAND_FILL_BUFFER, work))
}

/// Checks a fill.
pub fn fill(
    context: &Ref<Context>,
    buffer: Handle<Memory>,
    pattern: InSlice<u8>,
    offset: usize,
    size: usize,
) -> Result<Work> {
    let to = Block::inside(&*buffer_in(context, buffer)?, Shape::linear(offset, size))?;
    Ok(transfer::fill(to, self::pattern(&pattern, offset, size)?))
}

#[entry_point(clEnqueueMapBuffer)]
fn enqueue_map_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking_map: cl_bool,
    map_flags: cl_map_flags,
    offset: usize,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<Address> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let buffer = buffer_in(submission.context(), buffer)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    let block = Block::inside(&buffer, Shape::linear(offset, size))?;
    check_map(&buffer, map_flags)?;
    submission.map(blocking_map, CL_COMMAND_MAP_BUFFER, &buffer, &block, map_flags)
}
