//! Puts each block after those that dominate it, so that only a phi mentions a later value.
//!
//! SPIR-V demands that order, but LLVM's translator does not keep to it.

use std::collections::BTreeSet;

use rspirv::dr::Operand;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::parse::Instruction;

pub fn in_translation_order(instructions: &[Instruction]) -> Vec<&Instruction> {
    let mut ordered = Vec::with_capacity(instructions.len());
    let mut blocks = Vec::new();
    let is_boundary =
        |it: &Instruction| matches!(it.op(), Op::Label | Op::Function | Op::FunctionEnd);
    for run in instructions.chunk_by(|_, next| !is_boundary(next)) {
        if run[0].op() == Op::Label {
            blocks.push(run);
        } else {
            ordered.extend(sorted(std::mem::take(&mut blocks)).into_iter().flatten().chain(run));
        }
    }
    ordered.extend(blocks.into_iter().flatten());
    ordered
}

/// Orders blocks by a walk from the entry, which meets dominators first. Unreached ones come last.
fn sorted(blocks: Vec<&[Instruction]>) -> Vec<&[Instruction]> {
    let positions: FxHashMap<_, _> = blocks
        .iter()
        .zip(0..)
        .filter_map(|(block, at)| Some((block[0].result().ok()?, at)))
        .collect();
    let mut waiting: Vec<_> = blocks.into_iter().map(Some).collect();
    let (mut sorted, mut reached) = (Vec::new(), BTreeSet::from([0_usize]));
    while let Some(position) = reached.pop_first() {
        let Some(block) = waiting.get_mut(position).and_then(Option::take) else { continue };
        sorted.push(block);
        let is_branch =
            |it: &&Instruction| matches!(it.op(), Op::Branch | Op::BranchConditional | Op::Switch);
        for operand in block.iter().filter(is_branch).flat_map(Instruction::operands) {
            if let Operand::IdRef(id) = operand {
                reached.extend(positions.get(id));
            }
        }
    }
    sorted.extend(waiting.into_iter().flatten());
    sorted
}
