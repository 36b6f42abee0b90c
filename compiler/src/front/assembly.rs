//! Removes `asm` statements that have no instruction.
//!
//! Programs write them to hide a value from the optimizer, or to keep it from moving accesses.

use crate::llvm::{Builder, Module, Opcode, TypeKind, Val};

/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`.
const ALL_MEMORY: u32 = 3;

/// Returns true if an assembly text has only blanks, separators and comments.
pub fn is_empty(text: &str) -> bool {
    let is_blank = |line: &str| {
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == ';');
        let is_block_comment = line.starts_with("/*") && line.find("*/") == Some(line.len() - 2);
        line.is_empty() || line.starts_with('#') || line.starts_with("//") || is_block_comment
    };
    text.lines().all(is_blank)
}

pub fn remove_empty_statements(module: &Module) {
    let b = Builder::new(module);
    for call in module.functions().into_iter().flat_map(Val::instructions) {
        let assembly = call.is(Opcode::LLVMCall).then(|| call.assembly()).flatten();
        let Some((_, constraints)) = assembly.filter(|(text, _)| is_empty(text)) else { continue };
        b.insert_before(call);
        if constraints.contains("~{memory}") {
            b.call_procedure(module, "_Z9mem_fencej", &[b.i32(ALL_MEMORY)]);
        }
        b.replace_with_members(call, &outputs(call, &constraints));
    }
}

/// Each output is the input that is tied to it, as by `"+r"`. One that has none is zero.
fn outputs(call: Val, constraints: &str) -> Vec<Val> {
    let ty = call.ty();
    let mut outputs = match ty.kind() {
        TypeKind::LLVMVoidTypeKind => Vec::new(),
        TypeKind::LLVMStructTypeKind => {
            (0..ty.member_count().unwrap_or(0)).map(|index| ty.member(index).zero()).collect()
        }
        _ => vec![ty.zero()],
    };
    // A tie counts all outputs, but one in memory is an argument and no part of the result.
    let is_result = |constraint: &&str| constraint.starts_with('=') && !constraint.contains('*');
    let all: Vec<_> = constraints.split(',').collect();
    let with_arguments = all.iter().filter(|constraint| !is_result(constraint));
    for (constraint, input) in with_arguments.zip(call.call_arguments()) {
        let before = constraint.parse().ok().and_then(|tie: usize| all.get(..tie));
        let index = before.map(|before| before.iter().copied().filter(is_result).count());
        if let Some(output) = index.and_then(|index| outputs.get_mut(index)) {
            *output = input;
        }
    }
    outputs
}
