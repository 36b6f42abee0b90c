//! Creating images, and asking about them.

use ferrocl_abi::signature::ImageKind::{self, *};

use super::memory_flags;
use super::platform::list;
use super::prelude::*;
use crate::devices::cpu::allocation::Allocation;
use crate::devices::image_format::Format;
use crate::devices::limits::{
    IMAGE_2D_SIDE, IMAGE_3D_SIDE, IMAGE_BUFFER_PIXELS, IMAGE_LAYERS, IMAGE_LEVELS, IMAGE_PIXELS,
};
use crate::runtime::objects::image::{Image, Layout};
use crate::runtime::objects::memory::{HostMemory, Storage, Usage};
use crate::runtime::transfer::{self, Block};

/// `cl_image_desc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Description {
    image_type: cl_mem_object_type,
    width: usize,
    height: usize,
    depth: usize,
    array_size: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<Memory>,
}

/// The `fill_color` of a fill: one float for a depth image, and otherwise four 32-bit values.
pub enum FillColor {}

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, Image1d),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, Image1dArray),
    (CL_MEM_OBJECT_IMAGE2D, Image2d),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, Image2dArray),
    (CL_MEM_OBJECT_IMAGE3D, Image3d),
];

pub fn object_type(kind: ImageKind) -> cl_mem_object_type {
    KINDS.iter().find(|(_, known)| *known == kind).map_or(0, |(object_type, _)| *object_type)
}

fn kind_of(object_type: cl_mem_object_type, code: cl_int) -> Result<ImageKind> {
    let row = KINDS.iter().find(|(known, _)| *known == object_type);
    Ok(row.ok_or_else(|| error!(code, "{object_type:#x} is not an image type"))?.1)
}

pub fn image(memory: &Memory) -> Result<&Image> {
    memory
        .image
        .as_ref()
        .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "a buffer or a pipe is given for an image"))
}

/// Kernels can read and write each of these.
fn formats(kind: ImageKind) -> impl Iterator<Item = Format> {
    Format::supported()
        .filter(move |format| !format.is_depth() || matches!(kind, Image2d | Image2dArray))
}

impl Description {
    fn extent(&self, kind: ImageKind, too_small: cl_int) -> Result<[usize; 3]> {
        let Self { width, height, depth, array_size, .. } = *self;
        let (extent, limits) = match kind {
            Image1d => ([width, 1, 1], [IMAGE_2D_SIDE, 1, 1]),
            Image1dBuffer => ([width, 1, 1], [IMAGE_BUFFER_PIXELS, 1, 1]),
            Image1dArray => ([width, array_size, 1], [IMAGE_2D_SIDE, IMAGE_LAYERS, 1]),
            Image2d => ([width, height, 1], [IMAGE_2D_SIDE, IMAGE_2D_SIDE, 1]),
            Image2dArray => {
                ([width, height, array_size], [IMAGE_2D_SIDE, IMAGE_2D_SIDE, IMAGE_LAYERS])
            }
            Image3d => ([width, height, depth], [IMAGE_3D_SIDE; 3]),
        };
        ensure!(!extent.contains(&0), too_small, "the image's size, {extent:?}, is empty");
        let fits = extent.iter().zip(limits).all(|(&size, limit)| size <= limit);
        ensure!(
            fits,
            CL_INVALID_IMAGE_SIZE,
            "the image's size is {extent:?}, the limit is {limits:?}"
        );
        Ok(extent)
    }

    /// The layout in the memory that the application gives, if it gives any.
    fn layout(&self, packed: Layout, has_memory: bool, code: cl_int) -> Result<Layout> {
        let slice_pitch = if packed.has_slices() { self.slice_pitch } else { 0 };
        let given = [self.row_pitch, slice_pitch];
        ensure!(
            has_memory || given == [0, 0],
            code,
            "the pitches {given:?} are given without memory"
        );
        packed.with_pitches(given).ok_or_else(|| {
            let Layout { extent, pixel_bytes, .. } = packed;
            error!(
                code,
                "the pitches {given:?} do not suit {extent:?} pixels of {pixel_bytes} bytes"
            )
        })
    }
}

