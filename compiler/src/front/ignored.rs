//! Finds queries about the group whose answers nothing depends on.
//!
//! Generated and templated kernels often fetch `get_local_id` and pass it around unused. They do
//! not observe their groups, which matters most where the application asks for groups of one.

use inkwell::llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

use crate::llvm::checked::{self, Value};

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

pub fn is_ignored_query(instruction: Value) -> bool {
    let callee = instruction.callee().and_then(|(callee, _)| callee.as_function());
    callee.is_some_and(|it| !checked::is_defined(it) && QUERIES.contains(&&*checked::name_of(it)))
        && has_no_effect(instruction)
}

fn has_no_effect(answer: Value) -> bool {
    let (mut pending, mut seen) = (vec![answer], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        for user in value.users() {
            match spread(value, user) {
                Some(heirs) if seen.len() + pending.len() < MOST_VALUES => pending.extend(heirs),
                _ => return false,
            }
        }
    }
    true
}

/// The values that `user` makes of `value`, or none if it may have another effect.
fn spread<'c>(value: Value<'c>, user: Value<'c>) -> Option<Vec<Value<'c>>> {
    match user.opcode()? {
        LLVMTrunc | LLVMZExt | LLVMSExt | LLVMAdd | LLVMSub | LLVMMul => Some(vec![user]),
        LLVMStore => loads_from(user.operands().nth(1)?),
        LLVMCall => {
            let callee = user.callee()?.0.as_function().filter(|&it| checked::is_defined(it))?;
            let passed = callee.get_param_iter().zip(user.operands());
            Some(passed.filter(|(_, it)| *it == value).map(|(to, _)| Value::of(to)).collect())
        }
        _ => None,
    }
}

/// None unless `address` is a private variable that is only ever assigned and read.
fn loads_from(address: Value) -> Option<Vec<Value>> {
    address.allocated_type()?;
    let mut loads = Vec::new();
    for user in address.users() {
        match user.opcode()? {
            LLVMLoad => loads.push(user),
            LLVMStore if user.operands().next()? != address => {}
            LLVMCall if user.callee()?.0.name().starts_with("llvm.lifetime.") => {}
            _ => return None,
        }
    }
    Some(loads)
}
