//! `cl_khr_command_buffer_mutable_dispatch`: changing a recorded launch, and asking about it.

use super::command_buffer::command_of;
use super::kernel::{set_exec_info, set_svm_argument, set_value_argument};
use super::launch::sizes;
use super::prelude::*;
use crate::api::ffi::handle::Kind;
use crate::runtime::command_buffer::{CommandBuffer, Dispatch, MutableCommand};
use crate::runtime::launch::Range;

/// Everything about a launch can be updated.
pub const UPDATABLE_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

impl Kind for MutableCommand {
    const NAME: &str = "mutable command";
    const INVALID: cl_int = CL_INVALID_MUTABLE_COMMAND_KHR;

    fn context(command: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&command.queue.context)
    }
}

/// `cl_mutable_dispatch_arg_khr`, and `cl_mutable_dispatch_exec_info_khr` too.
#[derive(Clone, Copy)]
#[repr(C)]
struct Setting {
    /// An argument's index, or the name of some execution information.
    key: cl_uint,
    size: usize,
    value: In<u8>,
}

/// `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Config {
    command: Handle<MutableCommand>,
    num_args: cl_uint,
    num_svm_args: cl_uint,
    num_exec_infos: cl_uint,
    work_dim: cl_uint,
    arg_list: In<Setting>,
    arg_svm_list: In<Setting>,
    exec_info_list: In<Setting>,
    global_work_offset: In<usize>,
    global_work_size: In<usize>,
    local_work_size: In<usize>,
}

const _: () = assert!(size_of::<Config>() == size_of::<cl_mutable_dispatch_config_khr>());
const _: () = assert!(size_of::<Setting>() == size_of::<cl_mutable_dispatch_arg_khr>());

impl Config {
    /// Checks that the command was recorded to allow each change.
    fn check_allowed(&self, updatable: cl_mutable_dispatch_fields_khr) -> Result<()> {
        let has_arguments = self.num_args > 0 || self.num_svm_args > 0;
        for (is_changed, field, what) in [
            (!self.global_work_offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "offset"),
            (!self.global_work_size.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (!self.local_work_size.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (has_arguments, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (self.num_exec_infos > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information"),
        ] {
            ensure!(
                !is_changed || updatable & field != 0,
                CL_INVALID_OPERATION,
                "the updatable fields of command {:?}, {updatable:#x}, leave out its {what}",
                self.command
            );
        }
        Ok(())
    }

    fn updated_range(&self, old: &Range) -> Result<Range> {
        let (given, dimensions) = (u64::from(self.work_dim), old.dimensions);
        ensure!(
            given == 0 || given == dimensions,
            CL_INVALID_OPERATION,
            "work_dim is {given}, the command was recorded with {dimensions}"
        );
        let read = |list: In<usize>, unused| {
            // SAFETY: each list of sizes has an element for each of the command's dimensions.
            sizes(unsafe { list.as_slice_of(dimensions as usize) }, unused)
        };
        let new = Range {
            dimensions,
            offset: read(self.global_work_offset, 0).unwrap_or(old.offset),
            global: read(self.global_work_size, 1).unwrap_or(old.global),
            local: read(self.local_work_size, 1).or(old.local),
        };
        ensure!(
            new.is_uniform() == old.is_uniform(),
            CL_INVALID_OPERATION,
            "the update changes whether the local size divides the global size, {:?}",
            new.global
        );
        Ok(new)
    }

    /// Returns the launch with this configuration's changes.
    fn apply(&self, old: &Dispatch) -> Result<Dispatch> {
        let (kernel, range) = (old.kernel.duplicate(), self.updated_range(&old.range)?);
        let settings = |list: In<Setting>, count: cl_uint, name| {
            // SAFETY: the configuration counts each of its lists.
            let list = unsafe { list.as_slice_of::<Setting>(count as usize) };
            list.optional(name, CL_INVALID_VALUE).map(<[_]>::to_vec)
        };
        for Setting { key, size, value } in settings(self.arg_list, self.num_args, "arg_list")? {
            // SAFETY: the two are as the parameters of `clSetKernelArg`.
            set_value_argument(&kernel, key, unsafe { value.as_slice_of(size) })?;
        }
        for pointer in settings(self.arg_svm_list, self.num_svm_args, "arg_svm_list")? {
            set_svm_argument(&kernel, pointer.key, pointer.value.address())?;
        }
        for info in settings(self.exec_info_list, self.num_exec_infos, "exec_info_list")? {
            // SAFETY: the two are as the parameters of `clSetKernelExecInfo`.
            set_exec_info(&kernel, info.key, unsafe { info.value.as_slice_of(info.size) })?;
        }
        Ok(Dispatch { kernel, range })
    }
}

#[entry_point(clUpdateMutableCommandsKHR)]
fn update_mutable_commands(
    command_buffer: Handle<CommandBuffer>,
    num_configs: cl_uint,
    #[length(num_configs)] config_types: InSlice<cl_command_buffer_update_type_khr>,
    #[length(num_configs)] configs: InSlice<In<Config>>,
) -> Result<()> {
    let buffer = command_buffer.get()?;
    ensure!(
        buffer.settings.is_mutable,
        CL_INVALID_OPERATION,
        "the command buffer was created without CL_COMMAND_BUFFER_MUTABLE_KHR"
    );
    let types = config_types.optional("config_types", CL_INVALID_VALUE)?;
    let pointers = configs.optional("configs", CL_INVALID_VALUE)?;
    let (mut configs, mut commands) = (Vec::new(), Vec::new());
    for (index, (&config_type, pointer)) in types.iter().zip(pointers).enumerate() {
        let is_known = config_type == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
        ensure!(is_known, CL_INVALID_VALUE, "config_types[{index}] is {config_type:#x}");
        let config =
            pointer.read().ok_or_else(|| error!(CL_INVALID_VALUE, "configs[{index}] is NULL"))?;
        let command = command_of(&buffer, config.command, CL_INVALID_MUTABLE_COMMAND_KHR)?;
        config.check_allowed(command.settings.updatable)?;
        configs.push(config);
        commands.push(command);
    }
    buffer.update(&commands, |index, dispatch| configs[index].apply(dispatch))
}

#[entry_point(clGetMutableCommandInfoKHR)]
fn get_mutable_command_info(
    command: Handle<MutableCommand>,
    param_name: cl_mutable_command_info_khr,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let command = command.get()?;
    let Some(buffer) = command.buffer() else {
        bail!(CL_INVALID_MUTABLE_COMMAND_KHR, "the command's buffer has been released");
    };
    let range = buffer.dispatch(&command).range;
    let reply = Reply::new(param_value, param_value_size_ret);
    let sizes = |all: [u64; 3]| {
        reply.array::<usize>(&all.map(|size| size as usize)[..range.dimensions as usize])
    };
    match param_name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => reply.handle(&command.queue),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => reply.handle(&buffer),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => {
            reply.value::<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL)
        }
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => reply.array::<u64>(&command.settings.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => reply.handle(&command.settings.kernel),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => reply.value::<cl_uint>(range.dimensions as cl_uint),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(range.local.unwrap_or_default()),
        _ => reply.unknown(param_name),
    }
}
