//! Counts a work-item's instructions as a polynomial in the arguments that bound its loops.
//!
//! The driver uses it to foresee how long a first launch will take on quick code.

use std::collections::BTreeMap;

use cranelift_codegen::entity::SecondaryMap;
use ferrocl_abi::protocol::{LoopBound, WorkTerm};
use ferrocl_abi::signature::{ArgumentKind, KernelSignature};

use super::induction::counter_step;
use crate::ir::graph::Graph;
use crate::ir::*;

/// Of a loop whose count cannot be read from its code.
const UNKNOWN_TRIPS: u64 = 8;
/// How far a loop's limit is followed back to an argument.
const DEPTH: u32 = 4;

enum Trips {
    Fixed(u64),
    Bounded(LoopBound),
}

/// The terms of the kernel's work.
pub fn terms(program: &Program, signature: &KernelSignature) -> Vec<WorkTerm> {
    let mut of_callees = SecondaryMap::new();
    // A callee is numbered after those that it calls, and sees no arguments of the kernel.
    for (callee, function) in program.callees.iter() {
        of_callees[callee] =
            count(function, signature, &of_callees).into_values().fold(0, u64::saturating_add);
    }
    let terms = count(&program.kernel, signature, &of_callees).into_iter();
    terms.map(|(bounds, instructions)| WorkTerm { instructions, bounds }).collect()
}

fn count(
    function: &Function,
    signature: &KernelSignature,
    of_callees: &SecondaryMap<Callee, u64>,
) -> BTreeMap<Vec<LoopBound>, u64> {
    let graph = &Graph::of(function);
    let headers = graph.order.iter().filter(|&&block| graph.is_header(block));
    let trips: BTreeMap<Block, Trips> = headers
        .filter_map(|&header| Some((header, trips_of(function, graph, signature, header)?)))
        .collect();
    let (mut terms, mut is_rare) = (BTreeMap::new(), SecondaryMap::<Block, bool>::new());
    for &block in &graph.order {
        is_rare[block] =
            block != ENTRY && (is_rare[graph[block].parent] || function.is_rare(graph, block));
        let size = |&value: &Value| match function[value].op {
            Op::Call { callee, .. } => of_callees[callee],
            _ => 1,
        };
        let body = function.blocks[block].body.iter().filter(|_| !is_rare[block]);
        let (mut instructions, mut bounds) =
            (body.map(size).fold(0, u64::saturating_add), Vec::new());
        for header in graph.loops_around(block) {
            match *trips.get(&header).unwrap_or(&Trips::Fixed(UNKNOWN_TRIPS)) {
                Trips::Fixed(count) => instructions = instructions.saturating_mul(count),
                Trips::Bounded(bound) => bounds.push(bound),
            }
        }
        let sum: &mut u64 = terms.entry(bounds).or_default();
        *sum = sum.saturating_add(instructions);
    }
    terms
}

/// Looks for an exit that compares a counter of constant step with a constant or an argument.
fn trips_of(
    function: &Function,
    graph: &Graph,
    signature: &KernelSignature,
    header: Block,
) -> Option<Trips> {
    let of_counter = |tested: Value, limit: Value| {
        let is_counter = |param: &Value| {
            *param == tested
                || function[tested].op != Op::Phi && function[tested].args.contains(param)
        };
        let index = function.blocks[header].params.iter().position(is_counter)?;
        let step = function.number(counter_step(function, graph, header, index)?)?.unsigned_abs();
        let start = function.incoming(graph, header, index).find_map(|it| function.number(it));
        match function.number(limit) {
            _ if step == 0 => None,
            Some(limit) => Some(Trips::Fixed(limit.abs_diff(start?).div_ceil(step))),
            None => {
                let argument = argument_in(function, signature, limit, DEPTH)?;
                Some(Trips::Bounded(LoopBound { argument, step }))
            }
        }
    };
    graph[header].exits.iter().find_map(|&(from, _)| {
        match &function[function.blocks[from].terminator.condition()?] {
            Inst { op: Op::Compare(_), args, .. } => {
                of_counter(args[0], args[1]).or_else(|| of_counter(args[1], args[0]))
            }
            _ => None,
        }
    })
}

/// The number of an integer argument that `limit` is, but for casts and added terms.
fn argument_in(
    function: &Function,
    signature: &KernelSignature,
    limit: Value,
    depth: u32,
) -> Option<u32> {
    let Inst { op, args, ty, .. } = &function[limit];
    match *op {
        _ if ty.is_float() || depth == 0 => None,
        Op::Query(Query::Argument(offset)) => (0..)
            .zip(&signature.arguments)
            .find(|(_, it)| it.offset == offset && it.kind == ArgumentKind::Value)
            .map(|(index, _)| index),
        Op::Cast(_) | Op::Offset { .. } | Op::Binary { op: Binary::Add | Binary::Sub, .. } => {
            args.iter().find_map(|&arg| argument_in(function, signature, arg, depth - 1))
        }
        _ => None,
    }
}
