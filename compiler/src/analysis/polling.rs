//! Finds loops that may wait for another work-item.
//!
//! Lanes run in lock step, so one that spins on a lock would starve the lane that holds it. A loop
//! *polls* if it reads an atomic, a volatile, or anything at all beside a fence. It may wait unless
//! a counter ends it whatever those reads give, or it retries a compare-and-exchange with the value that it
//! found, which lets one lane through each time.

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::induction::counter_step;
use super::provenance::Origins;
use crate::ir::graph::Graph;
use crate::ir::*;

/// Whether any loop of the program may wait for another work-item.
pub fn may_wait(program: &Program) -> bool {
    let mut polling_callees = SecondaryMap::new();
    // A callee is numbered after those that it calls.
    for (callee, function) in program.callees.iter() {
        polling_callees[callee] = has_polls(function, &polling_callees);
    }
    program.functions().filter(|function| has_polls(function, &polling_callees)).any(|function| {
        let (graph, origins) = (&Graph::of(function), &Origins::of(function));
        let polling_callees = &polling_callees;
        let mut headers = graph.order.iter().filter(|&&block| graph.is_header(block));
        headers.any(|&header| Loop { function, graph, origins, polling_callees, header }.may_wait())
    })
}

fn has_polls(function: &Function, polling_callees: &SecondaryMap<Callee, bool>) -> bool {
    function.instructions().any(|value| match function[value].op {
        Op::Load(access) => access.volatile,
        Op::Call { callee, .. } => polling_callees[callee],
        op => matches!(op, Op::Atomic(..) | Op::Fence),
    })
}

struct Loop<'a> {
    function: &'a Function,
    graph: &'a Graph,
    origins: &'a Origins,
    polling_callees: &'a SecondaryMap<Callee, bool>,
    header: Block,
}

