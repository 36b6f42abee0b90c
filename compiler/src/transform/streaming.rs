//! Marks the stores that can bypass the caches. An ordinary store first reads its cache line, so
//! for data that no cache can hold, that is a third or more of all memory traffic.

use rustc_hash::FxHashSet;

use crate::ir::graph::Graph;
use crate::ir::*;

/// Marks the stores to each buffer that the kernel does nothing else with.
pub fn mark_streaming(kernel: &mut Function) {
    let graph = Graph::of(kernel);
    let (mut stores, mut used_otherwise) = (Vec::new(), FxHashSet::default());
    for &block in &graph.order {
        for &value in &kernel.blocks[block].body {
            let inst = &kernel[value];
            if matches!(inst.op, Op::Atomic(..) | Op::Fence) {
                // Such stores are not ordered with others.
                return;
            }
            let Some(buffer) = inst.op.access().and_then(|_| buffer_of(kernel, inst.args[0]))
            else {
                continue;
            };
            let is_plain = matches!(inst.op, Op::Store(access) if !access.volatile)
                && graph[block].in_loop.is_none();
            if !is_plain {
                used_otherwise.insert(buffer);
            }
            stores.extend(is_plain.then_some((value, buffer)));
        }
    }
    for (store, _) in stores.into_iter().filter(|(_, buffer)| !used_otherwise.contains(buffer)) {
        kernel.values[store].op.access_mut().into_iter().for_each(|access| access.streaming = true);
    }
}

fn buffer_of(kernel: &Function, mut pointer: Value) -> Option<u32> {
    loop {
        match kernel[pointer].op {
            Op::Offset { .. } => pointer = kernel[pointer].args[0],
            Op::Query(Query::Buffer(argument)) => return Some(argument),
            _ => return None,
        }
    }
}
