//! Turns tail recursion into loops.
//!
//! The other functions of a cycle are inlined into its first, which then calls only itself. LLVM
//! replaces such a call by a jump where nothing follows it but a sum, a product or the like of
//! integers. Any recursion that is left is refused with the rest of the call graph's faults.

use std::ffi::CStr;

use rustc_hash::FxHashSet;

use crate::llvm::{Builder, Label, Module, Opcode, Val};

const PASSES: &CStr = c"sroa,instsimplify,simplifycfg,jump-threading,simplifycfg,tailcallelim";
/// Inlining stops at a function of this many instructions.
const MOST_INSTRUCTIONS: usize = 100_000;

pub fn remove(module: &Module, roots: &[Val]) {
    while let Some(cycle) = find_cycle(roots) {
        if !can_end(&cycle) || !shorten(module, &cycle) {
            return;
        }
    }
}

/// Functions of which each calls the next, and the last calls the first.
fn find_cycle(roots: &[Val]) -> Option<Vec<Val>> {
    fn visit(function: Val, path: &mut Vec<Val>, done: &mut FxHashSet<Val>) -> Option<Vec<Val>> {
        if !done.insert(function) {
            let start = path.iter().position(|&caller| caller == function)?;
            return Some(path.split_off(start));
        }
        path.push(function);
        let mut callees = function.instructions().into_iter().filter_map(Val::called_function);
        callees.find_map(|callee| visit(callee, path, done)).or_else(|| path.pop().and(None))
    }
    let mut done = FxHashSet::default();
    let mut functions = roots.iter().filter(|root| root.is_function());
    functions.find_map(|&root| visit(root, &mut Vec::new(), &mut done))
}

/// Returns true if a function of `cycle` can return without calling one of them. Recursion that
/// cannot is a mistake, and better refused than turned into a hang.
fn can_end(cycle: &[Val]) -> bool {
    let recurs = |block: Label| {
        block.instructions().filter_map(Val::called_function).any(|callee| cycle.contains(&callee))
    };
    let mut pending: Vec<_> = cycle.iter().map(|function| function.blocks()[0]).collect();
    let mut seen = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if seen.insert(block) && !recurs(block) {
            if block.terminator().is(Opcode::LLVMRet) {
                return true;
            }
            pending.extend(block.successors());
        }
    }
    false
}

/// Takes one function out of `cycle`, or the last call out of a cycle of one. Returns true if it did.
fn shorten(module: &Module, cycle: &[Val]) -> bool {
    let (first, next) = (cycle[0], cycle[1 % cycle.len()]);
    let calls = |caller: Val, callee: Val| {
        let mut instructions = caller.instructions();
        instructions.retain(|instruction| instruction.called_function() == Some(callee));
        instructions
    };
    if !calls(next, next).is_empty() {
        eliminate_tail_calls(module, next);
    }
    let fits = |call: Val| {
        call.called_type() == next.global_type() && first.instructions().len() < MOST_INSTRUCTIONS
    };
    calls(next, next).is_empty()
        && calls(first, next).into_iter().all(|call| fits(call) && call.inline())
}

fn eliminate_tail_calls(module: &Module, function: Val) {
    // `unreachable` ends the work-item, so LLVM must keep the ways to it. A call that might not
    // return sees to that. The ones that Clang adds by itself have no line.
    let b = Builder::new(module);
    let has_lines = function.subprogram().is_some();
    let mut guards = Vec::new();
    for end in function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMUnreachable)) {
        if end.location().is_some() || !has_lines {
            b.insert_before(end);
            guards.push(b.call_procedure(module, "ferrocl.guard", &[]).callee());
        }
    }
    function.run_passes(PASSES);
    if let Some(guard) = guards.pop() {
        guard.call_sites().into_iter().for_each(Val::erase);
        guard.delete_if_unused();
    }
}
