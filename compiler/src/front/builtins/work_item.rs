//! Turns work-item functions with a constant dimension into primitives. Nearly every kernel calls
//! them, and this way it loads and inlines nothing for that.

use crate::llvm::{Builder, Module, Place, Val};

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

pub fn fold_constant_dimensions(module: &Module) {
    let b = Builder::new(module);
    for (name, primitive) in FUNCTIONS {
        let Some(function) = module.function(name) else { continue };
        for call in function.call_sites().into_iter().filter(|call| call.ty().is_integer()) {
            let dimension = call.call_arguments().first().and_then(|first| first.constant_bits());
            if let Some(dimension @ 0..3) = dimension {
                b.insert_before(call);
                let primitive = declare(module, &b, primitive);
                b.replace_with_integer(
                    call,
                    b.call_function(primitive, &[b.i32(dimension as u32)]),
                );
            }
        }
        function.delete_if_unused();
    }
}

fn declare(module: &Module, b: &Builder, name: &str) -> Val {
    let function = module.declare(name, b.function_type(b.int(64), &[b.int(32)]));
    // The value 0 makes `memory` mean `memory(none)`.
    for attribute in ["memory", "nounwind", "willreturn"] {
        function.add_attribute(Place::Function, attribute, 0);
    }
    function
}
