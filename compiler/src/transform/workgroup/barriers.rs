//! Prepares a kernel's barriers for cutting it into regions.
//!
//! A region has a copy of all that it reaches without passing a barrier, so a run of barriers under
//! conditions would give each region a copy of all the later ones. More barriers keep that linear:
//!
//! ```text
//! if (a) barrier(); if (b) barrier(); if (c) barrier(); /* one more here */ if (d) barrier();
//! ```

use cranelift_codegen::entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::carry::ends_in_barrier;
use crate::analysis::{Scope, Shapes};
use crate::ir::graph::Graph;
use crate::ir::*;

/// The most regions that get a copy of one block, where a barrier can prevent more.
const MOST_COPIES: usize = 3;

/// Makes each barrier the end of its block, with a block of its own after it.
pub fn isolate(kernel: &mut Function) {
    for mut block in kernel.blocks.keys() {
        let BlockData { body, terminator, .. } = kernel.blocks[block].clone();
        kernel.blocks[block].body.clear();
        for value in body {
            let mut builder = Builder::new(kernel, block);
            builder.append(value);
            if builder.function[value].op == Op::Barrier {
                block = builder.enter_new_block();
            }
        }
        kernel.blocks[block].terminator = terminator;
    }
}

/// Adds a barrier where many regions would meet and the whole group is together. The barriers must
/// be isolated and the loops canonical, and both are so afterwards.
pub fn limit_copies(kernel: &mut Function) {
    let graph = Graph::of(kernel);
    if graph.order.iter().filter(|&&block| ends_in_barrier(kernel, block)).count() <= MOST_COPIES {
        return;
    }
    let shapes = Shapes::of(kernel, &graph, Scope::Group);
    // For each block, the starts of the regions that leave it.
    let mut regions = SecondaryMap::<Block, SmallVec<[Block; MOST_COPIES + 1]>>::new();
    regions[ENTRY].push(ENTRY);
    for &block in &graph.order {
        let mut arriving: SmallVec<_> =
            graph.forward_predecessors(block).flat_map(|from| regions[from].clone()).collect();
        arriving.extend(regions[block].pop());
        arriving.sort_unstable();
        arriving.dedup();
        // A latch or the end of the kernel has nothing to copy, and a header's would run each time.
        let goes_on = graph[block].successors.len() == 2 && !graph.is_header(block);
        let is_cut = arriving.len() > MOST_COPIES
            && goes_on
            && shapes.control.keeps_all_lanes(&graph, block);
        if is_cut {
            start_with_barrier(kernel, block);
        }
        arriving.truncate(MOST_COPIES + 1);
        regions[block] = if ends_in_barrier(kernel, block) { smallvec![block] } else { arriving };
    }
}

/// Leaves only a barrier in `block`, and moves the rest to a new block after it.
fn start_with_barrier(kernel: &mut Function, block: Block) {
    let data = &mut kernel.blocks[block];
    let (body, terminator) = (std::mem::take(&mut data.body), std::mem::take(&mut data.terminator));
    let rest = kernel.blocks.push(BlockData { params: Vec::new(), body, terminator });
    let mut builder = Builder::new(kernel, block);
    builder.push(Op::Barrier, &[], Type::Void);
    builder.jump(rest);
}
