//! The front end for SPIR-V.
//!
//! Instructions become LLVM's textual IR, one by one, in safe Rust. LLVM's parser and verifier
//! then check types and dominance, so a malformed module never reaches code that trusts its input.
//! Every line of the text, and every name in it, carries the index of its instruction, and so each
//! of their complaints is traced back.

mod arithmetic;
mod atomics;
mod block_order;
mod builtin_variables;
mod calls;
mod composites;
mod constants;
mod conversions;
mod declarations;
mod enqueue;
mod extended;
mod folding;
mod functions;
mod groups;
mod images;
mod imports;
mod intel;
mod kernels;
mod memory;
mod parse;
mod pipes;
mod requirements;
mod translator;
mod types;

use ferrocl_abi::protocol::CompileRequest;

use self::parse::Instruction;
use self::translator::Translator;
use crate::Failure;
use crate::llvm::{Context, Module};

/// The error is a reason, to which the instruction at fault is added later.
type Result<T> = std::result::Result<T, String>;

pub fn compile<'c>(
    context: &'c Context,
    binary: &[u8],
    constants: &[(u32, &[u8])],
    request: &CompileRequest,
) -> std::result::Result<Module<'c>, Failure> {
    let words = parse::words(binary).map_err(|reason| refusal(None, &reason))?;
    let encoded = parse::split(&words).map_err(|reason| refusal(None, &reason))?;
    let missing = requirements::missing(&encoded, request.executable);
    if !missing.is_empty() {
        return Err(Failure(missing.iter().map(|reason| refusal(None, reason).0).collect()));
    }
    let instructions = parse::parse(&words, &encoded).map_err(|reason| refusal(None, &reason))?;
    let mut translator = Translator::new(&instructions, constants);
    for instruction in block_order::in_translation_order(&instructions) {
        translator.translate(instruction).map_err(|reason| refusal(Some(instruction), &reason))?;
    }
    let uniform_groups = request.options.has("-cl-uniform-work-group-size");
    let text = translator.finish(uniform_groups).map_err(|(at, reason)| refusal(at, &reason))?;
    Module::parse(context, text).map_err(|log| {
        let culprit = translator::culprit(&log).and_then(|index| instructions.get(index));
        refusal(culprit, log.lines().next().unwrap_or_default())
    })
}

fn refusal(at: Option<&Instruction>, reason: &str) -> Failure {
    Failure(match at {
        Some(instruction) => format!("error: SPIR-V {instruction}: {reason}\n"),
        None => format!("error: SPIR-V: {reason}\n"),
    })
}
