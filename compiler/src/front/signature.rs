//! Describes a kernel, from the metadata that both front ends write as Clang does.

use ferrocl_abi::signature::{
    Argument, ArgumentKind, ImageAccess, ImageKind, KernelSignature, SUB_GROUP_SIZES,
};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Module;
use inkwell::targets::TargetData;
use inkwell::types::AnyTypeEnum;
use inkwell::values::FunctionValue;

use super::call_graph::CallGraph;
use super::{globals, space};
use crate::Failure;
use crate::llvm::checked::{self, Value};

/// Marks a kernel that came from SPIR-V, for which the API reports no attributes.
pub const FROM_IL: &str = "ferrocl-from-il";

pub fn describe<'c>(
    module: &Module<'c>,
    layout: &TargetData,
    graph: &CallGraph<'c>,
    function: FunctionValue<'c>,
) -> Result<KernelSignature, Failure> {
    let kernel = Kernel { module, function };
    let arguments = kernel.arguments(layout)?;
    let required_sub_group_size = kernel.integers("intel_reqd_sub_group_size").first().copied();
    if let Some(size) = required_sub_group_size.filter(|size| !SUB_GROUP_SIZES.contains(size)) {
        return Err(kernel.refusal(&format!(
            "requires sub-groups of {size}; the supported sizes are {SUB_GROUP_SIZES:?}"
        )));
    }
    let uniform = checked::string_attribute(function, "uniform-work-group-size");
    let mut signature = KernelSignature {
        name: checked::name_of(function),
        argument_bytes: arguments.last().map_or(0, |last| last.offset + last.size),
        arguments,
        attributes: kernel.attributes(),
        required_group_size: kernel.integers("reqd_work_group_size").try_into().ok(),
        required_sub_group_size,
        uniform_groups: uniform.is_some_and(|value| value != "false"),
        local_bytes: 0,
        private_bytes: 0,
        observes_groups: false,
        uses_sub_groups: false,
        uses_printf: false,
    };
    signature.observes_groups = signature.arguments.iter().any(|a| a.kind == ArgumentKind::Local);
    for (value, node) in graph.reached_from(Value::of(function)) {
        if let Some(local) = value.as_variable().filter(|v| globals::is_in(v, space::LOCAL)) {
            let (size, alignment) = globals::size_and_alignment(layout, &local);
            let room = size.next_multiple_of(alignment);
            signature.local_bytes = signature.local_bytes.saturating_add(room);
            signature.observes_groups = true;
        }
        signature.private_bytes = signature.private_bytes.saturating_add(node.private_bytes);
        signature.observes_groups |= node.observes_groups;
        signature.uses_sub_groups |= node.uses_sub_groups;
        signature.uses_printf |= node.uses_printf;
    }
    Ok(signature)
}

struct Kernel<'a, 'c> {
    module: &'a Module<'c>,
    function: FunctionValue<'c>,
}

impl Kernel<'_, '_> {
    fn refusal(&self, reason: &str) -> Failure {
        let kernel = Value::of(self.function);
        Failure(format!("{}error: kernel '{}' {reason}\n", kernel.place(), kernel.name()))
    }

    fn integers(&self, kind: &str) -> Vec<u32> {
        let values = checked::attached(self.module, self.function, kind).into_iter();
        values.filter_map(Value::as_integer).map(|value| value as u32).collect()
    }

    /// One for each argument.
    fn strings(&self, kind: &str) -> Vec<String> {
        let values = checked::attached(self.module, self.function, kind).into_iter();
        let mut strings: Vec<_> = values.filter_map(Value::as_string).collect();
        strings.resize(self.function.count_params() as usize, String::new());
        strings
    }

    fn arguments(&self, layout: &TargetData) -> Result<Vec<Argument>, Failure> {
        let [names, types, base_types, accesses, qualifiers] =
            ["name", "type", "base_type", "access_qual", "type_qual"]
                .map(|kind| self.strings(&format!("kernel_arg_{kind}")));
        let spaces = self.integers("kernel_arg_addr_space");
        let mut end = 0_u32;
        let mut arguments = Vec::new();
        for (index, (name, type_name)) in names.into_iter().zip(types).enumerate() {
            let has = |qualifier| qualifiers[index].split(' ').any(|given| given == qualifier);
            let space = spaces.get(index).copied().unwrap_or_default();
            let kind = kind(&base_types[index], &accesses[index], space).filter(|_| !has("pipe"));
            let Some(kind) = kind else {
                return Err(self.refusal(&format!("has '{name}', whose type is not supported")));
            };
            let offset = end;
            let size = self.parameter_size(layout, index as u32);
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

    fn parameter_size(&self, layout: &TargetData, index: u32) -> u64 {
        let by_value = Attribute::get_named_enum_kind_id("byval");
        if let Some(pointee) =
            self.function.get_enum_attribute(AttributeLoc::Param(index), by_value)
        {
            return layout.get_abi_size(&pointee.get_type_value());
        }
        self.function.get_nth_param(index).map_or(0, |value| layout.get_abi_size(&value.get_type()))
    }

    fn attributes(&self) -> String {
        if checked::string_attribute(self.function, FROM_IL).is_some() {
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
        let [sample, signed] = checked::attached(self.module, self.function, "vec_type_hint")[..]
        else {
            return None;
        };
        let (element, count) = match sample.value_type() {
            AnyTypeEnum::VectorType(vector) => {
                (Value::of(vector.get_element_type().const_zero()), vector.get_size().to_string())
            }
            _ => (sample, String::new()),
        };
        let (sign, name) = match element.value_type() {
            AnyTypeEnum::IntType(integer) => {
                let names = ["char", "short", "int", "long"];
                let sign = if signed.as_integer() == Some(0) { "u" } else { "" };
                (sign, *names.get((integer.get_bit_width() / 8).checked_ilog2()? as usize)?)
            }
            AnyTypeEnum::FloatType(float) => match float.get_bit_width() {
                16 => ("", "half"),
                32 => ("", "float"),
                _ => ("", "double"),
            },
            _ => return None,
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
        ("queue_t" | "clk_event_t", _) => None,
        (_, space::GLOBAL) => Some(ArgumentKind::Global),
        (_, space::CONSTANT) => Some(ArgumentKind::Constant),
        (_, space::LOCAL) => Some(ArgumentKind::Local),
        _ => Some(ArgumentKind::Value),
    }
}
