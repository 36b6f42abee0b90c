//! Estimates the cycles that a plan takes for one packet.
//!
//! Each block is priced by its throughput, its latency and its spills, and weighted by a guess of how
//! often it runs. A loop takes at least as long as the chain from one iteration to the next.

mod block;
mod frequency;
mod instruction;

use cranelift_codegen::entity::SecondaryMap;

use super::Plan;
use super::cpu::CpuModel;
use crate::analysis::locality::streams_by_itself;
use crate::analysis::{Shapes, Stride};
use crate::ir::graph::Graph;
use crate::ir::*;

/// A packet waits for its slowest lane: each doubling of the lanes adds this share. A guess.
const WAIT_PER_DOUBLING: f64 = 0.12;

/// What a plan costs.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub cycles: f64,
    /// Machine instructions, roughly.
    pub size: f64,
}

/// `data` are the shapes for a packet of ordinary width: they tell which branches follow data.
pub fn estimate(plan: &Plan, data: &Shapes) -> Estimate {
    let (function, graph, control) = (plan.function, plan.graph, &plan.shapes.control);
    let on_data = |block: Block| {
        let condition = function.blocks[block].terminator.condition();
        condition.is_some_and(|condition| follows_data(function, data, condition))
    };
    let mut weights = SecondaryMap::<Block, f64>::new();
    let mut costs = SecondaryMap::<Block, f64>::new();
    let mut size = 0.0;
    for &block in &graph.order {
        weights[block] = match block {
            ENTRY => 1.0,
            _ => weights[graph[block].parent] * frequency::relative_to_parent(plan, block),
        };
        // A loop's full copy serves only until its first lane leaves.
        let masked = plan.branches[block].is_always_masked
            || graph.loops_around(block).any(|header| control[header].loop_diverges);
        let own = block::estimate(plan, block, masked);
        costs[block] = weights[block] * (own.cycles + branch_cycles(plan, block, on_data(block)));
        size += own.size;
    }
    for &header in graph.order.iter().rev().filter(|&&block| graph.is_header(block)) {
        let blocks = graph.loop_blocks(header);
        let mut cycles: f64 = blocks.iter().map(|&block| std::mem::take(&mut costs[block])).sum();
        cycles = cycles.max(weights[header] * block::carried_latency(plan, header));
        if plan.packet.lanes() == 1 && streams_by_itself(function, graph, header) {
            cycles /= f64::from(plan.cpu.native_width() / 2);
        }
        if graph[header].exits.iter().any(|exit| on_data(exit.0)) {
            cycles *= 1.0 + WAIT_PER_DOUBLING * f64::from(plan.packet.lanes().ilog2());
        }
        costs[header] = cycles;
    }
    Estimate { cycles: plan.cpu.throughput.packet + costs.values().sum::<f64>(), size }
}

/// Whether each work-item's own data says when it leaves some loop.
pub fn has_loop_on_data(function: &Function, graph: &Graph, data: &Shapes) -> bool {
    let exits = graph.order.iter().flat_map(|&block| &graph[block].exits);
    exits
        .filter_map(|exit| function.blocks[exit.0].terminator.condition())
        .any(|condition| follows_data(function, data, condition))
}

/// A comparison of ids gives long runs of one outcome.
fn follows_data(function: &Function, data: &Shapes, condition: Value) -> bool {
    let inst = &function[condition];
    let varies = |arg: &Value| data[*arg].stride == Stride::Varying;
    match inst.op {
        Op::Compare(_) => inst.args.iter().any(varies),
        _ => inst.args.iter().any(|&arg| {
            matches!(function[arg].op, Op::Compare(_)) && function[arg].args.iter().any(varies)
        }),
    }
}

fn branch_cycles(plan: &Plan, block: Block, on_data: bool) -> f64 {
    let (graph, costs) = (plan.graph, &plan.cpu.throughput);
    let stays = graph[block].successors.iter().all(|&to| graph[to].in_loop == graph[block].in_loop);
    let strips = plan.packet.strips * plan.packet.rows;
    // Each strip has a mask from before the branch, and gets one for each side.
    let masks = costs.branch + 2.0 * costs.vector * f64::from(strips);
    let spilled = if plan.cpu.has_mask_registers() {
        (3 * strips).saturating_sub(CpuModel::MASK_REGISTERS)
    } else {
        0
    };
    match plan.shapes.control[block].diverges {
        _ if graph[block].successors.len() < 2 => 0.0,
        // A loop that ids bound runs mostly without masks.
        true if !stays && !on_data => masks,
        true => masks + costs.mask_spill * f64::from(spilled),
        false if stays && on_data => costs.data_branch,
        false => costs.branch,
    }
}