/// The layout of an image that shares the memory of `parent`.
fn view_layout(
    parent: &Memory,
    format: Format,
    description: &Description,
    packed: Layout,
) -> Result<Layout> {
    const CODE: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
    ensure!(parent.pipe().is_none(), CODE, "an image cannot be made from a pipe");
    let Some(original) = &parent.image else {
        let layout = match packed.kind {
            Image1dBuffer => packed,
            Image2d => description.layout(packed, true, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?,
            kind => bail!(CODE, "an {kind:?} cannot be made from a buffer"),
        };
        let (needed, size) = (layout.size(), parent.size);
        ensure!(needed <= size, CODE, "the image needs {needed} bytes, the buffer has {size}");
        return Ok(layout);
    };
    let layout = original.layout;
    ensure!(
        (packed.kind, layout.kind) == (Image2d, Image2d)
            && original.levels <= 1
            && packed.extent == layout.extent
            && [0, layout.pitches[0]].contains(&description.row_pitch),
        CODE,
        "an image made from an image must be 2D, with the same size and pitch and one level"
    );
    ensure!(
        format.can_view(original.format),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "{format:x?} is not another view of {:x?}",
        original.format
    );
    Ok(layout)
}

fn check_mipmap(description: &Description, kind: ImageKind, host_ptr: Address) -> Result<()> {
    const CODE: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
    let levels = description.mip_levels;
    ensure!(
        levels <= IMAGE_LEVELS,
        CODE,
        "num_mip_levels is {levels}, the limit is {IMAGE_LEVELS}"
    );
    let is_own = description.parent.is_null() && kind != Image1dBuffer;
    ensure!(is_own, CODE, "an image that is made from another object has one mip level");
    ensure!(host_ptr.is_null(), CL_INVALID_HOST_PTR, "an image with mip levels takes no host_ptr");
    Ok(())
}

/// `bad_size` is the code for an empty image or a wrong pitch, which differs from call to call.
fn new_image(
    context: &Ref<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<Format>,
    description: Option<Description>,
    host_ptr: Address,
    bad_size: cl_int,
) -> Result<Ref<Memory>> {
    memory_flags::check(flags)?;
    let Some((format, pixel_bytes)) = format.read().and_then(|it| Some((it, it.pixel_bytes()?)))
    else {
        bail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{:x?} is not an image format", format.read());
    };
    let Some(description) = description else {
        bail!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is NULL")
    };
    let kind = kind_of(description.image_type, CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure!(description.samples == 0, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples must be 0");
    let packed = Layout::packed(kind, description.extent(kind, bad_size)?, pixel_bytes);
    let levels = description.mip_levels;
    if levels > 1 {
        check_mipmap(&description, kind, host_ptr)?;
    }
    let packed = packed.with_levels(levels);
    let is_supported = formats(kind).any(|known| known == format);
    ensure!(
        is_supported,
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "{format:x?} is not supported for an {kind:?}"
    );

    let finish = |usage: Usage, storage: Storage, layout: Layout| {
        let pixels = layout.size() / pixel_bytes;
        ensure!(
            pixels <= IMAGE_PIXELS,
            CL_INVALID_IMAGE_SIZE,
            "the image spans {pixels} pixels, the limit is {IMAGE_PIXELS}"
        );
        let image = Image::new(format, layout, levels, storage.address());
        let usage = Usage { properties, has_device_address: false, ..usage };
        Ok(Memory::new(context.clone(), usage, storage, layout.size(), Some(image)))
    };
    if kind == Image1dBuffer || !description.parent.is_null() {
        let parent = description.parent.get_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let is_ours = parent.context == *context;
        ensure!(is_ours, CL_INVALID_IMAGE_DESCRIPTOR, "mem_object belongs to another context");
        let usage = memory_flags::inherited_usage(flags, &parent.usage)?;
        memory_flags::check_host_pointer(flags, host_ptr)?;
        let layout = view_layout(&parent, format, &description, packed)?;
        return finish(usage, Storage::View(parent.clone(), 0), layout);
    }

    let usage = memory_flags::usage(flags)?;
    memory_flags::check_host_pointer(flags, host_ptr)?;
    let host_layout = description.layout(packed, !host_ptr.is_null(), bad_size)?;
    let (size, limit) = (packed.size(), context.max_allocation_bytes());
    ensure!(
        size <= limit,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "the image has {size} bytes, the limit is {limit}"
    );
    if flags & CL_MEM_USE_HOST_PTR != 0 {
        // SAFETY: with this flag, the application lends the memory for the image's life.
        let memory = unsafe { HostMemory::new(host_ptr.0, host_layout.size()) };
        return finish(usage, Storage::Host(memory), host_layout);
    }
    let memory = finish(usage, Storage::Owned(Allocation::new(size, 0)?), packed)?;
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        // SAFETY: with this flag, the application provides the pixels for the call's duration.
        let from = unsafe { host_ptr.block("host_ptr", host_layout.shape([0; 3], packed.extent)) }?;
        transfer::initialize(
            context,
            from,
            Block::inside(&memory, packed.shape([0; 3], packed.extent))?,
        );
    }
    Ok(memory)
}

#[entry_point(clCreateImageWithProperties)]
fn create_image_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    image_format: In<Format>,
    image_desc: In<Description>,
    host_ptr: Address,
) -> Result<Ref<Memory>> {
    let (context, description) = (context.get()?, image_desc.read());
    let (properties, []) = properties.parse([], CL_INVALID_PROPERTY)?;
    let bad_size = CL_INVALID_IMAGE_DESCRIPTOR;
    new_image(&context, properties, flags, image_format, description, host_ptr, bad_size)
}

#[entry_point(clCreateImage)]
fn create_image(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_format: In<Format>,
    image_desc: In<Description>,
    host_ptr: Address,
) -> Result<Ref<Memory>> {
    create_image_with_properties(
        context,
        Properties::NULL,
        flags,
        image_format,
        image_desc,
        host_ptr,
    )
}

fn plain(
    image_type: cl_mem_object_type,
    extent: [usize; 3],
    pitches: [usize; 2],
) -> Option<Description> {
    let ([width, height, depth], [row_pitch, slice_pitch]) = (extent, pitches);
    Some(Description {
        image_type,
        width,
        height,
        depth,
        array_size: 0,
        row_pitch,
        slice_pitch,
        mip_levels: 0,
        samples: 0,
        parent: Handle::NULL,
    })
}

#[entry_point(clCreateImage2D)]
fn create_image_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_format: In<Format>,
    image_width: usize,
    image_height: usize,
    image_row_pitch: usize,
    host_ptr: Address,
) -> Result<Ref<Memory>> {
    let context = context.get()?;
    let description =
        plain(CL_MEM_OBJECT_IMAGE2D, [image_width, image_height, 1], [image_row_pitch, 0]);
    new_image(
        &context,
        Vec::new(),
        flags,
        image_format,
        description,
        host_ptr,
        CL_INVALID_IMAGE_SIZE,
    )
}

