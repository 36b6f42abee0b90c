//! The optimized back end: runs a work-group function in all the lanes of a packet at once, as
//! LLVM vector code. With a packet of one lane it gives plain scalar code.
//!
//! It carries out a `plan::Plan` and decides nothing. Each part uses only those before it:
//!
//! | Part | Job |
//! |---|---|
//! | `symbols` | the module's functions and data |
//! | `arithmetic`, `shuffles` | operations on LLVM values, scalars and vectors alike |
//! | `masks` | which lanes are active |
//! | `values` | the forms in which the packet holds each value |
//! | `lanewise`, `ranges`, `folds`, `memory`, `serial` | one instruction, for the whole packet |
//! | `body` | the instructions of a block |
//! | `control` | blocks and edges |
//!
//! After Karrenberg and Hack, whole-function vectorization, and Pharr and Mark, ispc.

mod arithmetic;
mod body;
mod control;
mod folds;
mod lanewise;
mod masks;
mod memory;
mod ranges;
mod serial;
mod shuffles;
mod symbols;
mod values;

use cranelift_codegen::entity::PrimaryMap;
use ferrocl_abi::frame::ENTRY_PREFIX;
use ferrocl_abi::target::Target;

use crate::analysis::Packet;
use crate::debug::DebugInfo;
use crate::ir::graph::Graph;
use crate::ir::{Function, Program};
use crate::llvm::debug::{DebugBuilder, add_units};
use crate::llvm::lines::LineUnit;
use crate::llvm::{Module, Val};
use crate::plan::Plan;
use crate::plan::cpu::CpuModel;
use body::{Body, Debugger};
use symbols::Symbols;

/// Adds `program` to `module`. Its main function must be a work-group function for `packet`, and
/// all its loops canonical. With `debug` it has line tables anyway.
pub fn emit(
    module: &Module,
    program: &Program,
    packet: Packet,
    target: &Target,
    debug: Option<&DebugInfo>,
    line_tables: bool,
) {
    let (mut symbols, cpu) = (Symbols::new(module, program, target), CpuModel::of(target));
    let main_file = program.lines.values().nth(1).map_or("", |line| &line.file);
    let unit = (line_tables && debug.is_none()).then(|| LineUnit::new(module, main_file));
    let define = |symbols: &Symbols, function: &Function, declared: Val, packet, debugger| {
        let locations = match (&debugger, &unit) {
            (Some(Debugger { info, .. }), _) => program
                .lines
                .keys()
                .map(|it| info.locations[it].unwrap_or(info.source.nowhere))
                .collect(),
            (None, Some(unit)) => {
                let scope = unit.add_function(declared);
                program.lines.values().map(|it| unit.location(scope, &it.file, it.line)).collect()
            }
            (None, None) => PrimaryMap::new(),
        };
        let graph = Graph::of(function);
        let plan = Plan::new(function, &graph, packet, &cpu);
        control::emit(Body::start(symbols, &plan, declared, debugger, locations));
    };
    for function in program.callees.values() {
        let vector_name = format!("{}.x{}", function.name, packet.width);
        symbols.callees.push(symbols.declare(&function.name, function, 1));
        symbols.vector_callees.push(symbols.declare(&vector_name, function, packet.width));
    }
    let name = format!("{ENTRY_PREFIX}{}", program.kernel.name);
    let entry = symbols.declare(&name, &program.kernel, 1);
    let debugger = debug.map(|info| {
        add_units(module, &info.source.units);
        entry.set_subprogram(info.source.function);
        Debugger { info, builder: DebugBuilder::new(module) }
    });
    define(&symbols, &program.kernel, entry, packet, debugger);
    // A callee is numbered after those that it calls, so by its turn all its calls are there.
    let strip = Packet { width: packet.width, ..Packet::SCALAR };
    for (callee, function) in program.callees.iter().rev() {
        let forms = [(&symbols.vector_callees, strip), (&symbols.callees, Packet::SCALAR)];
        for (declared, packet) in forms.map(|(all, packet)| (all[callee], packet)) {
            if !declared.delete_if_unused() {
                declared.make_internal();
                define(&symbols, function, declared, packet, None);
            }
        }
    }
}
