//! What buffers, images and pipes have in common.

use super::enqueue::Submission;
use super::image::object_type;
use super::memory_flags;
use super::prelude::*;
use crate::runtime::Command;
use crate::runtime::objects::callbacks::Callback;
use crate::runtime::objects::shared_memory::Placement;
use crate::runtime::transfer::Block;
use crate::tools::checker;

/// Returns a memory object of this context.
pub fn memory_in(context: &Ref<Context>, handle: Handle<Memory>) -> Result<Borrowed<Memory>> {
    let memory = handle.get()?;
    check_context(context, &memory.context, "a memory object")?;
    Ok(memory)
}

impl Submission {
    /// Buffers are host memory, so that a map only takes its place in the order.
    pub fn map(
        self,
        blocking: cl_bool,
        command_type: u32,
        memory: &Memory,
        block: &Block,
        flags: cl_map_flags,
    ) -> Result<Address> {
        let address = block.address();
        memory.zero_if_new(None);
        self.submit_and_wait_if(blocking != CL_FALSE, Command::empty(command_type))?;
        memory.map(address);
        checker().inspect(|checker| checker.note_map(block, flags != CL_MAP_READ));
        Ok(Address(address))
    }
}

#[entry_point(clRetainMemObject)]
fn retain_mem_object(memobj: Handle<Memory>) -> Result<()> {
    memobj.retain()
}

#[entry_point(clReleaseMemObject)]
fn release_mem_object(memobj: Handle<Memory>) -> Result<()> {
    memobj.release()
}

#[entry_point(clSetMemObjectDestructorCallback)]
fn set_mem_object_destructor_callback(
    memobj: Handle<Memory>,
    pfn_notify: Option<unsafe extern "C" fn(Handle<Memory>, Address)>,
    user_data: Address,
) -> Result<()> {
    let memory = memobj.get()?;
    let Some(notify) = pfn_notify else { bail!(CL_INVALID_VALUE, "pfn_notify is NULL") };
    // SAFETY: the application gave this function for a call of this form, from any thread.
    memory.destructors.push(Callback::new(move || unsafe { notify(memobj, user_data) }));
    Ok(())
}

#[entry_point(clGetMemObjectInfo)]
fn get_mem_object_info(
    memobj: Handle<Memory>,
    param_name: cl_mem_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let memory = memobj.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    let host_address = memory.uses_host_memory().then_some(memory.address);
    match param_name {
        CL_MEM_TYPE if memory.pipe().is_some() => {
            reply.value::<cl_mem_object_type>(CL_MEM_OBJECT_PIPE)
        }
        CL_MEM_TYPE => reply.value::<cl_mem_object_type>(
            memory.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, |image| object_type(image.kind)),
        ),
        CL_MEM_FLAGS => reply.value::<cl_mem_flags>(memory.usage.flags),
        CL_MEM_PROPERTIES => reply.array::<cl_mem_properties>(&memory.usage.properties),
        CL_MEM_SIZE => reply.value::<usize>(memory.size),
        CL_MEM_HOST_PTR => reply.value::<Address>(Address(host_address.unwrap_or(0))),
        CL_MEM_MAP_COUNT => reply.value::<cl_uint>(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(&memory)),
        CL_MEM_CONTEXT => reply.handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => {
            reply.optional_handle(memory.parent().map(|(parent, _)| parent))
        }
        CL_MEM_OFFSET => reply.value::<usize>(memory.parent().map_or(0, |(_, offset)| offset)),
        CL_MEM_USES_SVM_POINTER => {
            let allocation = host_address.and_then(|it| memory.context.shared_memory.find(it));
            reply.boolean(allocation.is_some_and(|(_, it)| it.placement == Placement::Svm))
        }
        CL_MEM_DEVICE_ADDRESS_EXT => {
            ensure!(
                memory.usage.has_device_address,
                CL_INVALID_OPERATION,
                "the object was not created with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
            );
            // From here on, kernels can reach the buffer without naming it.
            memory.zero_if_new(None);
            reply.array::<cl_ulong>(&vec![memory.address as u64; memory.context.devices.len()])
        }
        _ => reply.unknown(param_name),
    }
}

#[entry_point(clEnqueueUnmapMemObject)]
fn enqueue_unmap_mem_object(
    command_queue: Handle<Queue>,
    memobj: Handle<Memory>,
    mapped_ptr: Address,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let memory = memory_in(submission.context(), memobj)?;
    ensure!(memory.unmap(mapped_ptr.0), CL_INVALID_VALUE, "{mapped_ptr:?} is not mapped");
    checker().inspect(|checker| checker.note_unmap(mapped_ptr.0));
    let submitted = submission.submit(Command::empty(CL_COMMAND_UNMAP_MEM_OBJECT));
    submitted.inspect_err(|_| memory.map(mapped_ptr.0))
}

#[entry_point(clEnqueueMigrateMemObjects)]
fn enqueue_migrate_mem_objects(
    command_queue: Handle<Queue>,
    num_mem_objects: cl_uint,
    #[length(num_mem_objects)] mem_objects: InSlice<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    num_events_in_wait_list: cl_uint,
    #[length(num_events_in_wait_list)] event_wait_list: InSlice<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let submission = Submission::new(command_queue, event_wait_list, event)?;
    let handles = mem_objects.required("mem_objects")?;
    handles.iter().try_for_each(|&handle| memory_in(submission.context(), handle).map(drop))?;
    memory_flags::check_migration_flags(flags)?;
    submission.submit(Command::empty(CL_COMMAND_MIGRATE_MEM_OBJECTS))
}
