//! Describes a kernel, from the metadata that both front ends write as Clang does.

use ferrocl_abi::signature::{
    Argument, ArgumentKind, DEFAULT_SUB_GROUP_SIZE, ImageAccess, ImageKind, KernelSignature,
    SUB_GROUP_SIZES,
};

use super::call_graph::CallGraph;
use super::{globals, space};
use crate::Failure;
use crate::llvm::{Layout, Place, Val};

/// Marks a kernel or an import that came from SPIR-V. The API reports no attributes of such a kernel.
pub const FROM_IL: &str = "ferrocl-from-il";

/// The metadata in which the SPIR-V reader puts `SubgroupsPerWorkgroup`.
pub const SUB_GROUP_COUNT: &str = "ferrocl_sub_group_count";

pub fn describe(
    layout: Layout,
    graph: &CallGraph,
    function: Val,
) -> Result<KernelSignature, Failure> {
    let kernel = Kernel { function };
    let arguments = kernel.arguments(layout)?;
    let required_group_size = kernel.integers("reqd_work_group_size").try_into().ok();
    let required_sub_group_count = kernel.integers(SUB_GROUP_COUNT).first().copied();
    let mut required_sub_group_size = kernel.integers("intel_reqd_sub_group_size").first().copied();
    if let (Some(group), Some(count)) = (required_group_size, required_sub_group_count) {
        required_sub_group_size =
            kernel.sub_group_size_for(group, count, required_sub_group_size)?;
    }
    if let Some(size) = required_sub_group_size.filter(|size| !SUB_GROUP_SIZES.contains(size)) {
        return Err(kernel.refusal(&format!(
            "requires sub-groups of {size}; the supported sizes are {SUB_GROUP_SIZES:?}"
        )));
    }
    let uniform = function.text_attribute("uniform-work-group-size");
    let mut signature = KernelSignature {
        name: function.name(),
        argument_bytes: arguments.last().map_or(0, |last| last.offset + last.size),
        arguments,
        attributes: kernel.attributes(),
        required_group_size,
        required_sub_group_size,
        required_sub_group_count,
        uniform_groups: uniform.is_some_and(|value| value != "false"),
        local_bytes: 0,
        private_bytes: 0,
        observes_groups: false,
        uses_sub_groups: false,
        uses_printf: false,
        uses_device_queues: false,
    };
    signature.observes_groups = signature.arguments.iter().any(|a| a.kind == ArgumentKind::Local);
    for (value, node) in graph.reached_from(function) {
        if value.is_variable() && value.ty().address_space() == space::LOCAL {
            let (size, alignment) = globals::size_and_alignment(layout, value);
            let room = size.next_multiple_of(alignment);
            signature.local_bytes = signature.local_bytes.saturating_add(room);
            signature.observes_groups = true;
        }
        signature.private_bytes = signature.private_bytes.saturating_add(node.private_bytes);
        signature.observes_groups |= node.observes_groups;
        signature.uses_sub_groups |= node.uses_sub_groups;
        signature.uses_printf |= node.uses_printf;
        signature.uses_device_queues |= node.uses_device_queues;
    }
    Ok(signature)
}

struct Kernel {
    function: Val,
}

impl Kernel {
    fn refusal(&self, reason: &str) -> Failure {
        let kernel = self.function;
        Failure(format!(
            "{}error: kernel '{}' {reason}\n",
            kernel.diagnostic_prefix(),
            kernel.name()
        ))
    }

    /// The size that the kernel must require, so that `group` has `count` sub-groups.
    fn sub_group_size_for(
        &self,
        group: [u32; 3],
        count: u32,
        required: Option<u32>,
    ) -> Result<Option<u32>, Failure> {
        let items = group.into_iter().fold(1, u32::saturating_mul);
        let fits = |size: u32| items.div_ceil(size.max(1)) == count;
        if fits(required.unwrap_or(DEFAULT_SUB_GROUP_SIZE)) {
            return Ok(required);
        }
        let size = SUB_GROUP_SIZES.into_iter().find(|&size| required.is_none() && fits(size));
        let reason =
            format!("requires {count} sub-groups, which its {items} work-items cannot form");
        size.map(Some).ok_or_else(|| self.refusal(&reason))
    }

    fn integers(&self, kind: &str) -> Vec<u32> {
        let values = self.function.attached(kind).into_iter();
        values.filter_map(Val::constant_bits).map(|value| value as u32).collect()
    }

