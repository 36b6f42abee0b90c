//! Divides a loop that carries more sums than there are registers into several that each carry
//! some, as in a register-blocked matrix product. Each sum still takes its terms in order.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::View;
use super::packs::Packs;
use crate::ir::sets::DisjointSets;
use crate::ir::*;

/// How much the loops together may do, against the one.
const MOST_WORK: f64 = 1.7;
/// Instructions for each register that the loop carries. In a longer loop, spills hardly count.
const TIGHT: usize = 4;
/// Against one instruction, an access that is not one vector.
const GATHER: usize = 8;

/// A loop with no branch but its exit, and no effect.
pub struct Division {
    blocks: Vec<Block>,
    /// The blocks that the loop is entered from, and left from.
    before: Block,
    last: Block,
    /// For each new loop, the indices of the exit's arguments that it computes.
    batches: Vec<Vec<usize>>,
}

pub fn find(view: View) -> Vec<Division> {
    let headers = view.graph.order.iter().filter(|&&block| view.graph.is_header(block));
    let mut divisions: Vec<Division> = headers.filter_map(|&header| plan(view, header)).collect();
    if !divisions.is_empty() {
        // Packs fit in a narrower packet, and their loads should not be cut in two.
        let packs = Packs::of(view);
        let parameters = |division: &Division| &view.function.blocks[division.blocks[0]].params;
        divisions.retain(|it| parameters(it).iter().all(|&sum| packs.holding(sum).is_none()));
    }
    divisions
}

fn plan(view: View, header: Block) -> Option<Division> {
    let View { function, graph, shapes, .. } = view;
    let (blocks, params) = (graph.loop_blocks(header), &function.blocks[header].params);
    let registers = |&value: &Value| view.registers_holding(value);
    let body = || blocks.iter().flat_map(|&block| function.blocks[block].body.iter().copied());
    let mut entries = graph[header].predecessors.iter().filter(|from| !blocks.contains(from));
    let (&before, &[(last, after)]) = (entries.next()?, &graph[header].exits[..]) else {
        return None;
    };
    let carried: u32 = params.iter().map(registers).sum();
    if blocks.len() > 2
        || entries.next().is_some()
        || graph[before].successors.iter().filter(|&&to| to == header).count() > 1
        || carried + 2 <= view.available_registers()
        || body().filter(|value| registers(value) > 0).count() > TIGHT * carried as usize
        || body().any(|value| function[value].op.has_effect())
    {
        return None;
    }

    let exit = &function.blocks[last].exit;
    let results = &exit.edges.iter().find(|edge| edge.to == after)?.args;
    let mut sources: FxHashMap<Value, Vec<Value>> =
        body().map(|value| (value, function[value].args.to_vec())).collect();
    for &block in blocks {
        let incoming = |index| tidy::incoming(function, graph, block, index).collect();
        sources.extend((0..).zip(&function.blocks[block].params).map(|(i, &p)| (p, incoming(i))));
    }
    // All that the loop must compute for these results.
    let slice = |indices: &[usize]| {
        let mut pending: Vec<Value> =
            indices.iter().map(|&i| results[i]).chain(exit.value).collect();
        let mut found = FxHashSet::default();
        while let Some(value) = pending.pop() {
            pending
                .extend(sources.get(&value).filter(|_| found.insert(value)).into_iter().flatten());
        }
        found
    };

    // Results that need the same sum stay together.
    let (mut sets, mut owners) = (DisjointSets::new(results.len()), FxHashMap::default());
    for index in 0..results.len() {
        let needed = slice(&[index]);
        for &sum in params.iter().filter(|sum| registers(sum) > 0 && needed.contains(sum)) {
            sets.join(index, *owners.entry(sum).or_insert(index));
        }
    }
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    (0..results.len()).for_each(|index| groups.entry(sets.find(index)).or_default().push(index));
    // Neighbours in the source are the likeliest to share their operands.
    let mut groups: Vec<Vec<usize>> = groups.into_values().collect();
    groups.sort_by_cached_key(|group| body().position(|value| value == results[group[0]]));

    let (room, mut used, mut batches) = (view.available_registers() * 4 / 7, 0, vec![Vec::new()]);
    for group in groups {
        let own = owners.iter().filter(|owner| group.contains(owner.1));
        let need: u32 = own.map(|owner| registers(owner.0)).sum();
        if used > 0 && used + need > room {
            batches.push(Vec::new());
            used = 0;
        }
        used += need;
        batches.last_mut()?.extend(group);
    }
    let cost = |&value: &Value| match function[value].op {
        Op::Load(_) if shapes[function[value].args[0]].known().is_none() => GATHER,
        Op::Load(_) => 1,
        Op::Phi => 0,
        _ => registers(&value) as usize,
    };
    let work = |indices: &Vec<usize>| slice(indices).iter().map(cost).sum::<usize>() as f64;
    let pays = batches.iter().map(work).sum::<f64>() <= MOST_WORK * work(&batches.concat());
    (batches.len() > 1 && pays).then(|| Division { blocks: blocks.to_vec(), before, last, batches })
}

impl Division {
    /// Puts a copy of the loop before it for each batch but the last. Each copy still has all the
    /// instructions, so dead code must be removed afterwards.
    pub fn apply(&self, function: &mut Function) {
        let header = self.blocks[0];
        let mut edges = function.blocks[self.last].exit.edges.iter();
        let leaving = edges.position(|edge| !self.blocks.contains(&edge.to)).unwrap_or(0);
        let mut before = self.before;
        for batch in &self.batches[..self.batches.len() - 1] {
            let copies = copy_blocks(function, &self.blocks);
            let between = function.blocks.push(BlockData::default());
            let mut edges = function.blocks[before].exit.edges.iter_mut();
            let Some(entry) = edges.find(|edge| edge.to == header) else { return };
            let onward = entry.clone();
            entry.to = copies[&header];
            function.blocks[between].exit.edges = vec![onward];

            let mut args = Vec::new();
            for &index in batch {
                let result = function.blocks[copies[&self.last]].exit.edges[leaving].args[index];
                args.push(result);
                let kept = function.add_param(between, function[result].ty);
                function.blocks[self.last].exit.edges[leaving].args[index] = kept;
            }
            function.blocks[copies[&self.last]].exit.edges[leaving] = Edge { to: between, args };
            before = between;
        }
    }
}

/// Gives each block's copy. Edges and operands among the blocks lead to the copies.
fn copy_blocks(function: &mut Function, blocks: &[Block]) -> FxHashMap<Block, Block> {
    let (mut copies, mut values) = (FxHashMap::default(), FxHashMap::default());
    for &block in blocks {
        let mut data = function.blocks[block].clone();
        for value in data.params.iter_mut().chain(&mut data.body) {
            let copy = function.values.push(function[*value].clone());
            values.insert(std::mem::replace(value, copy), copy);
        }
        copies.insert(block, function.blocks.push(data));
    }
    for &copy in copies.values() {
        tidy::replace_in_block(function, copy, |value| *values.get(&value).unwrap_or(&value));
        for edge in &mut function.blocks[copy].exit.edges {
            edge.to = *copies.get(&edge.to).unwrap_or(&edge.to);
        }
    }
    copies
}
