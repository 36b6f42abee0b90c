//! Creating buffers and sub-buffers.

use super::memory_flags;
use super::prelude::*;
use crate::devices::cpu::allocation::Allocation;
use crate::devices::limits::BUFFER_ALIGNMENT;
use crate::runtime::objects::memory::{HostMemory, Storage, Usage};
use crate::runtime::transfer::{self, Block, Shape};

pub fn buffer(handle: Handle<Memory>) -> Result<Borrowed<Memory>> {
    let memory = handle.get()?;
    ensure!(memory.image.is_none(), CL_INVALID_MEM_OBJECT, "{handle:?} is an image, not a buffer");
    ensure!(memory.pipe().is_none(), CL_INVALID_MEM_OBJECT, "{handle:?} is a pipe, not a buffer");
    Ok(memory)
}

pub fn check_size(context: &Context, size: usize) -> Result<()> {
    let limit = context.max_allocation_bytes();
    let fits = (1..=limit).contains(&size);
    ensure!(fits, CL_INVALID_BUFFER_SIZE, "size is {size}, and must be from 1 to {limit}");
    Ok(())
}

#[entry_point(clCreateBuffer)]
fn create_buffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: Address,
) -> Result<Ref<Memory>> {
    create_buffer_with_properties(context, Properties::NULL, flags, size, host_ptr)
}

#[entry_point(clCreateBufferWithProperties)]
fn create_buffer_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: Address,
) -> Result<Ref<Memory>> {
    let context = context.get()?;
    let (list, [address]) =
        properties.parse([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT], CL_INVALID_PROPERTY)?;
    let has_device_address = address.is_some_and(|value| value != 0);
    let usage = Usage { has_device_address, properties: list, ..memory_flags::usage(flags)? };
    check_size(&context, size)?;
    memory_flags::check_host_pointer(flags, host_ptr)?;
    if let Some((start, allocation)) = context.shared_memory.find(host_ptr.0) {
        let room = start + allocation.size - host_ptr.0;
        ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "size is {size}, host_ptr has {room} bytes");
    }

    let storage = if flags & CL_MEM_USE_HOST_PTR != 0 {
        // SAFETY: with this flag, the application lends the memory for the buffer's life.
        Storage::Host(unsafe { HostMemory::new(host_ptr.0, size) })
    } else {
        Storage::Owned(Allocation::new(size, 0)?)
    };
    let memory = Memory::new(context.clone(), usage, storage, size, None);
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let all = Shape::linear(0, size);
        // SAFETY: with this flag, the application provides `size` bytes for the call's duration.
        let from = unsafe { host_ptr.block("host_ptr", all) }?;
        transfer::initialize(&context, from, Block::inside(&memory, all)?);
    }
    Ok(memory)
}

#[entry_point(clCreateSubBuffer)]
fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    buffer_create_type: cl_buffer_create_type,
    buffer_create_info: In<cl_buffer_region>,
) -> Result<Ref<Memory>> {
    let parent = self::buffer(buffer)?;
    ensure!(!parent.is_sub_buffer(), CL_INVALID_MEM_OBJECT, "{buffer:?} is itself a sub-buffer");
    let usage = memory_flags::inherited_usage(flags, &parent.usage)?;
    ensure!(
        buffer_create_type == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "{buffer_create_type:#x} is not a buffer_create_type"
    );
    let Some(cl_buffer_region { origin, size }) = buffer_create_info.read() else {
        bail!(CL_INVALID_VALUE, "buffer_create_info is NULL");
    };
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    Block::inside(&parent, Shape::linear(origin, size))?;
    ensure!(
        origin.is_multiple_of(BUFFER_ALIGNMENT),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "the origin, {origin}, is not a multiple of {BUFFER_ALIGNMENT} bytes"
    );
    Ok(Memory::new(
        parent.context.clone(),
        usage,
        Storage::View(parent.clone(), origin),
        size,
        None,
    ))
}
