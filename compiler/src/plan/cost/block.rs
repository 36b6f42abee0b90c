//! The cost of one run of a block, and the latency of one iteration of a loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Estimate;
use super::instruction::{self, latency, registers, stream_penalty};
use crate::analysis::induction::counter_step;
use crate::ir::*;
use crate::plan::Plan;

/// Instructions in a loop so short that its spills lie on the path between iterations.
const TIGHT_LOOP: usize = 100;
/// The share of the shorter of work and waiting that the longer does not hide. Fitted.
const UNHIDDEN: f64 = 0.5;

/// Leaves out the block's terminator.
pub fn estimate(plan: &Plan, block: Block, masked: bool) -> Estimate {
    let (function, data) = (plan.function, &plan.function.blocks[block]);
    let mut depths: FxHashMap<Value, f64> = FxHashMap::default();
    let (mut cycles, mut instructions, mut size, mut deepest) =
        (spills(plan, block), 0.0, 0.0, 0.0f64);
    for &value in &data.body {
        let (inst, pack) = (&function[value], plan.packs.holding(value));
        let own = registers(plan, value).max(if pack.is_some() { 0.0 } else { 1.0 });
        instructions += own;
        if let Some(bundle) = plan.bundles.led_by(value) {
            let access = plan.access(block, bundle, masked);
            cycles += access.cycles * stream_penalty(plan, block, bundle);
            size += access.size;
        } else {
            cycles += instruction::cycles(plan, block, value);
            size += own;
        }
        if let Some(pack) = pack.filter(|pack| pack.leader == value) {
            cycles += plan.cpu.throughput.shuffle
                * f64::from(pack.shuffles * plan.packet.strips * plan.rows(value));
        }
        let ready = inst.args.iter().filter_map(|arg| depths.get(arg)).fold(0.0, |a, &b| b.max(a));
        depths.insert(value, ready + latency(plan, inst));
        deepest = deepest.max(depths[&value]);
    }
    let waiting = deepest * instructions / (instructions + plan.cpu.overlap_window);
    Estimate { cycles: cycles.max(waiting) + UNHIDDEN * cycles.min(waiting), size }
}

/// The cycles that values which find no register cost in `block`.
fn spills(plan: &Plan, block: Block) -> f64 {
    let (function, graph, costs) = (plan.function, plan.graph, &plan.cpu.throughput);
    let (data, available) = (&function.blocks[block], f64::from(plan.cpu.vector_registers));
    let held = |value: &Value| registers(plan, *value);
    let mut last_uses = FxHashMap::default();
    for &value in &data.body {
        last_uses.extend(function[value].args.iter().map(|&arg| (arg, value)));
    }
    last_uses.extend(data.terminator.operands().map(|value| (value, value)));
    let defined: FxHashSet<Value> = data.body.iter().copied().collect();
    let mut live: f64 = last_uses.keys().filter(|value| !defined.contains(value)).map(held).sum();
    // A divergent loop holds its mask, and the results of the lanes that have left.
    if let Some(header) =
        graph[block].in_loop.filter(|&header| plan.shapes.control[header].loop_diverges)
    {
        let results = graph[header].exits.iter().flat_map(|exit| &function.blocks[exit.1].params);
        live += results.map(held).sum::<f64>() + f64::from(plan.packet.strips * plan.packet.rows);
    }
    let is_header = graph.is_header(block);
    let is_tight =
        is_header && graph.loop_blocks(block).len() <= 2 && data.body.len() <= TIGHT_LOOP;
    let (spill, mut cycles) = (if is_tight { costs.loop_spill } else { costs.spill }, 0.0);
    for value in &data.body {
        cycles += held(value) * spill * (1.0 - available / live.max(available));
        for arg in &function[*value].args {
            // What comes from outside a loop is needed again in its next iteration.
            let dies = !is_header || defined.contains(arg) || data.params.contains(arg);
            if dies && last_uses.get(arg) == Some(value) {
                last_uses.remove(arg);
                live -= held(arg);
            }
        }
        live += held(value);
    }
    let carried: f64 = data.params.iter().filter(|_| is_header).map(held).sum();
    cycles + costs.carried_spill * (carried + 2.0 - available).max(0.0)
}

/// The cycles of the longest chain from one iteration to the next.
pub fn carried_latency(plan: &Plan, header: Block) -> f64 {
    let (function, blocks) = (plan.function, &plan.function.blocks);
    // A counter runs ahead of the work that it addresses.
    let is_counter = |index: usize| counter_step(function, plan.graph, header, index).is_some();
    let carried = blocks[header].params.iter().enumerate().filter(|&(index, _)| !is_counter(index));
    let mut depths: FxHashMap<Value, f64> = carried.map(|(_, &param)| (param, 0.0)).collect();
    let mut longest = 0.0f64;
    for &block in plan.graph.loop_blocks(header) {
        for &value in &blocks[block].body {
            let inst = &function[value];
            let ready =
                inst.args.iter().filter_map(|arg| depths.get(arg).copied()).reduce(f64::max);
            depths.extend(ready.map(|ready| (value, ready + latency(plan, inst))));
        }
        for edge in &blocks[block].terminator.edges {
            for (arg, &param) in edge.args.iter().zip(&blocks[edge.to].params) {
                let Some(&depth) = depths.get(arg) else { continue };
                match edge.to == header {
                    true => longest = longest.max(depth),
                    false => _ = depths.insert(param, depth),
                }
            }
        }
    }
    longest
}
