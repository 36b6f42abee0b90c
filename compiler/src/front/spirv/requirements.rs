//! Finds all that a module needs and the device lacks, before any of it is decoded.
//!
//! The instructions of a missing capability may not even be in the grammar that rspirv knows.

use ferrocl_abi::spirv::{OPENCL_STD, capabilities};
use rspirv::spirv::{Capability, Decoration, ExecutionMode, LinkageType, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::imports;
use super::parse::{Encoded, text_of};
use crate::front::tidy::source_name;

/// Returns true for a set of extended instructions that only describe the program.
pub fn only_describes(set: &str) -> bool {
    let prefixes = ["NonSemantic.", "OpenCL.DebugInfo", "DebugInfo", "SPIRV.debug"];
    prefixes.iter().any(|prefix| set.starts_with(prefix))
}

/// A sentence for each thing that is missing.
pub fn missing(module: &[Encoded], is_executable: bool) -> Vec<String> {
    const FINALIZER: u32 = ExecutionMode::Finalizer as u32;
    let (mut lacked, mut foreign_sets) = (Vec::new(), FxHashMap::default());
    for instruction in module {
        match (instruction.op(), instruction.operands) {
            (Some(Op::Capability), &[number]) if capabilities().all(|known| known != number) => {
                let name =
                    Capability::from_u32(number).map_or(number.to_string(), |it| format!("{it:?}"));
                lacked.push(format!("the capability {name}"));
            }
            (Some(Op::ExtInstImport), [id, name @ ..]) => {
                let name = text_of(name);
                if name.as_bytes() != OPENCL_STD.to_bytes() && !only_describes(&name) {
                    foreign_sets.insert(id, name);
                }
            }
            (Some(Op::ExtInst), [_, _, set, ..]) => {
                lacked.extend(
                    foreign_sets.remove(set).map(|name| format!("the instruction set '{name}'")),
                );
            }
            (Some(Op::ExecutionMode), [_, FINALIZER]) => {
                lacked.push("the execution mode Finalizer".into())
            }
            _ => {}
        }
    }
    let mut sentences: Vec<_> = lacked.iter().map(|it| format!("the device lacks {it}")).collect();
    // Closing a module finds the undefined functions, but this one will not get that far.
    if is_executable && !sentences.is_empty() {
        let undefined = undefined_callees(module).into_iter().map(|symbol| source_name(&symbol));
        sentences.extend(undefined.map(|name| format!("call to undefined function '{name}'")));
    }
    sentences
}

fn undefined_callees(module: &[Encoded]) -> Vec<String> {
    const LINKAGE: u32 = Decoration::LinkageAttributes as u32;
    const IMPORT: u32 = LinkageType::Import as u32;
    let (mut imported, mut called) = (Vec::new(), FxHashSet::default());
    for instruction in module {
        match (instruction.op(), instruction.operands) {
            (Some(Op::Decorate), [id, LINKAGE, name @ .., IMPORT]) => {
                imported.push((id, text_of(name)))
            }
            (Some(Op::FunctionCall), [_, _, callee, ..]) => _ = called.insert(callee),
            _ => {}
        }
    }
    imported.retain(|(id, symbol)| called.contains(id) && !imports::is_provided(symbol));
    imported.into_iter().map(|(_, symbol)| symbol).collect()
}
