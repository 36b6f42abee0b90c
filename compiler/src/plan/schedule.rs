//! Orders long stretches of arithmetic so that their values fit in the registers.
//!
//! Code on wide source vectors takes each step in all components before the next step, so it keeps
//! them all alive, for every lane. But the components seldom meet. Such independent *strands* are
//! run in batches instead, each with as many as the registers hold.
//!
//! ```text
//! a1 b1 c1 d1 a2 b2 c2 d2    becomes    a1 b1 a2 b2 c1 d1 c2 d2
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::View;
use super::packs::Packs;
use crate::analysis::sets::DisjointSets;
use crate::ir::*;

/// Instructions in a strand that is worth keeping apart from others.
const LONG: usize = 8;
/// Instructions in a strand that is taken for the common beginning of later ones.
const COMMON: usize = 32;
/// Registers by which a batch may exceed those that there are.
const SPILLS: u32 = 2;

/// A new body for each block that gains from one.
pub fn reorder(view: &View, packs: &Packs) -> Vec<(Block, Vec<Value>)> {
    if view.packet.lanes() == 1 {
        return Vec::new();
    }
    let is_movable =
        |value: &Value| view.function[*value].op.is_arithmetic() && packs.holding(*value).is_none();
    let of_block = |&block: &Block| {
        let old = &view.function.blocks[block].body;
        let mut new = old.clone();
        for mut rest in new.split_mut(|value| !is_movable(value)) {
            while rest.len() >= 2 * LONG {
                let strands = strands(view, rest);
                let (stretch, after) = rest.split_at_mut(strands.len());
                batch(view, stretch, &strands);
                rest = after;
            }
        }
        (new != *old).then_some((block, new))
    };
    view.graph.order.iter().filter_map(of_block).collect()
}

/// The strand of each instruction, up to where long ones meet. A strand is named by the position of
/// its first instruction. Scalar instructions that need no strand are in none.
fn strands(view: &View, run: &[Value]) -> Vec<Option<usize>> {
    // Grown as needed, since a long run may be cut many times.
    let (mut sets, mut lengths) = (DisjointSets::new(0), Vec::new());
    let mut positions: FxHashMap<Value, usize> = FxHashMap::default();
    for (position, &value) in run.iter().enumerate() {
        let found = view.function[value].args.iter().filter_map(|arg| positions.get(arg));
        let mut joined: Vec<usize> = found.map(|&earlier| sets.find(earlier)).collect();
        joined.sort_unstable();
        joined.dedup();
        let length = 1 + joined.iter().map(|&strand| lengths[strand]).sum::<usize>();
        let is_nearly_all = length > COMMON && 4 * length > 3 * positions.len();
        if is_nearly_all || joined.iter().filter(|&&strand| lengths[strand] >= LONG).count() > 1 {
            break;
        }
        sets.add();
        lengths.push(0);
        if !joined.is_empty() || view.shapes[value].known().is_none() {
            positions.insert(value, position);
            joined.iter().for_each(|&strand| sets.join(strand, position));
            lengths[sets.find(position)] = length;
        }
    }
    run[..lengths.len()].iter().map(|value| Some(sets.find(*positions.get(value)?))).collect()
}

fn batch(view: &View, stretch: &mut [Value], strands: &[Option<usize>]) {
    let (needs, available) = (register_needs(view, stretch, strands), view.cpu.vector_registers);
    if stretch.len() < LONG * needs.len() {
        return;
    }
    // Strands that do not fit even alone still hide each other's latency in pairs.
    let capped = |need: u32| need.min(available / 2);
    // A few spills cost less than one more batch, and a short last batch would wait on latency.
    let total: u32 = needs.iter().map(|need| capped(need.1)).sum();
    let (count, mut used) = (total.div_ceil(available + SPILLS), 0);
    let mut batches = FxHashMap::default();
    for (strand, need) in needs {
        batches.insert(strand, used * count / total.max(1));
        used += capped(need);
    }
    let batch_of = |strand: &Option<usize>| strand.map_or(0, |strand| batches[&strand]);
    let mut sorted: Vec<_> = strands.iter().map(batch_of).zip(stretch.iter().copied()).collect();
    sorted.sort_by_key(|pair| pair.0);
    stretch.iter_mut().zip(sorted).for_each(|(place, pair)| *place = pair.1);
}

/// The most registers that each strand's own values take at once, in the order of the strands.
fn register_needs(view: &View, stretch: &[Value], strands: &[Option<usize>]) -> Vec<(usize, u32)> {
    let registers = |value: Value| view.registers_holding(value);
    let mut needs: BTreeMap<usize, (u32, u32)> = BTreeMap::new();
    let mut awaited: FxHashMap<Value, usize> = stretch.iter().map(|&value| (value, 0)).collect();
    // Backwards, a value lives from its last use up to its definition.
    for (&value, strand) in stretch.iter().zip(strands).rev() {
        let Some(strand) = strand else { continue };
        let (live, most) = needs.entry(*strand).or_default();
        *live -= if awaited[&value] > 0 { registers(value) } else { 0 };
        for arg in &view.function[value].args {
            if let Some(uses) = awaited.get_mut(arg) {
                *live += if *uses == 0 { registers(*arg) } else { 0 };
                *uses += 1;
            }
        }
        *most = (*most).max(*live).max(registers(value));
    }
    needs.into_iter().map(|(strand, (_, most))| (strand, most)).collect()
}
