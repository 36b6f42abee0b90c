//! Turns work-item functions with a constant dimension into primitives. Nearly every kernel calls
//! them, and this way it loads and inlines nothing for that.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::BuilderError;
use inkwell::module::Module;
use inkwell::values::{BasicValueEnum, FunctionValue};

use super::values::{Call, call, delete_if_unused, primitive};

const FUNCTIONS: [(&str, &str); 8] = [
    ("_Z13get_global_idj", "__ferrocl_global_id"),
    ("_Z15get_global_sizej", "__ferrocl_global_size"),
    ("_Z17get_global_offsetj", "__ferrocl_global_offset"),
    ("_Z12get_local_idj", "__ferrocl_local_id"),
    ("_Z14get_local_sizej", "__ferrocl_local_size"),
    ("_Z23get_enqueued_local_sizej", "__ferrocl_enqueued_local_size"),
    ("_Z12get_group_idj", "__ferrocl_group_id"),
    ("_Z14get_num_groupsj", "__ferrocl_group_count"),
];

pub fn fold_constant_dimensions(module: &Module) -> Result<(), BuilderError> {
    let builder = module.get_context().create_builder();
    for (name, primitive_name) in FUNCTIONS {
        let Some(function) = module.get_function(name) else { continue };
        for site in Call::all_of(function) {
            let Some(BasicValueEnum::IntValue(dimension)) = site.arguments().next() else {
                continue;
            };
            if let Some(constant @ 0..3) = dimension.get_zero_extended_constant() {
                builder.position_before(&site.instruction());
                let dimension = module.get_context().i32_type().const_int(constant, false);
                let value = call(&builder, declare(module, primitive_name), &[dimension.into()])?;
                if let Some(BasicValueEnum::IntValue(value)) = value {
                    site.replace(&builder, value)?;
                }
            }
        }
        delete_if_unused(function);
    }
    Ok(())
}

fn declare<'ctx>(module: &Module<'ctx>, name: &str) -> FunctionValue<'ctx> {
    let context = module.get_context();
    let function_type = context.i64_type().fn_type(&[context.i32_type().into()], false);
    let function = primitive(module, name, function_type);
    // The value 0 makes `memory` mean `memory(none)`.
    for attribute in ["memory", "nounwind", "willreturn"] {
        let kind = Attribute::get_named_enum_kind_id(attribute);
        function.add_attribute(AttributeLoc::Function, context.create_enum_attribute(kind, 0));
    }
    function
}
