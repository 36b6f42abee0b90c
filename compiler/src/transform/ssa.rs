//! Turns variables into SSA values, after Braun et al., and gives loops their canonical form.
//!
//! A read looks back through its block's predecessors for the last write, and where paths join it
//! adds a parameter. Canonical loops use that to pass each value out through its loop's exits:
//!
//! ```text
//! b1(i): branch c, b1(next), b2             b1(i): branch c, b3, b4(next)
//! b2: store p, next                becomes  b3: jump b1(next)
//!                                           b4(last): jump b2        b2: store p, last
//! ```

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cleanup;
use crate::ir::graph::Graph;
use crate::ir::*;

/// Replaces each `Get` of `variables` by the value last set, which then may differ between lanes.
/// A value that passes through a block of `pinned` becomes a parameter of it.
pub fn promote(
    function: &mut Function,
    variables: &FxHashSet<Variable>,
    pinned: &FxHashSet<Block>,
) {
    if variables.is_empty() {
        return;
    }
    let graph = Graph::of(function);
    let (mut at_end, mut replacements) = (FxHashMap::default(), FxHashMap::default());
    let mut open_reads = Vec::new();
    Builder::rewrite(function, |builder, value| match builder.function[value].op {
        Op::Set(variable) if variables.contains(&variable) => {
            at_end.insert((builder.block, variable), builder.function[value].args[0]);
        }
        Op::Get(variable) if variables.contains(&variable) => {
            match at_end.get(&(builder.block, variable)) {
                Some(&known) => _ = replacements.insert(value, known),
                None => open_reads.push((value, builder.block, variable)),
            }
        }
        _ => builder.append(value),
    });
    let at_start = FxHashMap::default();
    let mut search = Search { function, graph, pinned, at_start, at_end, unfilled: Vec::new() };
    for (value, block, variable) in open_reads {
        replacements.insert(value, search.read_at_start(block, variable));
        search.fill_parameters();
    }
    cleanup::replace(function, &replacements);
}

struct Search<'a> {
    function: &'a mut Function,
    graph: Graph,
    pinned: &'a FxHashSet<Block>,
    at_start: FxHashMap<(Block, Variable), Value>,
    at_end: FxHashMap<(Block, Variable), Value>,
    /// New parameters, at most one for each block, that edges do not pass yet.
    unfilled: Vec<(Block, Variable)>,
}

impl Search<'_> {
    fn read_at_start(&mut self, block: Block, variable: Variable) -> Value {
        if let Some(&known) = self.at_start.get(&(block, variable)) {
            return known;
        }
        let ty = self.function.variables[variable];
        let value = match self.graph[block].predecessors[..] {
            [] => panic!("{variable} is read in {} before it is set", self.function.name),
            [only] if !self.pinned.contains(&block) => self.read_at_end(only, variable),
            _ => {
                self.unfilled.push((block, variable));
                self.function.add_param(block, ty)
            }
        };
        self.at_start.insert((block, variable), value);
        value
    }

    fn read_at_end(&mut self, block: Block, variable: Variable) -> Value {
        let set_here = self.at_end.get(&(block, variable)).copied();
        set_here.unwrap_or_else(|| self.read_at_start(block, variable))
    }

    fn fill_parameters(&mut self) {
        while let Some((block, variable)) = self.unfilled.pop() {
            let wanted = self.function.blocks[block].params.len();
            for from in self.graph[block].predecessors.clone() {
                let value = self.read_at_end(from, variable);
                let edges = &mut self.function.blocks[from].terminator.edges;
                for edge in edges.iter_mut().filter(|edge| edge.to == block) {
                    edge.args.resize(wanted, value);
                }
            }
        }
    }
}

/// Gives each loop one latch that only jumps back, and each edge that leaves a loop a block of
/// its own, whose parameters carry all the values that are used after the loop.
pub fn canonicalize_loops(function: &mut Function) {
    let graph = Graph::of(function);
    assert!(graph.reducible, "{} has a loop with two entries", function.name);
    let mut latches = FxHashMap::default();
    let mut exits = FxHashSet::default();
    for &from in &graph.order {
        for (index, &to) in graph[from].successors.iter().enumerate() {
            let mut target = to;
            if graph.is_back_edge(from, to) {
                target = *latches.entry(to).or_insert_with(|| forwarder(function, to));
            }
            let edge = &mut function.blocks[from].terminator.edges[index];
            edge.to = target;
            if graph[from].in_loop.is_some_and(|header| !graph.loop_contains(header, to)) {
                let terminator = Terminator { edges: vec![edge.clone()], ..Terminator::default() };
                let block = function.blocks.push(BlockData { terminator, ..BlockData::default() });
                function.blocks[from].terminator.edges[index] = block.into();
                exits.insert(block);
            }
        }
    }
    close_loops(function, &Graph::of(function), &exits);
}

/// A new block that passes its parameters on to `to`.
fn forwarder(function: &mut Function, to: Block) -> Block {
    let block = function.blocks.push(BlockData::default());
    let params = function.blocks[to].params.clone();
    let args = params.iter().map(|&param| function.add_param(block, function[param].ty)).collect();
    function.blocks[block].terminator.edges = vec![Edge { to, args }];
    block
}

fn close_loops(function: &mut Function, graph: &Graph, exits: &FxHashSet<Block>) {
    let definitions = function.defining_blocks();
    let has_left = |value: Value, block: Block| {
        let defining_loop =
            definitions[value].and_then(|defining_block| graph[defining_block].in_loop);
        defining_loop.is_some_and(|header| !graph.loop_contains(header, block))
    };
    let mut carriers = SecondaryMap::<Value, Option<Variable>>::new();
    let mut variables = FxHashSet::default();
    for &block in &graph.order {
        let mut carried: Vec<_> =
            function.operands(block).filter(|&v| has_left(v, block)).collect();
        carried.sort_unstable();
        carried.dedup();
        let body = std::mem::take(&mut function.blocks[block].body);
        let mut reads = FxHashMap::default();
        for value in carried {
            let defining_block = definitions[value].unwrap_or(ENTRY);
            let variable = *carriers[value]
                .get_or_insert_with(|| Builder::new(function, defining_block).variable(value));
            variables.insert(variable);
            reads.insert(value, Builder::new(function, block).get(variable));
        }
        function.blocks[block].body.extend(body);
        cleanup::replace_in_block(function, block, |value| *reads.get(&value).unwrap_or(&value));
    }
    promote(function, &variables, exits);
    // A value that only passes through another loop is the same at its end.
    cleanup::remove_trivial_params(function, graph, |value, block| {
        exits.contains(&block) && (definitions[value].is_none() || has_left(value, block))
    });
}
