//! Commands on images.

use ferrocl_abi::signature::ImageKind;

use super::buffer_commands::{buffer_in, disjoint_copy, pitches, region, triple};
use super::enqueue::Submission;
use super::image::{FillColor, image};
use super::memory::memory_in;
use super::memory_flags::{check_host_read, check_host_write, check_map};
use super::prelude::*;
use crate::runtime::objects::image::Image;
use crate::runtime::transfer::{self, Block, Shape};
use crate::runtime::{Command, Work};

fn pixels(memory: &Ref<Memory>, origin: In<[usize; 3]>, size: In<[usize; 3]>) -> Result<Block> {
    let image = image(memory)?;
    let ((origin, level), region) = (place(image, origin)?, region(size)?);
    let Some(shape) = image.layout.region(level, origin, region) else {
        bail!(
            CL_INVALID_VALUE,
            "region {region:?} from origin {origin:?} is not inside an image of size {:?}",
            image.layout.extent_of(level)
        );
    };
    Ok(Block::inside(memory, shape)?)
}

/// Reads an origin and its mip level, which follows the coordinates that the image uses.
fn place(image: &Image, given: In<[usize; 3]>) -> Result<([usize; 3], u32)> {
    let (mut origin, levels) = (triple(given, "origin")?, image.levels);
    if levels <= 1 {
        return Ok((origin, 0));
    }
    let level = match image.kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => std::mem::take(&mut origin[1]),
        ImageKind::Image1dArray | ImageKind::Image2d => std::mem::take(&mut origin[2]),
        // SAFETY: with mip levels, the origin of such an image has four elements.
        _ => unsafe { given.as_slice_of::<usize>(4) }.read_at(3).unwrap_or(0),
    };
    let exists = level < levels as usize;
    ensure!(exists, CL_INVALID_MIP_LEVEL, "the origin names mip level {level} of {levels}");
    Ok((origin, level as u32))
}

/// Returns the shape of the application's side of a read or a write of `pixels`.
fn host_shape(memory: &Memory, pixels: &Block, given: [usize; 2]) -> Result<Shape> {
    let layout = image(memory)?.layout;
    let extent @ [bytes, ..] = pixels.extent();
    let has_slices = layout.has_slices() || given[1] == 0;
    ensure!(
        has_slices,
        CL_INVALID_VALUE,
        "slice_pitch is {} for an image without slices",
        given[1]
    );
    let strides = if layout.kind == ImageKind::Image1dArray {
        [pitches("", [bytes, 1, 1], given)?[1]; 2]
    } else {
        pitches("", extent, given)?
    };
    Ok(Shape { origin: [0; 3], extent, strides })
}

/// Checks a copy between an image and a buffer, in either direction. Returns the image's side and
/// the buffer's.
pub fn image_and_buffer(
    context: &Ref<Context>,
    image: Handle<Memory>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    buffer: Handle<Memory>,
    offset: usize,
) -> Result<(Block, Block)> {
    let (image, buffer) = (memory_in(context, image)?, buffer_in(context, buffer)?);
    let pixels = pixels(&image, origin, region)?;
    let is_own = image.parent().is_some_and(|(parent, _)| *parent == *buffer)
        && self::image(&image)?.kind == ImageKind::Image1dBuffer;
    ensure!(!is_own, CL_INVALID_MEM_OBJECT, "the image was made from this very buffer");
    let bytes = Block::inside(&buffer, Shape::packed(offset, pixels.extent()))?;
    Ok((pixels, bytes))
}

#[entry_point(clEnqueueReadImage)]
fn enqueue_read_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking_read: cl_bool,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let image = memory_in(submission.context(), image)?;
    let from = pixels(&image, origin, region)?;
    let to = host_shape(&image, &from, [row_pitch, slice_pitch])?;
    // SAFETY: `ptr` has room for the region until the read has ended.
    let to = unsafe { ptr.block("ptr", to) }?;
    check_host_read(&image)?;
    let command = Command::new(CL_COMMAND_READ_IMAGE, transfer::copy(from, to));
    submission.submit_and_wait_if(blocking_read != CL_FALSE, command)
}