#[entry_point(clCreateImage3D)]
fn create_image_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_format: In<Format>,
    image_width: usize,
    image_height: usize,
    image_depth: usize,
    image_row_pitch: usize,
    image_slice_pitch: usize,
    host_ptr: Address,
) -> Result<Ref<Memory>> {
    let context = context.get()?;
    ensure!(
        image_depth > 1,
        CL_INVALID_IMAGE_SIZE,
        "image_depth is {image_depth}, and must be above 1"
    );
    let extent = [image_width, image_height, image_depth];
    let description = plain(CL_MEM_OBJECT_IMAGE3D, extent, [image_row_pitch, image_slice_pitch]);
    new_image(
        &context,
        Vec::new(),
        flags,
        image_format,
        description,
        host_ptr,
        CL_INVALID_IMAGE_SIZE,
    )
}

#[entry_point(clGetSupportedImageFormats)]
fn get_supported_image_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    num_entries: cl_uint,
    #[length(num_entries)] image_formats: OutSlice<Format>,
    num_image_formats: Out<cl_uint>,
) -> Result<()> {
    context.get()?;
    memory_flags::check(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let kind = kind_of(image_type, CL_INVALID_VALUE)?;
    ensure!(image_formats.is_null() || num_entries > 0, CL_INVALID_VALUE, "num_entries is 0");
    let formats: Vec<_> = formats(kind).collect();
    list(&formats, image_formats, num_image_formats);
    Ok(())
}

#[entry_point(clGetImageInfo)]
fn get_image_info(
    image: Handle<Memory>,
    param_name: cl_image_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let memory = image.get()?;
    let Image { format, layout, descriptor, kind, levels } = self::image(&memory)?;
    let reply = Reply::new(param_value, param_value_size_ret);
    let size_for = |kinds: &[ImageKind], size: u32| {
        reply.value::<usize>(if kinds.contains(kind) { size as usize } else { 0 })
    };
    match param_name {
        CL_IMAGE_FORMAT => reply.value::<Format>(*format),
        CL_IMAGE_ELEMENT_SIZE => reply.value::<usize>(layout.pixel_bytes),
        CL_IMAGE_ROW_PITCH => reply.value::<usize>(layout.pitches[0]),
        CL_IMAGE_SLICE_PITCH => reply.value::<usize>(layout.reported_slice_pitch()),
        CL_IMAGE_WIDTH => reply.value::<usize>(layout.extent[0]),
        CL_IMAGE_HEIGHT => size_for(&[Image2d, Image2dArray, Image3d], descriptor.height),
        CL_IMAGE_DEPTH => size_for(&[Image3d], descriptor.depth),
        CL_IMAGE_ARRAY_SIZE => size_for(&[Image1dArray, Image2dArray], descriptor.array_size),
        CL_IMAGE_BUFFER => {
            reply.optional_handle(memory.parent().map(|(it, _)| it).filter(|it| it.image.is_none()))
        }
        CL_IMAGE_NUM_MIP_LEVELS => reply.value::<cl_uint>(*levels),
        CL_IMAGE_NUM_SAMPLES => reply.value::<cl_uint>(0),
        _ => reply.unknown(param_name),
    }
}
