//! Inlines, and decides which functions stay calls. Little but inlined code is vectorized, so the optimized
//! tier inlines all that it can afford. The exception is math that a kernel calls in many places, as
//! generated chemistry does: a packet calls that with whole vectors.

use rustc_hash::{FxHashMap, FxHashSet};

use super::settle::FUNCTION_PREFIX;
use crate::front::builtins;
use crate::llvm::{Layout, Module, Opcode, Place, Ty, TypeKind, Val, ValueKind};

/// Instructions in the kernel, before optimization, past which large functions stay calls.
const KERNEL_BUDGET: u64 = 400_000;
/// Up to this size, a call costs as much to compile as the function itself.
const TINY: u64 = 30;
/// A math builtin stays a call if it would be copied so many times, and is no smaller than this.
const LEAST_SHARED_CALLS: u64 = 24;
const LEAST_SHARED_SIZE: u64 = 16;
/// A called function's variables live on the stack.
const STACK_BUDGET: u64 = 16 << 10;

struct Summary {
    function: Val,
    size: u64,
    /// Indices of summaries, once for each call.
    callees: Vec<usize>,
    call_sites: usize,
    /// Only the kernel knows its work-item, its group and its memory.
    needs_kernel: bool,
    must_inline: bool,
    is_rare: bool,
    /// Whether it has no loop and uses no memory, outside its rare paths.
    is_straight: bool,
}

/// How much to inline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// What has to be, and what is no larger than its call.
    Least,
    /// All that the budget allows.
    All,
    /// The same, but for math that is called in many places.
    Sharing,
}

/// Inlines the functions that `entry` reaches, as far as `effort` goes.
pub fn inline(module: &Module, entry: Val, effort: Effort) {
    let mut survey =
        Survey { layout: Layout::of(module), summaries: Vec::new(), indices: FxHashMap::default() };
    survey.visit(entry);
    let summaries = survey.summaries;
    let shared = if effort == Effort::Sharing { shared_math(&summaries) } else { <_>::default() };
    let stays = |summary: &Summary, size: u64, limit: u64| {
        let is_costly = (size > limit && summary.call_sites > 1)
            || (size >= LEAST_SHARED_SIZE && shared.contains(&summary.function));
        !summary.must_inline && (summary.is_rare || is_costly)
    };
    let mut limit = if effort == Effort::Least { TINY } else { KERNEL_BUDGET };
    let sizes = loop {
        let mut sizes: Vec<u64> = Vec::new();
        for summary in &summaries {
            let inlined =
                summary.callees.iter().filter(|&&i| !stays(&summaries[i], sizes[i], limit));
            sizes.push(inlined.fold(summary.size, |sum, &index| sum.saturating_add(sizes[index])));
        }
        if limit <= TINY || sizes.last() <= Some(&KERNEL_BUDGET) {
            break sizes;
        }
        limit /= 4;
    };
    // Callers first, so that each body is copied only to where it ends up.
    for (summary, size) in summaries.iter().zip(sizes).rev().skip(1) {
        let mut calls = summary.function.call_sites();
        if stays(summary, size, limit) {
            // Constant operands fold.
            let folds = |call: &Val| call.call_arguments().into_iter().all(Val::is_constant);
            calls.retain(|call| shared.contains(&summary.function) && folds(call));
        }
        calls.into_iter().for_each(|call| _ = call.inline());
        summary.function.delete_if_unused();
    }
}

/// The math builtins that are called too often to copy, once all else is inlined.
fn shared_math(summaries: &[Summary]) -> FxHashSet<Val> {
    let (mut copies, mut shared) = (vec![0u64; summaries.len()], FxHashSet::default());
    for (index, summary) in summaries.iter().enumerate().rev() {
        let (function, mut own) = (summary.function, copies[index].max(1));
        let mut types = function.parameters().into_iter().map(Val::ty);
        let is_float = |ty: Ty| ty.is_float() && ty.member_count().is_none();
        let is_math = is_float(function.global_type().result())
            && types.all(is_float)
            && function.name().strip_prefix(FUNCTION_PREFIX).and_then(builtins::describe).is_some();
        if own >= LEAST_SHARED_CALLS && is_math && summary.is_straight && !summary.is_rare {
            shared.insert(function);
            own = if summary.size >= LEAST_SHARED_SIZE { 1 } else { own };
        }
        summary.callees.iter().for_each(|&it| copies[it] = copies[it].saturating_add(own));
    }
    shared
}

struct Survey {
    layout: Layout,
    /// Callees before their callers.
    summaries: Vec<Summary>,
    /// None while a function is being visited.
    indices: FxHashMap<Val, Option<usize>>,
}

impl Survey {
    fn visit(&mut self, function: Val) -> Option<usize> {
        if let Some(&known) = self.indices.get(&function) {
            return known;
        }
        self.indices.insert(function, None);
        let instructions = function.instructions();
        let (mut callees, mut needs_kernel, mut stack) = (Vec::new(), false, 0u64);
        let mut seen = FxHashSet::default();
        for &inst in &instructions {
            if let Some(callee) = inst.called_function().filter(|callee| !callee.is_declaration()) {
                callees.extend(self.visit(callee));
            }
            if inst.opcode() == Some(Opcode::LLVMAlloca) {
                stack = stack.saturating_add(self.layout.size(inst.allocated_type()));
            }
            needs_kernel = needs_kernel
                || inst.operands().into_iter().any(|operand| belongs_to_kernel(operand, &mut seen));
        }
        let mut is_straight = is_straight(function);
        for &callee in &callees {
            is_straight &= self.summaries[callee].is_straight || self.summaries[callee].is_rare;
            self.summaries[callee].call_sites += 1;
            needs_kernel |= self.summaries[callee].needs_kernel;
        }
        self.summaries.push(Summary {
            function,
            size: instructions.len() as u64,
            callees,
            call_sites: 0,
            needs_kernel,
            must_inline: needs_kernel || stack > STACK_BUDGET || !has_plain_signature(function),
            is_rare: function.attribute(Place::Function, "noinline").is_some(),
            is_straight,
        });
        self.indices.insert(function, Some(self.summaries.len() - 1));
        Some(self.summaries.len() - 1)
    }
}

/// Whether all its branches lead forward, and nothing in it is a load or a store.
fn is_straight(function: Val) -> bool {
    let mut passed = FxHashSet::default();
    function.blocks().into_iter().all(|block| {
        passed.insert(block);
        let accesses = |inst: Val| inst.is(Opcode::LLVMLoad) || inst.is(Opcode::LLVMStore);
        !block.instructions().any(accesses)
            && !block.successors().iter().any(|to| passed.contains(to))
    })
}

fn belongs_to_kernel(operand: Val, seen: &mut FxHashSet<Val>) -> bool {
    match operand.kind() {
        ValueKind::LLVMFunctionValueKind => {
            operand.is_declaration() && !operand.name().starts_with("llvm.")
        }
        ValueKind::LLVMGlobalVariableValueKind => {
            operand.is_declaration() || operand.ty().points_to_local_memory()
        }
        _ if operand.is_constant() && seen.insert(operand) => {
            operand.operands().into_iter().any(|part| belongs_to_kernel(part, seen))
        }
        _ => false,
    }
}

/// Calls give at most one scalar, and copy no structs.
fn has_plain_signature(function: Val) -> bool {
    let result = function.global_type().result();
    let by_value = |index| function.attribute(Place::Parameter(index), "byval").is_some();
    (result.kind() == TypeKind::LLVMVoidTypeKind || result.member_count().is_none())
        && !(0..function.parameters().len()).any(by_value)
}
