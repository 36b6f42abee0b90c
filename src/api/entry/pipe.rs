//! Pipes.

use super::memory_flags;
use super::prelude::*;
use crate::devices::limits::PIPE_PACKET_BYTES;
use crate::runtime::objects::memory::PipeShape;

#[entry_point(clCreatePipe)]
fn create_pipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    pipe_packet_size: cl_uint,
    pipe_max_packets: cl_uint,
    properties: In<cl_pipe_properties>,
) -> Result<Ref<Memory>> {
    const ALLOWED: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    let context = context.get()?;
    let others = flags & !ALLOWED;
    ensure!(others == 0, CL_INVALID_VALUE, "a pipe cannot have the flags {others:#x}");
    ensure!(properties.read().is_none(), CL_INVALID_VALUE, "properties is not NULL");
    ensure!(
        (1..=PIPE_PACKET_BYTES).contains(&pipe_packet_size),
        CL_INVALID_PIPE_SIZE,
        "pipe_packet_size is {pipe_packet_size}, and must be from 1 to {PIPE_PACKET_BYTES}"
    );
    ensure!(pipe_max_packets > 0, CL_INVALID_PIPE_SIZE, "pipe_max_packets is 0");
    let usage = memory_flags::usage(if flags == 0 { ALLOWED } else { flags })?;
    let shape = PipeShape { packet_bytes: pipe_packet_size, capacity: pipe_max_packets };
    Ok(Memory::new_pipe(context.clone(), usage, shape)?)
}

#[entry_point(clGetPipeInfo)]
fn get_pipe_info(
    pipe: Handle<Memory>,
    param_name: cl_pipe_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let Some(shape) = pipe.get()?.pipe() else {
        bail!(CL_INVALID_MEM_OBJECT, "{pipe:?} is not a pipe");
    };
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_PIPE_PACKET_SIZE => reply.value::<cl_uint>(shape.packet_bytes),
        CL_PIPE_MAX_PACKETS => reply.value::<cl_uint>(shape.capacity),
        CL_PIPE_PROPERTIES => reply.array::<cl_pipe_properties>(&[]),
        _ => reply.unknown(param_name),
    }
}