impl Loop<'_> {
    fn blocks(&self) -> &[Block] {
        self.graph.loop_blocks(self.header)
    }

    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks().iter().flat_map(|&block| self.function.blocks[block].body.iter().copied())
    }

    fn conditions(&self) -> impl Iterator<Item = (Block, Value)> {
        let condition =
            |&block: &Block| Some((block, self.function.blocks[block].terminator.condition()?));
        self.blocks().iter().filter_map(condition)
    }

    fn may_wait(&self) -> bool {
        // At a barrier every work-item of the group gets its turn, in packets or not.
        let has_barrier = self.instructions().any(|value| self.function[value].op == Op::Barrier);
        let polled = self.dependents(self.polls());
        if has_barrier || !self.conditions().any(|(_, condition)| polled.contains(&condition)) {
            return false;
        }
        let must_end = |(block, condition): (Block, Value)| {
            self.tests_each_iteration(block)
                && (self.tests_counter(condition)
                    || (polled.contains(&condition) && self.tests_retry(condition)))
        };
        !self.conditions().any(must_end)
    }

    /// The instructions that can see another work-item's writes.
    fn polls(&self) -> FxHashSet<Value> {
        let function = self.function;
        let has_fence = self.instructions().any(|value| function[value].op == Op::Fence);
        let is_poll = |&value: &Value| match function[value].op {
            Op::Load(access) => (access.volatile || has_fence) && !self.reads_private(value),
            Op::Atomic(atomic, _) => atomic != Atomic::Store && !self.draws_ticket(value),
            Op::Call { callee, .. } => self.polling_callees[callee],
            _ => false,
        };
        let mut polls: FxHashSet<Value> = self.instructions().filter(is_poll).collect();
        if !polls.is_empty() {
            // What was polled may pass through memory that the loop writes.
            let storage = |access: Value| self.origins[function[access].args[0]].storage;
            let stores =
                self.instructions().filter(|&value| matches!(function[value].op, Op::Store(_)));
            let written: FxHashSet<Option<Storage>> = stores.map(storage).collect();
            let is_relay = |&value: &Value| {
                matches!(function[value].op, Op::Load(_)) && written.contains(&storage(value))
            };
            polls.extend(self.instructions().filter(is_relay));
        }
        polls
    }

    fn reads_private(&self, load: Value) -> bool {
        let storage = self.origins[self.function[load].args[0]].storage;
        storage.is_some_and(|storage| self.function.storage[storage].kind != StorageKind::Local)
    }

    /// Whether `atomic` only counts up, as for a queue of work. A lock tests for one value, goes
    /// on as the count grows, or takes its count back.
    fn draws_ticket(&self, atomic: Value) -> bool {
        let (function, inst) = (self.function, &self.function[atomic]);
        let makes_lock = |other: Value| match function[other].op {
            Op::Atomic(..) => other != atomic && function[other].args[0] == inst.args[0],
            Op::Compare(compare) if function[other].args.contains(&atomic) => {
                let compare =
                    if function[other].args[0] == atomic { compare } else { compare.mirrored() };
                let when_high = usize::from(compare.outcomes & Compare::GREATER == 0);
                let stays = |(block, condition): (Block, Value)| {
                    condition == other
                        && self
                            .graph
                            .loop_contains(self.header, self.graph[block].successors[when_high])
                };
                matches!(compare, Compare::EQ | Compare::NE) || self.conditions().any(stays)
            }
            _ => false,
        };
        matches!(inst.op, Op::Atomic(Atomic::Update(Fold::Add), _))
            && function.constant(inst.args[1]) != Some(0)
            && !self.instructions().any(makes_lock)
    }

    /// Adds the values of the loop that depend on `found`, or that a branch on such a value chooses.
    fn dependents(&self, mut found: FxHashSet<Value>) -> FxHashSet<Value> {
        let (function, graph) = (self.function, self.graph);
        let mut known = 0;
        while std::mem::replace(&mut known, found.len()) < found.len() {
            // Whether a branch on such a value lies between the header and the current block.
            let mut is_steered = false;
            for &block in self.blocks() {
                let data = &function.blocks[block];
                for (index, &param) in data.params.iter().enumerate() {
                    let mut sources = function.incoming(graph, block, index);
                    if (is_steered && graph[block].predecessors.len() > 1)
                        || sources.any(|source| found.contains(&source))
                    {
                        found.insert(param);
                    }
                }
                for &value in &data.body {
                    if function[value].args.iter().any(|arg| found.contains(arg)) {
                        found.insert(value);
                    }
                }
                let stays = |&to: &Block| graph.loop_contains(self.header, to);
                is_steered |=
                    data.terminator.condition().is_some_and(|condition| found.contains(&condition))
                        && graph[block].successors.iter().all(stays);
            }
        }
        found
    }

    /// Whether the branch of `block` can leave the loop, and no iteration gets around it.
    fn tests_each_iteration(&self, block: Block) -> bool {
        let graph = self.graph;
        let mut latches = graph[self.header]
            .predecessors
            .iter()
            .filter(|&&from| graph.is_back_edge(from, self.header));
        graph[self.header].exits.iter().any(|exit| exit.0 == block)
            && latches.all(|&latch| graph.dominates(block, latch))
    }

    /// Whether `condition` compares a counter with a bound that the loop does not change.
    fn tests_counter(&self, condition: Value) -> bool {
        let (function, graph, header) = (self.function, self.graph, self.header);
        let is_counter = |value: Value| {
            (0..).zip(&function.blocks[header].params).any(|(index, &param)| {
                counter_step(function, graph, header, index).is_some()
                    && (value == param
                        || function.incoming(graph, header, index).any(|next| next == value))
            })
        };
        match (function[condition].op, &function[condition].args[..]) {
            (Op::Compare(_), &[left, right]) => [(left, right), (right, left)]
                .into_iter()
                .any(|(one, other)| is_counter(one) && self.defines(one) && self.is_bound(other)),
            _ => false,
        }
    }

    fn defines(&self, value: Value) -> bool {
        let mut blocks = self.blocks().iter().map(|&block| &self.function.blocks[block]);
        blocks.any(|data| data.params.contains(&value) || data.body.contains(&value))
    }

    /// Whether `value` is from before the loop, or a plain read of one place in a buffer. An atomic
    /// in the loop keeps such a read there, but nobody may write that place without a fence.
    fn is_bound(&self, value: Value) -> bool {
        let (function, inst) = (self.function, &self.function[value]);
        let has_fence = || self.instructions().any(|value| function[value].op == Op::Fence);
        match inst.op {
            _ if !self.defines(value) => true,
            Op::Cast(_) | Op::Offset { .. } => inst.args.iter().all(|&arg| self.is_bound(arg)),
            Op::Load(access) => {
                let is_in_buffer = self.origins[inst.args[0]].storage.is_none();
                !access.volatile && is_in_buffer && !has_fence() && self.is_bound(inst.args[0])
            }
            _ => false,
        }
    }

    /// Whether `condition` tells if a compare-and-exchange succeeded, and that expects just what its
    /// memory last held.
    fn tests_retry(&self, condition: Value) -> bool {
        let function = self.function;
        let is_retry = |(result, expected): (Value, Value)| {
            let inst = &function[self.without_casts(result)];
            matches!(inst.op, Op::Atomic(Atomic::CompareExchange, _))
                && self.without_casts(inst.args[1]) == self.without_casts(expected)
                && self.is_latest_read(expected, inst.args[0], 2)
        };
        match (function[condition].op, &function[condition].args[..]) {
            (Op::Compare(_), &[left, right]) => is_retry((left, right)) || is_retry((right, left)),
            (Op::Binary { op: Binary::Xor, .. }, &[negated, _]) => self.tests_retry(negated),
            _ => false,
        }
    }

    /// Whether `value` is as the loop has read it from `address`, through at most `depth` parameters.
    fn is_latest_read(&self, value: Value, address: Value, depth: u32) -> bool {
        let (function, value) = (self.function, self.without_casts(value));
        let position = |&block: &Block| {
            Some((block, function.blocks[block].params.iter().position(|&param| param == value)?))
        };
        match (function[value].op, self.blocks().iter().find_map(position)) {
            (Op::Load(_) | Op::Atomic(..), _) => {
                function[value].args[0] == address && self.instructions().any(|own| own == value)
            }
            (Op::Select, _) => function[value].args[1..]
                .iter()
                .any(|&arm| self.is_latest_read(arm, address, depth)),
            (_, Some((block, index))) if depth > 0 => function
                .incoming(self.graph, block, index)
                .any(|source| self.is_latest_read(source, address, depth - 1)),
            _ => false,
        }
    }

    fn without_casts(&self, mut value: Value) -> Value {
        while self.function[value].op == Op::Cast(Cast::Bits) {
            value = self.function[value].args[0];
        }
        value
    }
}
