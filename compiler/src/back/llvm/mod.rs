//! The optimized back end: runs a work-group function in all the lanes of a packet at once, as
//! LLVM vector code. With a packet of one lane it gives plain scalar code.
//!
//! A value with a known stride is held as one scalar for each row, that of the first lane. Any
//! other is held as one vector for each strip. After Karrenberg and Hack, whole-function
//! vectorization, and Pharr and Mark, ispc.

mod addresses;
mod arithmetic;
mod control;
mod emitter;
mod folds;
mod masks;
mod memory;
mod packed;
mod ranges;
mod serial;
mod shuffles;

use cranelift_codegen::entity::SecondaryMap;
use ferrocl_abi::frame::ENTRY_PREFIX;
use ferrocl_abi::protocol::{Listings, RemarkKind};
use ferrocl_abi::target::{Target, Variant};

use crate::Failure;
use crate::analysis::Packet;
use crate::debug::DebugInfo;
use crate::front::builtins;
use crate::ir::{self, Callee, Data, Function, Location, Program, Type};
use crate::llvm::debug::DebugBuilder;
use crate::llvm::machine::{self, Machine};
use crate::llvm::{self, Builder, Context, Module, Place, Ty, Val};
use crate::pipeline::Object;
use emitter::Emitter;

/// InstCombine is left out: it turns masks into vectors of `i1`, which AVX2 handles badly.
const VECTOR_PASSES: &str = "function(mem2reg,early-cse,simplifycfg,sccp,jump-threading,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,loop-rotate,licm),\
    loop(indvars,loop-deletion,loop-unroll-full),instsimplify,simplifycfg,early-cse<memssa>,adce,sink)";
const SCALAR_PASSES: &str = "function(mem2reg,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,\
    jump-threading,loop-mssa(loop-instsimplify,loop-simplifycfg,loop-rotate,licm),\
    loop(indvars,loop-deletion,loop-unroll-full),simplifycfg,early-cse<memssa>,slp-vectorizer,\
    vector-combine,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce)";

const LOOP_PASSES: &str =
    "function(loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

/// For red zones, return addresses, and frames that are aligned at run time.
const STACK_SLACK: u64 = 8 << 10;

/// What the CPU does well.
#[derive(Clone, Copy)]
struct Cpu {
    variant: Variant,
    fast_gathers: bool,
}

impl Cpu {
    fn of(target: &Target) -> Self {
        let is_slow = ["znver1", "znver2", "znver3", "bdver4"].contains(&target.tune_cpu.as_str());
        let mut cpu = Self { variant: target.variant, fast_gathers: false };
        cpu.fast_gathers = cpu.has_gathers() && !is_slow;
        cpu
    }

    fn has_gathers(self) -> bool {
        matches!(self.variant, Variant::Avx2 | Variant::Avx512)
    }

    fn has_mask_registers(self) -> bool {
        self.variant.has_mask_registers()
    }

    fn has_masked_access(self, bits: u32) -> bool {
        self.has_mask_registers()
            || (bits >= 32 && matches!(self.variant, Variant::Avx | Variant::Avx2))
    }
}

/// What the functions of a module share.
struct Unit<'m> {
    builder: Builder<'m>,
    cpu: Cpu,
    callees: SecondaryMap<Callee, Option<Val>>,
    data: SecondaryMap<Data, Option<Val>>,
    /// Set once the callees are done: only the kernel has debug information.
    debug: Option<(&'m DebugInfo, DebugBuilder)>,
}

#[derive(Clone, Copy)]
pub enum Style<'a> {
    /// The work-group function was built for this packet. In the other styles it is scalar.
    Optimized(Packet),
    /// Optimized, with LLVM vectorizing the kernel's own loops.
    OwnLoops,
    /// For the quick tier, where Cranelift cannot serve.
    Unoptimized,
    Debugged(&'a DebugInfo),
}

