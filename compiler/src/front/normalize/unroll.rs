//! Asks LLVM to unroll, far past its usual limits, the loops that index private arrays. With
//! constant indices such an array becomes registers.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Block;
use crate::ir::graph::Graph;
use crate::llvm::{Label, Opcode, Val};

/// Gives whether it marked any loop. LLVM leaves alone those whose length it does not know.
pub fn mark_loops(function: Val) -> bool {
    let labels = function.blocks();
    let counters = index_counters(labels[0]);
    if counters.is_empty() {
        return false;
    }
    let blocks: FxHashMap<Label, Block> =
        (0..).zip(&labels).map(|(index, &label)| (label, Block::from_u32(index))).collect();
    let label = |block: Block| labels[block.as_u32() as usize];
    let graph = Graph::new(|block| label(block).successors().iter().map(|to| blocks[to]).collect());
    let mut marked = false;
    for header in counters.into_iter().map(|counter| blocks[&counter.block()]) {
        for &from in graph[header].predecessors.iter().filter(|&&b| graph.is_back_edge(b, header)) {
            label(from).terminator().set_loop_property("llvm.loop.unroll.full");
            marked = true;
        }
    }
    marked
}

/// The phis that indices come from, for the arrays that no loaded value indexes.
fn index_counters(entry: Label) -> Vec<Val> {
    const LARGEST_IN_REGISTERS: u32 = 256;
    let mut counters = Vec::new();
    for array in entry.instructions().filter(|inst| inst.opcode() == Some(Opcode::LLVMAlloca)) {
        if array.allocated_type().member_count() > Some(LARGEST_IN_REGISTERS) {
            continue;
        }
        let (mut pointers, mut indices) = (vec![array], Vec::new());
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                if let Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) = user.opcode() {
                    indices.extend(&user.operands()[1..]);
                    pointers.push(user);
                }
            }
        }
        counters.extend(phis_behind(indices).unwrap_or_default());
    }
    counters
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
