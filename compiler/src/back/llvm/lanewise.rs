//! Arithmetic, for all the lanes of a packet.

use super::arithmetic::operate;
use super::masks::{Mask, Parts};
use super::values::Values;
use crate::ir::*;
use crate::llvm::{Opcode, Val};
use crate::plan::packs::{Members, Pack, operands};

/// The parts of `value`, which is in no pack.
pub fn compute(values: &Values, value: Value, mask: &Mask) -> Parts {
    let (b, function) = (values.b, values.plan.function);
    let (inst, shape) = (&function[value], values.plan.shapes[value]);
    let part = |part: u32| {
        let on = |form: &dyn Fn(Value) -> Val| {
            operate(b, function, inst, &inst.args.iter().map(|&arg| form(arg)).collect::<Parts>())
        };
        match inst.op {
            _ if shape.known().is_some() => {
                let result = on(&|arg| values.scalar(arg, part));
                // The first lane of a row may be idle, and overflow.
                let is_active = shape.is_uniform() || mask.is_full();
                if is_active && matches!(inst.op, Op::Binary { no_overflow: true, .. }) {
                    result.set_no_signed_wrap();
                }
                result
            }
            Op::Binary { op: Binary::And | Binary::Or | Binary::Xor, .. } => {
                on(&|arg| values.held_vector(arg, part))
            }
            Op::Select => select(values, inst, part),
            _ => values.masks.hold(on(&|arg| values.vector(arg, part))),
        }
    };
    values.part_indices(value).map(part).collect()
}

fn select(values: &Values, inst: &Inst, strip: u32) -> Val {
    let (b, function) = (values.b, values.plan.function);
    let held = |index: usize| values.held_vector(inst.args[index], strip);
    // How LLVM writes `&&` and `||`. Nothing is poison, so both sides may be looked at.
    match (inst.ty, function.constant(inst.args[1]), function.constant(inst.args[2])) {
        (BOOL, _, Some(0)) => b.binary(Opcode::LLVMAnd, held(0), held(1)),
        (BOOL, Some(1), _) => b.binary(Opcode::LLVMOr, held(0), held(2)),
        _ => b.select(values.vector(inst.args[0], strip), held(1), held(2)),
    }
}

/// The strips of a pack of arithmetic.
pub fn compute_pack(values: &Values, pack: &Pack) -> Parts {
    let function = values.plan.function;
    // The members differ only in their operands, so one that may shift by too much speaks for all.
    let may_exceed = |member: &&Value| {
        matches!(function[**member].op, Op::Binary { op, .. } if op.shifts())
            && !function.is_shift_amount(function[**member].args[1])
    };
    let inst = &function[*pack.members.iter().find(may_exceed).unwrap_or(&pack.leader)];
    let lists: Vec<Members> =
        (0..inst.args.len()).map(|index| operands(function, &pack.members, index)).collect();
    let strip = |strip: u32| {
        let args: Parts = lists.iter().map(|list| values.in_memory_order(list, strip)).collect();
        operate(values.b, function, inst, &args)
    };
    values.part_indices(pack.leader).map(strip).collect()
}

/// Calls the vector form of a lanewise function, once for each strip.
pub fn call(values: &Values, callee: Val, value: Value, mask: &Mask) -> Parts {
    let (b, inst) = (values.b, &values.plan.function[value]);
    let operand = |&arg: &Value, strip: u32| {
        let all = values.vector(arg, strip);
        // Junk in an idle lane could lead into a rare path, which is slow.
        mask.strip(strip).map_or(all, |active| {
            let one = b.cast(Opcode::LLVMUIToFP, b.int(1).ones(), values.scalar_type(arg));
            b.select(values.masks.truths(active), all, b.splat(one, values.plan.packet.width))
        })
    };
    let of_strip = |strip| {
        let operands: Parts = inst.args.iter().map(|arg| operand(arg, strip)).collect();
        b.call(values.part_type(value), callee, &operands)
    };
    values.part_indices(value).map(of_strip).collect()
}