pub fn compile(
    context: &Context,
    program: &mut Program,
    style: Style,
    target: &Target,
    listings: Option<&mut Listings>,
) -> Result<Object, Failure> {
    let (packet, debug, passes) = match style {
        Style::Optimized(Packet::SCALAR) => (Packet::SCALAR, None, SCALAR_PASSES),
        Style::Optimized(packet) => (packet, None, VECTOR_PASSES),
        Style::OwnLoops => (Packet::SCALAR, None, &*format!("{SCALAR_PASSES},{LOOP_PASSES}")),
        Style::Unoptimized => (Packet::SCALAR, None, "function(mem2reg,simplifycfg)"),
        Style::Debugged(debug) => (Packet::SCALAR, Some(debug), "function(dce)"),
    };
    let module = context.create_module(&program.kernel.name);
    let cpu = Cpu::of(target);
    let machine = Machine::new(
        target,
        if cpu.has_gathers() { &["fast-gather"] } else { &[] },
        matches!(style, Style::Optimized(_) | Style::OwnLoops),
    )?;
    machine.adopt(&module);
    let remarks = emit(&module, program, debug, packet, target);
    if program.functions().any(|function| function.values.values().any(|v| v.ty == Type::Float(16)))
    {
        builtins::link_support(&module, target)?;
    }
    machine::verify(&module)?;
    machine::run_passes(&module, passes, Some(&machine))?;
    if let Some(listings) = listings {
        listings.vector_ir = module.to_string();
        listings.assembly = machine.assembly(&module)?;
    }
    let (bytes, frames) = machine.object(&module)?;
    Ok(Object { bytes, stack: frames + STACK_SLACK, remarks })
}

fn emit(
    module: &Module,
    program: &mut Program,
    debug: Option<&DebugInfo>,
    packet: Packet,
    target: &Target,
) -> Vec<(Location, RemarkKind)> {
    let (callees, data) = (SecondaryMap::new(), SecondaryMap::new());
    let mut unit =
        Unit { builder: Builder::new(module), cpu: Cpu::of(target), callees, data, debug: None };
    unit.define_data(program);
    // A callee is numbered after those that it calls.
    for (callee, function) in program.callees.iter_mut() {
        let declared = unit.declare(&function.name, function, target);
        declared.make_internal();
        unit.callees[callee] = Some(declared);
        Emitter::run(&unit, function, declared, Packet::SCALAR);
    }
    let kernel = &mut program.kernel;
    let entry = unit.declare(&format!("{ENTRY_PREFIX}{}", kernel.name), kernel, target);
    if let Some(debug) = debug {
        llvm::debug::add_units(module, &debug.source.units);
        entry.set_subprogram(debug.source.function);
        unit.debug = Some((debug, DebugBuilder::new(module)));
    }
    Emitter::run(&unit, kernel, entry, packet)
}

impl Unit<'_> {
    fn ty(&self, ty: Type) -> Ty {
        match ty {
            Type::Void => self.builder.void(),
            Type::Int(bits) => self.builder.int(bits),
            Type::Float(bits) => self.builder.float(bits),
            Type::Ptr => self.builder.pointer(),
        }
    }

    fn declare(&self, name: &str, function: &Function, target: &Target) -> Val {
        let parameters: Vec<Ty> = function.parameters.iter().map(|&ty| self.ty(ty)).collect();
        let ty = self.builder.function_type(self.ty(function.result), &parameters);
        let declared = self.builder.add_function(name, ty);
        declared.add_attribute(Place::Function, "nounwind", 0);
        // Asynchronous unwind tables, for debuggers and profilers.
        declared.add_attribute(Place::Function, "uwtable", 2);
        declared.add_text_attribute("tune-cpu", &target.tune_cpu);
        declared.add_text_attribute("no-builtins", "");
        declared.add_text_attribute("probe-stack", "inline-asm");
        declared
    }

    fn define_data(&mut self, program: &Program) {
        let placeholder = self.builder.pointer().zero();
        for (data, object) in program.data.iter() {
            let global = self.builder.declare_constant(self.contents(object, |_| placeholder).ty());
            global.set_alignment(object.align as u32);
            self.data[data] = Some(global);
        }
        for (data, object) in program.data.iter() {
            let address = |data: Data| self.data[data].unwrap_or(placeholder);
            self.builder.define(address(data), self.contents(object, address));
        }
    }

    fn contents(&self, object: &ir::DataObject, address: impl Fn(Data) -> Val) -> Val {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for pointer in &object.pointers {
            pieces.push(self.builder.bytes(&object.bytes[done..pointer.at]));
            pieces.push(self.builder.offset(address(pointer.to), pointer.offset));
            done = pointer.at + 8;
        }
        pieces.push(self.builder.bytes(&object.bytes[done..]));
        self.builder.packed_struct(&pieces)
    }
}
