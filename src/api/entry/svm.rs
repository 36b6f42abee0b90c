//! Shared virtual memory. All of the process's memory is shared, so most calls only check.

use std::sync::Arc;

use super::buffer::check_size;
use super::buffer_commands::{disjoint_copy, pattern};
use super::enqueue::Submission;
use super::memory_flags::{self, check_map_flags, check_migration_flags};
use super::prelude::*;
use crate::runtime::command::HostCall;
use crate::runtime::objects::shared_memory::{Description, Placement};
use crate::runtime::transfer::{self, Shape};
use crate::runtime::{Command, Work};

type FreeFunction = unsafe extern "C" fn(Handle<Queue>, cl_uint, *mut Address, Address);

pub fn check_alignment(alignment: cl_uint) -> Result<usize> {
    let is_valid = alignment == 0 || alignment.is_power_of_two();
    ensure!(is_valid, CL_INVALID_VALUE, "alignment {alignment} is not a power of two");
    Ok(alignment as usize)
}

/// Accepts any memory of the process, but not past the end of an allocation that the context knows.
/// `name` is the parameter's.
pub fn check_range(context: &Context, name: &str, address: Address, size: usize) -> Result<()> {
    ensure!(!address.is_null(), CL_INVALID_VALUE, "{name} is NULL");
    let fits = address.0.saturating_add(size) <= isize::MAX as usize;
    ensure!(fits, CL_INVALID_VALUE, "{size} bytes from {name} do not fit in the address space");
    if let Some((start, allocation)) = context.shared_memory.find(address.0) {
        let room = start + allocation.size - address.0;
        ensure!(size <= room, CL_INVALID_VALUE, "size is {size}, {name} has {room} bytes");
    }
    Ok(())
}

/// Checks a copy.
///
/// # Safety
///
/// The call obliges the application to keep both ranges valid whenever the work runs.
pub unsafe fn copy(context: &Context, to: Address, from: Address, size: usize) -> Result<Work> {
    let block = |name, address| {
        check_range(context, name, address, size)?;
        // SAFETY: the caller's promise passes on.
        unsafe { address.block(name, Shape::linear(0, size)) }
    };
    disjoint_copy(block("src_ptr", from)?, block("dst_ptr", to)?)
}

/// Checks a fill with a pattern that has been checked.
///
/// # Safety
///
/// The call obliges the application to keep the range valid whenever the work runs.
pub unsafe fn fill(context: &Context, to: Address, size: usize, pattern: &[u8]) -> Result<Work> {
    check_range(context, "the pointer", to, size)?;
    // SAFETY: the caller's promise passes on.
    Ok(transfer::fill(unsafe { to.block("the pointer", Shape::linear(0, size)) }?, pattern))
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
    Ok(Address(context.allocate_shared(description, check_alignment(alignment)?)?))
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
    #[length(num_svm_pointers)] svm_pointers: InSlice<Address>,
    pfn_free_func: Option<FreeFunction>,
    user_data: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let pointers = svm_pointers.optional("svm_pointers", CL_INVALID_VALUE)?.to_vec();
    let work = match pfn_free_func {
        Some(free) => {
            let queue = submission.queue.clone();
            let function = Box::new(move || {
                let (queue, mut pointers) = (Handle::of(&queue), pointers.clone());
                // SAFETY: the application gave this function for a call of this form.
                unsafe { free(queue, num_svm_pointers, pointers.as_mut_ptr(), user_data) };
            });
            Work::HostCall(Arc::new(HostCall { function, memory: Vec::new(), is_small: true }))
        }
        None => {
            let addresses = pointers.iter().map(|pointer| pointer.0).collect();
            Work::Free(submission.queue.context.clone(), addresses)
        }
    };
    submission.submit(Command::new(CL_COMMAND_SVM_FREE, work))
}

#[entry_point(clEnqueueSVMMemcpy)]
fn enqueue_svm_memcpy(
    command_queue: Handle<Queue>,
    blocking_copy: cl_bool,
    dst_ptr: Address,
    src_ptr: Address,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    // SAFETY: the application keeps `size` bytes at each pointer until the copy has ended.
    let work = unsafe { copy(submission.context(), dst_ptr, src_ptr, size) }?;
    submission
        .submit_and_wait_if(blocking_copy != CL_FALSE, Command::new(CL_COMMAND_SVM_MEMCPY, work))
}

#[entry_point(clEnqueueSVMMemFill)]
fn enqueue_svm_mem_fill(
    command_queue: Handle<Queue>,
    svm_ptr: Address,
    #[length(pattern_size)] pattern: InSlice<u8>,
    pattern_size: usize,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let pattern = self::pattern(&pattern, svm_ptr.0, size)?;
    // SAFETY: the application keeps `size` bytes at the pointer until the fill has ended.
    let work = unsafe { fill(submission.context(), svm_ptr, size, pattern) }?;
    submission.submit(Command::new(CL_COMMAND_SVM_MEMFILL, work))
}

#[entry_point(clEnqueueSVMMap)]
fn enqueue_svm_map(
    command_queue: Handle<Queue>,
    blocking_map: cl_bool,
    flags: cl_map_flags,
    svm_ptr: Address,
    size: usize,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    check_range(submission.context(), "svm_ptr", svm_ptr, size)?;
    check_map_flags(flags)?;
    submission.submit_and_wait_if(blocking_map != CL_FALSE, Command::empty(CL_COMMAND_SVM_MAP))
}

#[entry_point(clEnqueueSVMUnmap)]
fn enqueue_svm_unmap(
    command_queue: Handle<Queue>,
    svm_ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    check_range(submission.context(), "svm_ptr", svm_ptr, 0)?;
    submission.submit(Command::empty(CL_COMMAND_SVM_UNMAP))
}

#[entry_point(clEnqueueSVMMigrateMem)]
fn enqueue_svm_migrate_mem(
    command_queue: Handle<Queue>,
    num_svm_pointers: cl_uint,
    #[length(num_svm_pointers)] svm_pointers: InSlice<Address>,
    #[length(num_svm_pointers)] sizes: InSlice<usize>,
    flags: cl_mem_migration_flags,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let pointers = svm_pointers.required("svm_pointers")?;
    for (index, &pointer) in pointers.iter().enumerate() {
        check_range(
            submission.context(),
            "one of svm_pointers",
            pointer,
            sizes.read_at(index).unwrap_or(0),
        )?;
    }
    check_migration_flags(flags)?;
    submission.submit(Command::empty(CL_COMMAND_SVM_MIGRATE_MEM))
}
