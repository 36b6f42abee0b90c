//! The order, dominators and loops of a control-flow graph.
//!
//! Dominators come from the iterative algorithm of Cooper, Harvey and Kennedy. A loop is named by
//! its header. The *tree* is the dominator tree, except that a block after a loop hangs from the
//! loop's header. Its preorder is a topological order in which each subtree and each loop is one
//! unbroken run.

use cranelift_codegen::entity::SecondaryMap;

use super::{Block, ENTRY, Function};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub successors: Vec<Block>,
    /// Those that can be reached, once for each edge.
    pub predecessors: Vec<Block>,
    /// The innermost loop that holds the block. A header is in its own loop.
    pub in_loop: Option<Block>,
    /// For a header, the loop around its loop.
    pub outer_loop: Option<Block>,
    /// For a header, the edges that leave its loop.
    pub exits: Vec<(Block, Block)>,
    pub parent: Block,
    /// Those in the block's loop come first.
    pub children: Vec<Block>,
    pub position: usize,
    /// The position after the subtree.
    pub end: usize,
    /// For a header, the position after its loop.
    loop_end: usize,
    /// The positions of the blocks that it dominates, in a preorder of the dominator tree.
    dominated: std::ops::Range<usize>,
}

#[derive(Debug)]
pub struct Graph {
    /// The blocks that can be reached, by position.
    pub order: Vec<Block>,
    /// If not, loops with several entries are missing, and the order is not topological.
    pub reducible: bool,
    nodes: SecondaryMap<Block, Node>,
}

impl std::ops::Index<Block> for Graph {
    type Output = Node;

    fn index(&self, block: Block) -> &Node {
        &self.nodes[block]
    }
}

impl Graph {
    pub fn of(function: &Function) -> Self {
        Self::new(|block| {
            function.blocks[block].terminator.edges.iter().map(|edge| edge.to).collect()
        })
    }

    pub fn new(successors: impl Fn(Block) -> Vec<Block>) -> Self {
        let mut graph = Self { order: Vec::new(), reducible: true, nodes: SecondaryMap::new() };
        graph.search(successors);
        graph.find_dominators();
        graph.number_tree();
        graph.nodes.values_mut().for_each(|node| node.dominated = node.position..node.end);
        graph.find_loops();
        graph.hang_exits_from_headers();
        graph.number_tree();
        graph.find_exits();
        graph
    }

    pub fn is_header(&self, block: Block) -> bool {
        self[block].in_loop == Some(block)
    }

    pub fn has_loops(&self) -> bool {
        self.order.iter().any(|&block| self.is_header(block))
    }

    pub fn loop_contains(&self, header: Block, block: Block) -> bool {
        (self[header].position..self[header].loop_end).contains(&self[block].position)
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.is_header(to) && self.loop_contains(to, from)
    }

