//! Loop fission: turns one loop into several, each of which computes some of its results.
//!
//! ```text
//! for k { a += x[k]; b += y[k] }    becomes    for k { a += x[k] }  for k { b += y[k] }
//! ```

use rustc_hash::FxHashMap;

use super::cleanup;
use crate::ir::*;

/// A loop with no branch but its exit, and no effect.
pub struct Fission {
    pub blocks: Vec<Block>,
    /// The blocks that the loop is entered from, and left from.
    pub before: Block,
    pub last: Block,
    /// For each new loop, the indices of the exit's arguments that it computes.
    pub batches: Vec<Vec<usize>>,
}

impl Fission {
    /// Puts a copy of the loop before it for each batch but the last. Each copy still has all the
    /// instructions, so dead code must be removed afterwards.
    pub fn apply(&self, function: &mut Function) {
        let header = self.blocks[0];
        let mut edges = function.blocks[self.last].terminator.edges.iter();
        let leaving = edges.position(|edge| !self.blocks.contains(&edge.to)).unwrap_or(0);
        let mut before = self.before;
        for batch in &self.batches[..self.batches.len() - 1] {
            let copies = copy_blocks(function, &self.blocks);
            let between = function.blocks.push(BlockData::default());
            let mut edges = function.blocks[before].terminator.edges.iter_mut();
            let Some(entry) = edges.find(|edge| edge.to == header) else { return };
            let onward = entry.clone();
            entry.to = copies[&header];
            function.blocks[between].terminator.edges = vec![onward];

            let mut args = Vec::new();
            for &index in batch {
                let result =
                    function.blocks[copies[&self.last]].terminator.edges[leaving].args[index];
                args.push(result);
                let kept = function.add_param(between, function[result].ty);
                function.blocks[self.last].terminator.edges[leaving].args[index] = kept;
            }
            function.blocks[copies[&self.last]].terminator.edges[leaving] =
                Edge { to: between, args };
            before = between;
        }
    }
}

/// Copies `blocks`, and returns the copy of each. Edges and operands among the blocks lead to the copies.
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
        cleanup::replace_in_block(function, copy, |value| *values.get(&value).unwrap_or(&value));
        for edge in &mut function.blocks[copy].terminator.edges {
            edge.to = *copies.get(&edge.to).unwrap_or(&edge.to);
        }
    }
    copies
}
