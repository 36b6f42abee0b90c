//! Finds queries about the group whose answers nothing depends on.
//!
//! Generated and templated kernels often fetch `get_local_id` and pass it around unused. They do
//! not observe their groups, which matters most where the application asks for groups of one.

use rustc_hash::FxHashSet;

use crate::llvm::Opcode::*;
use crate::llvm::Val;

const QUERIES: [&str; 6] = [
    "_Z12get_local_idj",
    "_Z14get_local_sizej",
    "_Z23get_enqueued_local_sizej",
    "_Z12get_group_idj",
    "_Z14get_num_groupsj",
    "_Z19get_local_linear_idv",
];
/// An answer that spreads to more values than this is taken to matter.
const MOST_VALUES: usize = 256;

pub fn is_ignored_query(instruction: Val) -> bool {
    let is_query = |callee: Val| callee.is_declaration() && QUERIES.contains(&&*callee.name());
    instruction.called_function().is_some_and(is_query) && has_no_effect(instruction)
}

fn has_no_effect(answer: Val) -> bool {
    let (mut pending, mut seen) = (vec![answer], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        for user in value.users() {
            match derived_values(value, user) {
                Some(derived) if seen.len() + pending.len() < MOST_VALUES => {
                    pending.extend(derived)
                }
                _ => return false,
            }
        }
    }
    true
}

/// The values that `user` makes of `value`, or `None` if `user` may have another effect.
fn derived_values(value: Val, user: Val) -> Option<Vec<Val>> {
    match user.opcode()? {
        LLVMTrunc | LLVMZExt | LLVMSExt | LLVMAdd | LLVMSub | LLVMMul => Some(vec![user]),
        LLVMStore => loads_from(user.operand(1)),
        LLVMCall => {
            let callee = user.called_function().filter(|callee| !callee.is_declaration())?;
            let passed = callee.parameters().into_iter().zip(user.call_arguments());
            Some(passed.filter(|&(_, argument)| argument == value).map(|(to, _)| to).collect())
        }
        _ => None,
    }
}

/// The loads from `address`, if it is a private variable that is only ever assigned and read.
fn loads_from(address: Val) -> Option<Vec<Val>> {
    let mut loads = Vec::new();
    for user in address.is(LLVMAlloca).then(|| address.users())? {
        match user.opcode()? {
            LLVMLoad => loads.push(user),
            LLVMStore if user.operand(0) != address => {}
            LLVMCall if user.callee().name().starts_with("llvm.lifetime.") => {}
            _ => return None,
        }
    }
    Some(loads)
}
