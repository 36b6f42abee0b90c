//! Chooses the loops to split by fission: those that carry more sums than there are registers, as in
//! a register-blocked matrix product. Each sum still takes its terms in order.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::View;
use super::packs::Packs;
use crate::analysis::sets::DisjointSets;
use crate::ir::*;
use crate::transform::fission::Fission;

/// How much the loops together may do, against the one.
const MOST_WORK: f64 = 1.7;
/// Instructions for each register that the loop carries. In a longer loop, spills hardly count.
const TIGHT: usize = 4;
/// Against one instruction, an access that is not one vector.
const GATHER: usize = 8;

/// The fissions that pay in the packet of `view`.
pub fn find(view: &View) -> Vec<Fission> {
    let headers = view.graph.order.iter().filter(|&&block| view.graph.is_header(block));
    let mut fissions: Vec<Fission> = headers.filter_map(|&header| plan(view, header)).collect();
    if !fissions.is_empty() {
        // Packs fit in a narrower packet, and their loads should not be cut in two.
        let packs = Packs::of(view);
        let parameters = |fission: &Fission| &view.function.blocks[fission.blocks[0]].params;
        fissions.retain(|it| parameters(it).iter().all(|&sum| packs.holding(sum).is_none()));
    }
    fissions
}

fn plan(view: &View, header: Block) -> Option<Fission> {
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
        || carried + 2 <= view.cpu.vector_registers
        || body().filter(|value| registers(value) > 0).count() > TIGHT * carried as usize
        || body().any(|value| function[value].op.has_effect())
    {
        return None;
    }

    let exit = &function.blocks[last].terminator;
    let results = &exit.edges.iter().find(|edge| edge.to == after)?.args;
    let mut sources: FxHashMap<Value, Vec<Value>> =
        body().map(|value| (value, function[value].args.to_vec())).collect();
    for &block in blocks {
        let incoming = |index| function.incoming(graph, block, index).collect();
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

    let (room, mut used, mut batches) = (view.cpu.vector_registers * 4 / 7, 0, vec![Vec::new()]);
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
    (batches.len() > 1 && pays).then(|| Fission { blocks: blocks.to_vec(), before, last, batches })
}