#[entry_point(clEnqueueWriteImage)]
fn enqueue_write_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking_write: cl_bool,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    input_row_pitch: usize,
    input_slice_pitch: usize,
    ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let image = memory_in(submission.context(), image)?;
    let to = pixels(&image, origin, region)?;
    let from = host_shape(&image, &to, [input_row_pitch, input_slice_pitch])?;
    // SAFETY: `ptr` has the region until the write has ended.
    let from = unsafe { ptr.block("ptr", from) }?;
    check_host_write(&image)?;
    let command = Command::new(CL_COMMAND_WRITE_IMAGE, transfer::copy(from, to));
    submission.submit_and_wait_if(blocking_write != CL_FALSE, command)
}

#[entry_point(clEnqueueCopyImage)]
fn enqueue_copy_image(
    command_queue: Handle<Queue>,
    src_image: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_origin: In<[usize; 3]>,
    dst_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let work =
        copy(submission.context(), [src_image, dst_image], [src_origin, dst_origin], region)?;
    submission.submit(Command::new(CL_COMMAND_COPY_IMAGE, work))
}

/// Checks a copy between images. Each pair has the source first.
pub fn copy(
    context: &Ref<Context>,
    images: [Handle<Memory>; 2],
    origins: [In<[usize; 3]>; 2],
    region: In<[usize; 3]>,
) -> Result<Work> {
    let (source, destination) = (memory_in(context, images[0])?, memory_in(context, images[1])?);
    let formats = [image(&source)?.format, image(&destination)?.format];
    ensure!(formats[0] == formats[1], CL_IMAGE_FORMAT_MISMATCH, "the formats are {formats:x?}");
    disjoint_copy(pixels(&source, origins[0], region)?, pixels(&destination, origins[1], region)?)
}

#[entry_point(clEnqueueCopyImageToBuffer)]
fn enqueue_copy_image_to_buffer(
    command_queue: Handle<Queue>,
    src_image: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    dst_offset: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let (from, to) = image_and_buffer(
        submission.context(),
        src_image,
        src_origin,
        region,
        dst_buffer,
        dst_offset,
    )?;
    submission.submit(Command::new(CL_COMMAND_COPY_IMAGE_TO_BUFFER, transfer::copy(from, to)))
}

#[entry_point(clEnqueueCopyBufferToImage)]
fn enqueue_copy_buffer_to_image(
    command_queue: Handle<Queue>,
    src_buffer: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_offset: usize,
    dst_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let (to, from) = image_and_buffer(
        submission.context(),
        dst_image,
        dst_origin,
        region,
        src_buffer,
        src_offset,
    )?;
    submission.submit(Command::new(CL_COMMAND_COPY_BUFFER_TO_IMAGE, transfer::copy(from, to)))
}

#[entry_point(clEnqueueFillImage)]
fn enqueue_fill_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    fill_color: In<FillColor>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let work = fill(submission.context(), image, fill_color, origin, region)?;
    submission.submit(Command::new(CL_COMMAND_FILL_IMAGE, work))
}

/// Checks a fill, and converts its colour.
pub fn fill(
    context: &Ref<Context>,
    image: Handle<Memory>,
    fill_color: In<FillColor>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
) -> Result<Work> {
    let memory = memory_in(context, image)?;
    let format = self::image(&memory)?.format;
    ensure!(!fill_color.is_null(), CL_INVALID_VALUE, "fill_color is NULL");
    // SAFETY: this is what a `FillColor` is.
    let color = unsafe { fill_color.as_slice_of::<u32>(if format.is_depth() { 1 } else { 4 }) };
    let pixel = format.pack(std::array::from_fn(|index| color.read_at(index).unwrap_or(0)));
    Ok(transfer::fill(pixels(&memory, origin, region)?, &pixel))
}

#[entry_point(clEnqueueMapImage)]
fn enqueue_map_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking_map: cl_bool,
    map_flags: cl_map_flags,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    image_row_pitch: Out<usize>,
    image_slice_pitch: Out<usize>,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<Address> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let memory = memory_in(submission.context(), image)?;
    let (block, layout) = (pixels(&memory, origin, region)?, self::image(&memory)?.layout);
    ensure!(!image_row_pitch.is_null(), CL_INVALID_VALUE, "image_row_pitch is NULL");
    let has_room = !layout.has_slices() || !image_slice_pitch.is_null();
    ensure!(has_room, CL_INVALID_VALUE, "image_slice_pitch is NULL for an image with slices");
    check_map(&memory, map_flags)?;
    let address = submission.map(blocking_map, CL_COMMAND_MAP_IMAGE, &memory, &block, map_flags)?;
    image_row_pitch.write(layout.pitches[0]);
    image_slice_pitch.write(layout.reported_slice_pitch());
    Ok(address)
}
