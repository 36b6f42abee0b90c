//! Tells whether code may reach memory that is neither an argument's nor a variable's.
//!
//! `ferrocl verify` must undo all that a launch writes. For most kernels, the arguments say where
//! that can be.

use ferrocl_abi::protocol::Tier;

use crate::ir::*;

/// The value of `Code::follows_pointers`, for a program as it was lifted.
pub fn follows_pointers(program: &Program, tier: Tier) -> bool {
    match tier {
        // Only the kernel itself is instrumented, and it may pass any pointer on.
        Tier::Checked => program.callees.values().any(writes_outside_its_variables),
        _ => program.functions().any(finds_pointer),
    }
}

fn finds_pointer(function: &Function) -> bool {
    let is_found = |value: Value| {
        let inst = &function[value];
        inst.ty == Type::Ptr
            && match inst.op {
                // An image's descriptor begins with the address of its pixels.
                Op::Load(_) => !matches!(function[inst.args[0]].op, Op::Query(Query::Image(_))),
                Op::Const(bits) => bits != 0,
                Op::Query(query) => matches!(query, Query::Argument(_)),
                Op::Offset { .. } => function.constant(inst.args[0]).is_some(),
                Op::Select | Op::Phi | Op::Call { .. } => false,
                op => !op.is_leaf(),
            }
    };
    function.blocks.keys().flat_map(|block| function.operands(block)).any(is_found)
}

fn writes_outside_its_variables(function: &Function) -> bool {
    function.instructions().any(|value| {
        let inst = &function[value];
        if !matches!(inst.op, Op::Store(_) | Op::Atomic(..) | Op::Copy | Op::Fill) {
            return false;
        }
        let mut base = inst.args[0];
        while let Op::Offset { .. } = function[base].op {
            base = function[base].args[0];
        }
        !matches!(function[base].op, Op::Storage(_))
    })
}
