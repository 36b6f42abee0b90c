//! Removes what transformations leave behind.

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::graph::Graph;
use crate::ir::*;

/// Replaces each operand in `block` by what `new` gives for it.
pub fn replace_in_block(function: &mut Function, block: Block, new: impl Fn(Value) -> Value) {
    let data = &mut function.blocks[block];
    for &value in &data.body {
        function.values[value].args.iter_mut().for_each(|arg| *arg = new(*arg));
    }
    data.terminator.operands_mut().for_each(|operand| *operand = new(*operand));
}

fn resolve(replacements: &FxHashMap<Value, Value>, mut value: Value) -> Value {
    while let Some(&next) = replacements.get(&value) {
        value = next;
    }
    value
}

/// Redirects each use of a key to its value. Replacements may form chains.
pub fn replace(function: &mut Function, replacements: &FxHashMap<Value, Value>) {
    // In order of creation, which keeps long chains from being followed again and again.
    let mut keys: Vec<Value> = replacements.keys().copied().collect();
    keys.sort_unstable();
    let mut ends = replacements.clone();
    for key in keys {
        ends.insert(key, resolve(&ends, key));
    }
    for block in function.blocks.keys() {
        replace_in_block(function, block, |value| resolve(&ends, value));
    }
}

/// Replaces each parameter that only ever gets one value, unless `keep(that value, its block)`.
pub fn remove_trivial_params(
    function: &mut Function,
    graph: &Graph,
    keep: impl Fn(Value, Block) -> bool,
) {
    let mut replacements = FxHashMap::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &graph.order {
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                let mut sources = function
                    .incoming(graph, block, index)
                    .map(|value| resolve(&replacements, value))
                    .filter(|&value| value != param);
                let only = sources.next().filter(|&first| sources.all(|other| other == first));
                drop(sources);
                if let Some(value) = only
                    && !replacements.contains_key(&param)
                    && !keep(value, block)
                {
                    replacements.insert(param, value);
                    changed = true;
                }
            }
        }
    }
    replace(function, &replacements);
    remove_dead_code(function, graph);
}

/// Removes what no effect and no branch needs, and empties the blocks that cannot be reached.
pub fn remove_dead_code(function: &mut Function, graph: &Graph) {
    let mut places = FxHashMap::default();
    let mut reached = SecondaryMap::<Block, bool>::new();
    let mut stack = Vec::new();
    for &block in &graph.order {
        reached[block] = true;
        let data = &function.blocks[block];
        places
            .extend(data.params.iter().enumerate().map(|(index, &param)| (param, (block, index))));
        stack.extend(data.body.iter().filter(|&&value| function[value].op.has_effect()));
        stack.extend(data.terminator.value);
    }
    let mut live = SecondaryMap::<Value, bool>::new();
    while let Some(value) = stack.pop() {
        if !std::mem::replace(&mut live[value], true) {
            stack.extend(&function[value].args);
            if let Some(&(block, index)) = places.get(&value) {
                stack.extend(function.incoming(graph, block, index));
            }
        }
    }
    for &block in &graph.order {
        let mut edges = std::mem::take(&mut function.blocks[block].terminator.edges);
        for edge in &mut edges {
            let mut params = function.blocks[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live[param]));
        }
        function.blocks[block].terminator.edges = edges;
    }
    for (block, data) in function.blocks.iter_mut() {
        if !reached[block] {
            *data = BlockData::default();
        }
        data.params.retain(|&param| live[param]);
        data.body.retain(|&value| live[value]);
    }
}

/// Removes dead code and needless parameters.
pub fn simplify(function: &mut Function) {
    remove_trivial_params(function, &Graph::of(function), |_, _| false);
}
