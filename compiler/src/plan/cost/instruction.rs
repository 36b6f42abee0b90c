//! The cost of one instruction in a packet.

use crate::analysis::bundles::Bundle;
use crate::analysis::locality::CACHE_LINE;
use crate::ir::*;
use crate::plan::Plan;
use crate::plan::access::is_packed;
use crate::plan::serial::Turns;

/// Lanes up to this many bytes apart are one stream to the prefetcher.
const STREAM_STRIDE: u64 = 512;
/// Among many streams, each doubling of the lines that one takes at its turn adds this share. Fitted.
const BURST_PENALTY: f64 = 0.7;
/// So many more streams than the prefetcher follows double the cost of an access. Fitted.
const STREAMS_PER_DOUBLING: f64 = 48.0;

/// The registers for a row of `value` if it had the type `ty`. A pack's members share theirs.
fn registers_for(plan: &Plan, value: Value, ty: Type) -> f64 {
    plan.share_of_registers(ty, plan.packs.holding(value).map_or(1, |pack| pack.members.len()))
}

/// The vector registers that hold a value.
pub fn registers(plan: &Plan, value: Value) -> f64 {
    match plan.shapes[value].known() {
        Some(_) => 0.0,
        None => f64::from(plan.rows(value)) * registers_for(plan, value, plan.function[value].ty),
    }
}

/// For anything in `block` but the leader of a bundle.
pub fn cycles(plan: &Plan, block: Block, value: Value) -> f64 {
    let (function, costs) = (plan.function, &plan.cpu.throughput);
    let (inst, lanes) = (&function[value], f64::from(plan.packet.lanes()));
    let is_scalar = plan.shapes[value].known().is_some();
    let types = inst.args.iter().map(|&arg| function[arg].ty).chain([inst.ty]);
    let widest = types.clone().filter(|&ty| ty != BOOL).max_by_key(|ty| ty.bits()).unwrap_or(BOOL);
    let by_constant = inst.args.get(1).is_some_and(|&arg| function.constant(arg).is_some());
    let copies = f64::from(plan.rows(value))
        * if is_scalar { 1.0 } else { registers_for(plan, value, widest) };
    let is_emulated = !plan.cpu.has_wide_integers() && types.clone().any(|ty| ty == I64);
    let each = match inst.op {
        // In scalar code an exchange on the thread's own memory never fails, and is a plain store.
        Op::Atomic(atomic, Access { space: Space::Owned, .. })
            if lanes > 1.0
                && (atomic == Atomic::CompareExchange
                    || plan.turns(block, value) == Some(Turns::Loop)) =>
        {
            return costs.spilled_atomic * lanes;
        }
        Op::Atomic(..) => return costs.atomic * lanes,
        Op::Call { lanewise: true, .. } => costs.call,
        Op::Call { .. } | Op::HostCall | Op::Copy | Op::Fill => return costs.call * lanes,
        Op::Load(_) | Op::Store(_) if plan.shapes[inst.args[0]].known() != Some(0) => return 0.0,
        Op::Load(_) | Op::Store(_) => {
            return costs.near_access * f64::from(plan.rows(inst.args[0]));
        }
        Op::Barrier => return costs.barrier,
        // Mostly folded into an address.
        Op::Offset { .. } | Op::Cast(Cast::Bits | Cast::Widen) => 0.0,
        Op::Binary { op: Binary::FDiv, .. } | Op::Math(Math::Sqrt) => costs.float_divide,
        _ if inst.divides_integers() && !by_constant => match widest {
            _ if is_scalar => costs.scalar_divide,
            I64 => costs.wide_divide,
            _ => costs.vector_divide,
        },
        _ if is_scalar && !widest.is_float() => costs.scalar,
        _ if is_scalar => costs.vector,
        _ if inst.divides_integers() && is_emulated => costs.emulated_wide_divide,
        _ if inst.divides_integers() => costs.constant_divide,
        Op::Binary { op: Binary::Mul, .. } if is_emulated => costs.emulated_wide_multiply,
        Op::Cast(Cast::FromSigned | Cast::FromUnsigned | Cast::ToSigned | Cast::ToUnsigned)
            if is_emulated =>
        {
            costs.emulated_wide_convert
        }
        Op::Math(Math::FunnelLeft | Math::FunnelRight) => 3.0 * costs.vector,
        Op::Math(Math::PopCount | Math::LeadingZeros | Math::TrailingZeros) => costs.count_bits,
        _ => costs.vector,
    };
    each * copies
}

pub fn latency(plan: &Plan, inst: &Inst) -> f64 {
    let latency = &plan.cpu.latency;
    match inst.op {
        Op::Binary { op: Binary::SDiv | Binary::FDiv, .. } | Op::Math(Math::Sqrt) => latency.divide,
        Op::Binary { op, .. } if op == Binary::Mul || op.is_float() => latency.multiply,
        Op::Load(_) if plan.shapes[inst.args[0]].known().is_none() => latency.gather,
        Op::Load(_) => latency.load,
        Op::Math(Math::Fma) => latency.fma,
        Op::Math(Math::FunnelLeft | Math::FunnelRight) => latency.rotate,
        Op::Cast(Cast::Bits | Cast::Widen) | Op::Offset { .. } => 0.0,
        _ => 1.0,
    }
}

/// The factor on a bundle's cycles for what the prefetcher misses. It follows few streams, and many
/// only if each takes a line at its turn.
pub fn stream_penalty(plan: &Plan, block: Block, bundle: &Bundle) -> f64 {
    let (inst, streams) = (&plan.function[bundle.leader], plan.cpu.prefetch_streams);
    match plan.shapes[inst.args[0]].guess().map(i64::unsigned_abs) {
        _ if inst.op.access().is_some_and(|access| access.space != Space::Shared) => 1.0,
        Some(stride @ ..=STREAM_STRIDE)
            if plan.bundles.in_block(block).len() > streams && is_packed(plan, bundle) =>
        {
            let lines = stride * u64::from(plan.packet.columns()) / CACHE_LINE;
            1.0 + BURST_PENALTY * f64::from(lines.max(1).ilog2())
        }
        Some(..=STREAM_STRIDE) => 1.0,
        // In a loop, lanes that are far apart each walk through memory.
        _ if plan.graph[block].in_loop.is_some() => {
            1.0 + f64::from(plan.packet.lanes().saturating_sub(streams as u32))
                / STREAMS_PER_DOUBLING
        }
        _ => 1.0,
    }
}