    /// The predecessors of `block`, without those that repeat its loop.
    pub fn forward_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self[block]
            .predecessors
            .iter()
            .copied()
            .filter(move |&from| !self.is_back_edge(from, block))
    }

    /// The loops that hold `block`, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self[block].in_loop, |&header| self[header].outer_loop)
    }

    pub fn subtree(&self, block: Block) -> &[Block] {
        &self.order[self[block].position..self[block].end]
    }

    pub fn loop_blocks(&self, header: Block) -> &[Block] {
        &self.order[self[header].position..self[header].loop_end]
    }

    /// Whether every path to `block` passes through `dominator`.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self[dominator].dominated.contains(&self[block].dominated.start)
    }

    pub fn is_ancestor(&self, ancestor: Block, block: Block) -> bool {
        (self[ancestor].position..self[ancestor].end).contains(&self[block].position)
    }

    /// Leaves `order` in reverse postorder, which it keeps until the loops are known.
    fn search(&mut self, successors: impl Fn(Block) -> Vec<Block>) {
        self.nodes[ENTRY].successors = successors(ENTRY);
        let mut stack = vec![(ENTRY, 0)];
        while let Some((block, taken)) = stack.pop() {
            // Backwards, so that a branch's first target comes first in the result.
            let Some(&next) = self[block].successors.iter().rev().nth(taken) else {
                self.order.push(block);
                continue;
            };
            stack.push((block, taken + 1));
            if self[next].predecessors.is_empty() {
                self.nodes[next].successors = successors(next);
                stack.push((next, 0));
            }
            self.nodes[next].predecessors.push(block);
        }
        self.order.reverse();
    }

    fn find_dominators(&mut self) {
        let mut rank = SecondaryMap::<Block, usize>::new();
        for (index, &block) in self.order.iter().enumerate() {
            rank[block] = index;
        }
        let mut dominators = vec![None; self.order.len()];
        dominators[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in self.order.iter().enumerate().skip(1) {
                let common = |mut left: usize, mut right: usize| {
                    while left != right {
                        let later = if left > right { &mut left } else { &mut right };
                        *later = dominators[*later].unwrap_or(0);
                    }
                    left
                };
                let sources = self[block].predecessors.iter().map(|&from| rank[from]);
                let found = sources.filter(|&from| dominators[from].is_some()).reduce(common);
                changed |= std::mem::replace(&mut dominators[index], found) != found;
            }
        }
        for (&block, dominator) in self.order.iter().zip(dominators).skip(1) {
            let parent = self.order[dominator.unwrap_or(0)];
            self.nodes[block].parent = parent;
            self.nodes[parent].children.push(block);
        }
    }

    fn number_tree(&mut self) {
        let mut position = 0;
        let mut stack = vec![(ENTRY, false)];
        while let Some((block, finished)) = stack.pop() {
            let node = &mut self.nodes[block];
            if finished {
                node.end = position;
                continue;
            }
            node.position = position;
            position += 1;
            stack.push((block, true));
            stack.extend(node.children.iter().rev().map(|&child| (child, false)));
        }
    }

    fn find_loops(&mut self) {
        let mut later = SecondaryMap::<Block, bool>::new();
        for header in self.order.clone().into_iter().rev() {
            later[header] = true;
            let mut stack = self[header].predecessors.clone();
            stack.retain(|&from| later[from]);
            if stack.iter().any(|&from| !self.is_ancestor(header, from)) {
                self.reducible = false;
                continue;
            }
            if !stack.is_empty() {
                self.nodes[header].in_loop = Some(header);
            }
            while let Some(block) = stack.pop() {
                let outermost = self.loops_around(block).last();
                match outermost {
                    Some(found) if found == header => continue,
                    Some(inner) => self.nodes[inner].outer_loop = Some(header),
                    None => self.nodes[block].in_loop = Some(header),
                }
                stack.extend(&self[outermost.unwrap_or(block)].predecessors);
            }
        }
    }

    fn hang_exits_from_headers(&mut self) {
        for &block in &self.order {
            self.nodes[block].children.clear();
        }
        let mut after_loops = Vec::new();
        for &block in &self.order[1..] {
            let dominator = self[block].parent;
            let is_left = |header: &Block| self.loops_around(block).all(|own| own != *header);
            match self.loops_around(dominator).take_while(is_left).last() {
                Some(header) => after_loops.push((header, block)),
                None => self.nodes[dominator].children.push(block),
            }
        }
        for (header, block) in after_loops {
            self.nodes[block].parent = header;
            self.nodes[header].children.push(block);
        }
    }

    fn find_exits(&mut self) {
        self.order.sort_unstable_by_key(|&block| self.nodes[block].position);
        for &block in &self.order {
            for header in self.loops_around(block).collect::<Vec<_>>() {
                self.nodes[header].loop_end = self.nodes[block].position + 1;
            }
        }
        for &from in &self.order {
            for to in self[from].successors.clone() {
                let is_left = |header: &Block| !self.loop_contains(*header, to);
                for header in self.loops_around(from).take_while(is_left).collect::<Vec<_>>() {
                    self.nodes[header].exits.push((from, to));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(edges: &[&[u32]]) -> Graph {
        Graph::new(|block| edges[block.0 as usize].iter().map(|&to| Block(to)).collect())
    }

    #[test]
    fn a_loop_is_one_run_and_its_exits_follow() {
        // 1 heads a loop, in which 2 heads another that can leave both for 5.
        let graph = graph(&[&[1], &[2], &[5, 3], &[2, 4], &[6, 1], &[6], &[]]);
        assert_eq!(graph.loop_blocks(Block(1)), [1, 2, 3, 4].map(Block));
        assert_eq!(graph.loop_blocks(Block(2)), [2, 3].map(Block));
        assert_eq!(graph[Block(5)].parent, Block(1));
        assert_eq!(graph.order.last(), Some(&Block(6)));
        assert_eq!(graph[Block(1)].exits, [(Block(2), Block(5)), (Block(4), Block(6))]);
    }

    #[test]
    fn a_cycle_with_two_entries_is_irreducible() {
        assert!(!graph(&[&[1, 2], &[2], &[1]]).reducible);
    }
}
