//! Asks LLVM to unroll, far past its usual limits, the loops that index private arrays. With
//! constant indices such an array becomes registers.
//!
//! LLVM does as it is told at any size, so the budget is kept here. An array's loops are unrolled
//! all together or not at all, since one that is left keeps the array in memory.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Block;
use crate::ir::graph::Graph;
use crate::llvm::{Label, Opcode, Val};

/// Elements of an array that may become registers.
const LARGEST_IN_REGISTERS: u32 = 256;
/// Instructions that unrolling may add to a kernel: enough for the rounds of several hashes.
const BUDGET: u64 = 24_000;

/// Returns true if it marked any loop. LLVM leaves alone those whose length it does not know.
pub fn mark_loops(function: Val) -> bool {
    let labels = function.blocks();
    let is_small = |array: &Val| {
        array.is(Opcode::LLVMAlloca)
            && array.allocated_type().member_count() <= Some(LARGEST_IN_REGISTERS)
    };
    let arrays: Vec<Val> = labels[0].instructions().filter(is_small).collect();
    if arrays.is_empty() {
        return false;
    }
    let blocks: FxHashMap<Label, Block> =
        (0..).zip(&labels).map(|(index, &label)| (label, Block::from_u32(index))).collect();
    let label = |block: Block| labels[block.as_u32() as usize];
    let graph = Graph::new(|block| label(block).successors().iter().map(|to| blocks[to]).collect());
    let latches = |header: Block| {
        let repeats = |from: &&Block| graph.is_back_edge(**from, header);
        graph[header]
            .predecessors
            .iter()
            .filter(repeats)
            .map(|&from| label(from).terminator())
            .collect::<Vec<_>>()
    };
    let sizes: Vec<u64> =
        graph.order.iter().map(|&block| label(block).instructions().count() as u64).collect();
    let growth = |iterations: &FxHashMap<Block, u64>| {
        let copies = |block: Block| {
            graph
                .loops_around(block)
                .filter_map(|header| iterations.get(&header))
                .fold(1u64, |all, &own| all.saturating_mul(own))
        };
        let added = graph
            .order
            .iter()
            .zip(&sizes)
            .map(|(&block, size)| size.saturating_mul(copies(block) - 1));
        added.fold(0, u64::saturating_add)
    };
    // The iterations of each loop that is to be unrolled, by its header.
    let mut marked = FxHashMap::default();
    for array in arrays {
        let (mut with_array, elements) =
            (marked.clone(), array.allocated_type().member_count().unwrap_or(1));
        for header in index_counters(array).into_iter().map(|counter| blocks[&counter.block()]) {
            for latch in latches(header) {
                with_array
                    .entry(header)
                    .or_insert(iterations(latch).unwrap_or(elements.into()).max(1));
            }
        }
        if growth(&with_array) <= BUDGET {
            marked = with_array;
        }
    }
    for latch in marked.keys().flat_map(|&header| latches(header)) {
        latch.set_loop_property("llvm.loop.unroll.full");
    }
    !marked.is_empty()
}

/// About how often a loop runs, if its `latch` compares a counter with a constant.
fn iterations(latch: Val) -> Option<u64> {
    let number = |value: Val| {
        let spare = 64 - value.ty().scalar_bits()?.min(64);
        Some((value.constant_bits()? as i64) << spare >> spare)
    };
    let test = latch.operands().into_iter().find(|operand| operand.is(Opcode::LLVMICmp))?;
    let (tested, end) = (test.operand(0), number(test.operand(1))?);
    let counter = if tested.is(Opcode::LLVMAdd) { tested.operand(0) } else { tested };
    let sources = counter.is(Opcode::LLVMPHI).then(|| counter.operands())?;
    let step = sources
        .iter()
        .filter(|next| next.is(Opcode::LLVMAdd))
        .find_map(|next| number(next.operand(1)))?;
    let start = sources.into_iter().find_map(number).unwrap_or(0);
    Some(end.abs_diff(start).checked_div(step.unsigned_abs())?.saturating_add(1))
}

/// The phis that the indices of `array` come from. None if a loaded value indexes it.
fn index_counters(array: Val) -> Vec<Val> {
    let (mut pointers, mut indices) = (vec![array], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            if let Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) = user.opcode() {
                indices.extend(&user.operands()[1..]);
                pointers.push(user);
            }
        }
    }
    phis_behind(indices).unwrap_or_default()
}

/// None unless the values come from constants and phis alone.
fn phis_behind(mut values: Vec<Val>) -> Option<Vec<Val>> {
    let (mut seen, mut phis) = (FxHashSet::default(), Vec::new());
    while let Some(value) = values.pop() {
        if value.is_constant() || !seen.insert(value) {
            continue;
        }
        match value.opcode()? {
            Opcode::LLVMLoad | Opcode::LLVMCall => return None,
            Opcode::LLVMPHI => phis.push(value),
            _ => {}
        }
        values.extend(value.operands());
    }
    Some(phis)
}
