//! Shared virtual memory. All of the process's memory is shared, so most calls only check.

use super::buffer::check_size;
use super::buffer_commands::{disjoint_copy, pattern};
use super::enqueue::Submission;
use super::memory_flags::{self, check_map_flags, check_migration_flags};
use super::prelude::*;
use crate::runtime::Command;
use crate::runtime::objects::shared_memory::{Description, Placement};
use crate::runtime::transfer::{self, Block, Shape};

type FreeFunction = unsafe extern "C" fn(Handle<Queue>, cl_uint, *mut Address, Address);

pub fn check_alignment(alignment: cl_uint) -> Result<usize> {
    let is_valid = alignment == 0 || alignment.is_power_of_two();
    ensure!(is_valid, CL_INVALID_VALUE, "alignment {alignment} is not a power of two");
    Ok(alignment as usize)
}

impl Submission {
    /// Any memory of the process, but not past the end of an allocation that the context knows.
    pub fn shared(&self, name: &str, address: Address, size: usize) -> Result<Block> {
        if let Some((start, allocation)) = self.queue.context.shared_memory.find(address.0) {
            let room = start + allocation.size - address.0;
            ensure!(size <= room, CL_INVALID_VALUE, "size is {size}, {name} has {room} bytes");
        }
        address.block(name, Shape::linear(0, size))
    }

    pub fn copy_shared(
        self,
        label: u32,
        blocking: cl_bool,
        to: Address,
        from: Address,
        size: usize,
    ) -> Result<()> {
        let (from, to) = (self.shared("src_ptr", from, size)?, self.shared("dst_ptr", to, size)?);
        self.submit_and_wait_if(blocking != CL_FALSE, disjoint_copy(label, from, to)?)
    }

    pub fn fill_shared(self, label: u32, to: Address, size: usize, pattern: &[u8]) -> Result<()> {
        let command = transfer::fill(label, self.shared("the pointer", to, size)?, pattern);
        self.submit(command)
    }
}

#[entry_point(clSVMAlloc, no_status)]
fn svm_alloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<Address> {
    const GRAIN: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    const ACCESS: cl_svm_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    let context = context.get()?;
    let is_valid = flags & !(GRAIN | ACCESS) == 0 && flags & GRAIN != CL_MEM_SVM_ATOMICS;
    ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} is not a valid set of SVM flags");
    memory_flags::check(flags & ACCESS)?;
    check_size(&context, size)?;
    let description = Description { size, placement: Placement::Svm, device: None, flags };
    Ok(Address(context.shared_memory.allocate(description, check_alignment(alignment)?)?))
}

#[entry_point(clSVMFree, no_status)]
fn svm_free(context: Handle<Context>, svm_pointer: Address) -> Result<()> {
    let is_freed = context.get()?.shared_memory.free(svm_pointer.0) || svm_pointer.is_null();
    ensure!(is_freed, CL_INVALID_VALUE, "{svm_pointer:?} is not the start of an allocation");
    Ok(())
}

#[entry_point(clEnqueueSVMFree)]
fn enqueue_svm_free(
    command_queue: Handle<Queue>,
    num_svm_pointers: cl_uint,
    svm_pointers: In<Address>,
    pfn_free_func: Option<FreeFunction>,
    user_data: Address,
    num_events_in_wait_list: cl_uint,
    event_wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission =
        Submission::new(command_queue, num_events_in_wait_list, event_wait_list, event)?;
    ensure!(
        svm_pointers.is_null() == (num_svm_pointers == 0),
        CL_INVALID_VALUE,
        "num_svm_pointers is {num_svm_pointers} and svm_pointers is {svm_pointers:?}"
    );
    let mut pointers = svm_pointers.slice(num_svm_pointers as usize).unwrap_or_default().to_vec();
    let context = submission.queue.context.clone();
    submission.submit(Command::new(CL_COMMAND_SVM_FREE, true, move |_| {
        match pfn_free_func {
            // SAFETY: the application gave this function for a call of this form, and the
            // command's event keeps the queue alive.
            Some(free) => unsafe {
                free(command_queue, num_svm_pointers, pointers.as_mut_ptr(), user_data)
            },
            None => pointers.iter().for_each(|pointer| _ = context.shared_memory.free(pointer.0)),
        }
        Ok(())
    }))
}

#[entry_point(clEnqueueSVMMemcpy)]
fn enqueue_svm_memcpy(
    command_queue: Handle<Queue>,
    blocking_copy: cl_bool,
    dst_ptr: Address,
    src_ptr: Address,
    size: usize,
    num_events_in_wait_list: cl_uint,
    event_wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission =
        Submission::new(command_queue, num_events_in_wait_list, event_wait_list, event)?;
    submission.copy_shared(CL_COMMAND_SVM_MEMCPY, blocking_copy, dst_ptr, src_ptr, size)
}

#[entry_point(clEnqueueSVMMemFill)]
fn enqueue_svm_mem_fill(
    command_queue: Handle<Queue>,
    svm_ptr: Address,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    num_events_in_wait_list: cl_uint,
    event_wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission =
        Submission::new(command_queue, num_events_in_wait_list, event_wait_list, event)?;
    let pattern = self::pattern(pattern, pattern_size, svm_ptr.0, size)?;
    submission.fill_shared(CL_COMMAND_SVM_MEMFILL, svm_ptr, size, pattern)
}

#[entry_point(clEnqueueSVMMap)]
fn enqueue_svm_map(
    command_queue: Handle<Queue>,
    blocking_map: cl_bool,
    flags: cl_map_flags,
    svm_ptr: Address,
    size: usize,
    num_events_in_wait_list: cl_uint,
    event_wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission =
        Submission::new(command_queue, num_events_in_wait_list, event_wait_list, event)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    submission.shared("svm_ptr", svm_ptr, size)?;
    check_map_flags(flags)?;
    submission.submit_and_wait_if(blocking_map != CL_FALSE, Command::empty(CL_COMMAND_SVM_MAP))
}

#[entry_point(clEnqueueSVMUnmap)]
fn enqueue_svm_unmap(
    command_queue: Handle<Queue>,
    svm_ptr: Address,
    num_events_in_wait_list: cl_uint,
    event_wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission =
        Submission::new(command_queue, num_events_in_wait_list, event_wait_list, event)?;
    submission.shared("svm_ptr", svm_ptr, 0)?;
    submission.submit(Command::empty(CL_COMMAND_SVM_UNMAP))
}

#[entry_point(clEnqueueSVMMigrateMem)]
fn enqueue_svm_migrate_mem(
    command_queue: Handle<Queue>,
    num_svm_pointers: cl_uint,
    svm_pointers: In<Address>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    num_events_in_wait_list: cl_uint,
    event_wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission =
        Submission::new(command_queue, num_events_in_wait_list, event_wait_list, event)?;
    let pointers = svm_pointers.slice(num_svm_pointers as usize).unwrap_or_default();
    ensure!(!pointers.is_empty(), CL_INVALID_VALUE, "no pointers are given");
    for (index, &pointer) in pointers.iter().enumerate() {
        submission.shared("one of svm_pointers", pointer, sizes.read_at(index).unwrap_or(0))?;
    }
    check_migration_flags(flags)?;
    submission.submit(Command::empty(CL_COMMAND_SVM_MIGRATE_MEM))
}