    /// The metadata of `kind`, as a string for each argument.
    fn strings(&self, kind: &str) -> Vec<String> {
        let values = self.function.attached(kind).into_iter();
        let mut strings: Vec<_> = values.filter_map(Val::metadata_text).collect();
        strings.resize(self.function.parameters().len(), String::new());
        strings
    }

    fn arguments(&self, layout: Layout) -> Result<Vec<Argument>, Failure> {
        let [names, types, base_types, accesses, qualifiers] =
            ["name", "type", "base_type", "access_qual", "type_qual"]
                .map(|kind| self.strings(&format!("kernel_arg_{kind}")));
        let spaces = self.integers("kernel_arg_addr_space");
        let mut end = 0_u32;
        let mut arguments = Vec::new();
        for (index, (name, type_name)) in names.into_iter().zip(types).enumerate() {
            let has = |qualifier| qualifiers[index].split(' ').any(|given| given == qualifier);
            let space = spaces.get(index).copied().unwrap_or_default();
            let kind = match has("pipe") {
                true => Some(ArgumentKind::Pipe { writes: accesses[index] == "write_only" }),
                false => kind(&base_types[index], &accesses[index], space),
            };
            let Some(kind) = kind else {
                return Err(self.refusal(&format!("has '{name}', whose type is not supported")));
            };
            let offset = end;
            let size = self.parameter_size(layout, index);
            end = u32::try_from(size + u64::from(offset))
                .map_err(|_| self.refusal("has arguments of more than 4 GiB"))?;
            arguments.push(Argument {
                kind,
                offset,
                size: end - offset,
                name,
                type_name,
                is_const: has("const"),
                is_restrict: has("restrict"),
                is_volatile: has("volatile"),
            });
        }
        Ok(arguments)
    }

    fn parameter_size(&self, layout: Layout, index: usize) -> u64 {
        let by_value = self.function.type_attribute(Place::Parameter(index), "byval");
        layout.size(by_value.unwrap_or_else(|| self.function.parameters()[index].ty()))
    }

    fn attributes(&self) -> String {
        if self.function.text_attribute(FROM_IL).is_some() {
            return String::new();
        }
        let sizes = ["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"];
        let sizes = sizes.into_iter().filter_map(|kind| {
            let values: Vec<_> = self.integers(kind).iter().map(u32::to_string).collect();
            (!values.is_empty()).then(|| format!("{kind}({})", values.join(",")))
        });
        let hint = self.type_hint().map(|name| format!("vec_type_hint({name})"));
        sizes.chain(hint).collect::<Vec<_>>().join(" ")
    }

    fn type_hint(&self) -> Option<String> {
        let [sample, signed] = self.function.attached("vec_type_hint")[..] else {
            return None;
        };
        let (element, count) = (sample.ty().scalar(), sample.ty().lanes());
        let count = count.map(|count| count.to_string()).unwrap_or_default();
        let size = (element.scalar_bits()? / 8).checked_ilog2()? as usize;
        let (sign, name) = match element.is_float() {
            true => ("", *["", "half", "float", "double"].get(size)?),
            false => {
                let sign = if signed.constant_bits() == Some(0) { "u" } else { "" };
                (sign, *["char", "short", "int", "long"].get(size)?)
            }
        };
        Some(format!("{sign}{name}{count}"))
    }
}

fn kind(base_type: &str, access: &str, address_space: u32) -> Option<ArgumentKind> {
    let access = match access {
        "read_only" => Some(ImageAccess::ReadOnly),
        "write_only" => Some(ImageAccess::WriteOnly),
        "read_write" => Some(ImageAccess::ReadWrite),
        _ => None,
    };
    if let Some(access) = access {
        let image = match base_type {
            "image1d_t" => ImageKind::Image1d,
            "image1d_buffer_t" => ImageKind::Image1dBuffer,
            "image1d_array_t" => ImageKind::Image1dArray,
            "image2d_t" | "image2d_depth_t" => ImageKind::Image2d,
            "image2d_array_t" | "image2d_array_depth_t" => ImageKind::Image2dArray,
            "image3d_t" => ImageKind::Image3d,
            _ => return None,
        };
        return Some(ArgumentKind::Image(image, access));
    }
    match (base_type, address_space) {
        ("sampler_t", _) => Some(ArgumentKind::Sampler),
        ("queue_t", _) => Some(ArgumentKind::Queue),
        ("clk_event_t", _) => None,
        (_, space::GLOBAL) => Some(ArgumentKind::Global),
        (_, space::CONSTANT) => Some(ArgumentKind::Constant),
        (_, space::LOCAL) => Some(ArgumentKind::Local),
        _ => Some(ArgumentKind::Value),
    }
}
