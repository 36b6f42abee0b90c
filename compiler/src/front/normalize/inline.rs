//! Inlines, and decides which functions stay calls. Only inlined code is vectorized, so the optimized tier
//! inlines all that it can afford.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Layout, Module, Opcode, Place, TypeKind, Val, ValueKind};

/// Instructions in the kernel, before optimization, past which large functions stay calls.
const KERNEL_BUDGET: u64 = 400_000;
/// Up to this size, a call costs as much to compile as the function itself.
const TINY: u64 = 30;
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
}

/// How much to inline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// What has to be, and what is no larger than its call.
    Least,
    /// All that the budget allows.
    All,
}

/// Inlines the functions that `entry` reaches, as far as `effort` goes.
pub fn inline(module: &Module, entry: Val, effort: Effort) {
    let mut survey =
        Survey { layout: Layout::of(module), summaries: Vec::new(), indices: FxHashMap::default() };
    survey.visit(entry);
    let summaries = survey.summaries;
    let stays = |summary: &Summary, size: u64, limit: u64| {
        !summary.must_inline && (summary.is_rare || (size > limit && summary.call_sites > 1))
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
        if !stays(summary, size, limit) {
            summary.function.call_sites().into_iter().for_each(|call| _ = call.inline());
            summary.function.delete_if_unused();
        }
    }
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
        for &callee in &callees {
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
        });
        self.indices.insert(function, Some(self.summaries.len() - 1));
        Some(self.summaries.len() - 1)
    }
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
