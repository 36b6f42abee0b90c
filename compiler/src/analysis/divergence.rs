//! Where lanes part, and where they meet again.
//!
//! Each way out of a divergent branch gets a label, and labels flow forward in topological order
//! until one block holds them all. A block that two labels reach is a *join*. If a label leaves
//! the loop first, lanes leave that loop at different times, and the loop as a whole acts as a
//! divergent branch between its exits.
//!
//! ```text
//! b0: branch varying, b1, b2(2)    ; diverges, and meets at b2
//! b1: jump b2(1)                   ; has a mask of its own
//! b2(x):                           ; a join: x differs between lanes, though 1 and 2 do not
//! ```

use std::collections::BTreeMap;

use cranelift_codegen::entity::SecondaryMap;

use crate::ir::Block;
use crate::ir::graph::Graph;

#[derive(Clone, Copy, Debug, Default)]
pub struct Control {
    /// Lanes may take different edges out of the block.
    pub diverges: bool,
    /// For a header: lanes may leave its loop in different iterations.
    pub loop_diverges: bool,
    /// Lanes may arrive by different edges, or at different times.
    pub is_join: bool,
    /// The block may get only some of the lanes of its parent in the tree.
    pub has_own_mask: bool,
    /// Where all the lanes of the block's divergent branch meet.
    pub branch_meets: Option<Block>,
    /// Where all the lanes of the block's divergent loop meet.
    pub loop_meets: Option<Block>,
}

#[derive(Default)]
pub struct Divergence(SecondaryMap<Block, Control>);

impl std::ops::Index<Block> for Divergence {
    type Output = Control;

    fn index(&self, block: Block) -> &Control {
        &self.0[block]
    }
}

impl Divergence {
    /// Notes that the branch of `block` diverges. Returns false if that was known.
    pub fn add_branch(&mut self, graph: &Graph, block: Block) -> bool {
        if std::mem::replace(&mut self.0[block].diverges, true) {
            return false;
        }
        let targets = graph[block].successors.clone();
        self.0[block].branch_meets = self.spread(graph, block, targets, graph[block].in_loop);
        true
    }

    fn add_loop(&mut self, graph: &Graph, header: Block) {
        if std::mem::replace(&mut self.0[header].loop_diverges, true) {
            return;
        }
        let targets: Vec<Block> = graph[header].exits.iter().map(|exit| exit.1).collect();
        targets.iter().for_each(|&exit| self.0[exit].is_join = true);
        self.0[header].loop_meets = self.spread(graph, header, targets, graph[header].outer_loop);
    }

    /// Follows lanes that part at `source` through the loop `within`, to where they all meet.
    fn spread(
        &mut self,
        graph: &Graph,
        source: Block,
        targets: Vec<Block>,
        within: Option<Block>,
    ) -> Option<Block> {
        let mut arrivals: Vec<(Block, usize)> = targets.into_iter().zip(0..).collect();
        let mut labels = arrivals.len();
        let mut frontier = BTreeMap::new();
        let mut escaped = false;
        loop {
            for (block, label) in arrivals.drain(..) {
                if within.is_some_and(|header| !graph.loop_contains(header, block)) {
                    escaped = true;
                } else if Some(block) != within {
                    let held = frontier.entry(graph[block].position).or_insert(label);
                    if *held != label {
                        self.0[block].is_join = true;
                        *held = labels;
                        labels += 1;
                    }
                }
            }
            let Some((position, label)) = frontier.pop_first() else { break };
            let block = graph.order[position];
            if frontier.is_empty() && !escaped {
                return Some(block);
            }
            if graph[source].position >= graph[graph[block].parent].position {
                self.0[block].has_own_mask = true;
            }
            // Lanes that return here meet the others nowhere.
            escaped |= graph[block].successors.is_empty();
            match graph.is_header(block) {
                true => arrivals.extend(graph[block].exits.iter().map(|exit| (exit.1, label))),
                false => arrivals.extend(graph[block].successors.iter().map(|&to| (to, label))),
            }
        }
        if let Some(header) = within.filter(|_| escaped) {
            self.add_loop(graph, header);
        }
        None
    }

    /// Whether all the lanes that entered the function are in `block` whenever any is.
    pub fn keeps_all_lanes(&self, graph: &Graph, block: Block) -> bool {
        let up = |&block: &Block| (graph[block].position > 0).then(|| graph[block].parent);
        !graph.loops_around(block).any(|header| self[header].loop_diverges)
            && !std::iter::successors(Some(block), up).any(|above| self[above].has_own_mask)
    }
}
