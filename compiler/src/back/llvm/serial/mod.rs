//! What happens one work-item at a time: calls, atomics and long copies.

mod atomics;
mod spill;

use smallvec::smallvec;

use super::folds;
use super::masks::{Mask, Parts};
use super::memory::addresses::Addresses;
use super::memory::mark;
use super::symbols::Symbols;
use super::values::Values;
use crate::ir::*;
use crate::llvm::Val;
use crate::plan::serial::Turns;
use spill::Spill;

/// Runs `value` in each active lane, in their order.
pub fn emit(values: &Values, symbols: &Symbols, value: Value, turns: Turns, mask: &Mask) -> Parts {
    let (b, inst, packet) = (values.b, &values.plan.function[value], values.plan.packet);
    let scalar = |args: &[Val]| one_lane(values, symbols, value, args);
    match (turns, inst.op) {
        (Turns::Combined(fold), Op::Atomic(atomic, _)) => {
            let operands = folds::or_identity(values, inst.args[1], fold, mask);
            let total = b.extract(folds::reduce(b, operands, fold, packet.lanes()), b.i32(0));
            let old = b.splat(scalar(&[values.scalar(inst.args[0], 0), total]), packet.lanes());
            values.cut(atomics::updated(b, atomic, old, &[folds::scan(b, operands, fold, false)]))
        }
        (Turns::Unrolled, _) => {
            packet.all_strips().map(|strip| unrolled(values, inst, strip, mask, scalar)).collect()
        }
        (Turns::Loop, _) => in_loop(values, inst, mask, scalar),
        _ => smallvec![scalar(
            &inst.args.iter().map(|&arg| values.scalar(arg, 0)).collect::<Parts>()
        )],
    }
}

/// The value in one of the active lanes.
pub fn any_lane(values: &Values, value: Value, mask: &Mask) -> Val {
    if values.plan.shapes[value].is_uniform() {
        return values.scalar(value, 0);
    }
    Spill::of(values, value).lane(values.masks.lowest_bit(values.masks.all_bits(mask)))
}

fn one_lane(values: &Values, symbols: &Symbols, value: Value, args: &[Val]) -> Val {
    let (b, result) = (values.b, values.scalar_type(value));
    let with_size = |name: &str, types: &[_]| {
        b.intrinsic(name, types, &[args[0], args[1], args[2], b.int(1).zero()])
    };
    match values.plan.function[value].op {
        Op::Atomic(atomic, access) => atomics::emit(b, atomic, access, result, args),
        Op::Store(access) => mark(b.store(args[0], args[1]), access),
        Op::Call { callee, .. } => b.call(result, symbols.callees[callee], args),
        Op::HostCall => b.call(result, args[0], &args[1..]),
        Op::Copy => with_size("llvm.memmove", &[args[0].ty(), args[1].ty(), args[2].ty()]),
        Op::Fill => with_size("llvm.memset", &[args[0].ty(), args[2].ty()]),
        op => unreachable!("`{op}` has a vector form"),
    }
}

/// One strip of an access whose address is the first operand.
fn unrolled(
    values: &Values,
    inst: &Inst,
    strip: u32,
    mask: &Mask,
    scalar: impl Fn(&[Val]) -> Val,
) -> Val {
    let (b, masks) = (values.b, values.masks);
    let addresses = Addresses::of(values, inst.args[0], 0, strip).read_from_stack(masks);
    let operands: Parts = inst.args[1..].iter().map(|&arg| values.vector(arg, strip)).collect();
    let lane = |(lane, address)| {
        let operands = operands.iter().map(|&operand| b.extract(operand, b.i32(lane)));
        scalar(&[address].into_iter().chain(operands).collect::<Parts>())
    };
    b.vector_of(
        &(0..).zip(addresses.of_lanes(masks, mask.strip(strip))).map(lane).collect::<Vec<_>>(),
    )
}

fn in_loop(values: &Values, inst: &Inst, mask: &Mask, scalar: impl Fn(&[Val]) -> Val) -> Parts {
    let spill =
        |&arg: &Value| (!values.plan.shapes[arg].is_uniform()).then(|| Spill::of(values, arg));
    let spills: Vec<Option<Spill>> = inst.args.iter().map(spill).collect();
    let results = (inst.ty != Type::Void).then(|| Spill::zeroed(values, inst.ty));
    values.masks.for_each_bit(values.masks.all_bits(mask), |lane| {
        let operand = |(&arg, spill): (&Value, &Option<Spill>)| {
            spill.map_or_else(|| values.scalar(arg, 0), |spill| spill.lane(lane))
        };
        let result = scalar(&inst.args.iter().zip(&spills).map(operand).collect::<Parts>());
        results.inspect(|results| results.set_lane(lane, result));
    });
    results.map(|results| values.cut(results.whole())).unwrap_or_default()
}
