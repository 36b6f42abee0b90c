//! The passes on LLVM IR for one CPU, and its way to machine code.

use super::kernel::Kernel;
use super::runner::{Form, Pass};
use super::tiers::Passes;
use crate::Failure;
use crate::back::{self, Object};
use crate::front::builtins;
use crate::front::normalize::unroll;
use crate::ir::{Function, Type};
use crate::llvm::machine::{self, Machine};
use crate::llvm::{Context, Module, Opcode, Val};
use crate::plan::choice::Choice;

/// For red zones, return addresses, and frames that are aligned at run time.
const STACK_SLACK: u64 = 8 << 10;

/// LLVM's sinking is quadratic in the instructions of a block.
const LONGEST_SUNK_BLOCK: usize = 2000;

/// A block of at least twice this many instructions is cut into such pieces.
const BLOCK_PIECE: usize = 1000;

pub type NativePass = Pass<fn(&mut Native) -> Result<(), Failure>>;

/// A work-group function with all that it calls.
pub struct Native<'a> {
    module: Module<'a>,
    machine: Machine,
    choice: Choice,
}

impl<'a> Native<'a> {
    pub fn emit(context: &'a Context, kernel: &Kernel, passes: &Passes) -> Result<Self, Failure> {
        let Kernel { program, request, choice, .. } = kernel;
        let (module, target) = (context.create_module(&program.kernel.name), &request.target);
        // The plan has chosen each gather, so LLVM must keep it.
        let tuning: &[&str] = if kernel.cpu.has_gathers() { &["fast-gather"] } else { &[] };
        let machine = Machine::new(target, tuning, passes.optimizes)?;
        machine.adopt(&module);
        let (debug, line_tables) = (kernel.debug.as_ref(), request.settings.line_tables);
        back::llvm::emit(&module, program, choice.packet, target, debug, line_tables);
        let has_half =
            |function: &Function| function.values.values().any(|inst| inst.ty == Type::Float(16));
        if program.functions().any(has_half) {
            builtins::link_support(&module, target)?;
        }
        Ok(Self { module, machine, choice: *choice })
    }

    /// The IR and the assembly, as text.
    pub fn listings(&self) -> Result<(String, String), Failure> {
        Ok((self.text(), self.machine.assembly(&self.module)?))
    }

    pub fn object(&self) -> Result<Object, Failure> {
        let (bytes, frames) = self.machine.object(&self.module)?;
        Ok(Object { bytes, stack: frames + STACK_SLACK })
    }

    fn llvm(&self, passes: &str) -> Result<(), Failure> {
        machine::run_passes(&self.module, &format!("function({passes})"), Some(&self.machine))
    }
}

impl Form for Native<'_> {
    fn size(&self) -> usize {
        self.module.instruction_count()
    }

    fn text(&self) -> String {
        self.module.to_string()
    }

    fn verify(&self) -> Result<(), Failure> {
        machine::verify(&self.module)
    }
}

pub const REMOVE_DEAD_CODE: NativePass =
    Pass::optional("remove-dead-code", |native| native.llvm("dce"));

/// Masks and block parameters are emitted as stack slots. LLVM trusts its input, so that is always
/// verified first.
pub const PROMOTE_SLOTS: NativePass = Pass::required("promote-slots", |native| {
    native.verify()?;
    native.llvm("mem2reg,early-cse,simplifycfg")
});

pub const OPTIMIZE: NativePass = Pass::optional("optimize", |native| {
    if native.choice.packet.lanes() > 1 {
        let defined = native.module.functions().into_iter().filter(|it| !it.is_declaration());
        defined.for_each(unroll::keep_large_loops);
    }
    native.llvm(match native.choice.packet.lanes() {
        1 => {
            "instcombine<no-verify-fixpoint>,jump-threading,\
            loop-mssa(loop-instsimplify,loop-simplifycfg,loop-rotate,licm),\
            loop(indvars,loop-deletion,loop-unroll-full),simplifycfg,early-cse<memssa>,\
            slp-vectorizer,vector-combine,instcombine<no-verify-fixpoint>,loop-mssa(licm),\
            simplifycfg,adce"
        }
        // InstCombine is left out: it turns masks into vectors of `i1`, which AVX2 handles badly.
        _ => {
            "sccp,jump-threading,loop-mssa(loop-instsimplify,loop-simplifycfg,loop-rotate,licm),\
            loop(indvars,loop-deletion,loop-unroll-full),instsimplify,simplifycfg,\
            early-cse<memssa>,adce"
        }
    })
});

/// Moves what only rare paths need into them.
pub const SINK: NativePass = Pass::optional("sink", |native| {
    let blocks = native.module.functions().into_iter().flat_map(Val::blocks);
    let is_affordable =
        blocks.map(|block| block.instructions().count()).max() <= Some(LONGEST_SUNK_BLOCK);
    if native.choice.packet.lanes() > 1 && is_affordable { native.llvm("sink") } else { Ok(()) }
});

pub const VECTORIZE_LOOPS: NativePass =
    Pass::optional("vectorize-loops", |native| match native.choice.vectorize_loops {
        true => native
            .llvm("loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm)"),
        false => Ok(()),
    });

/// Several steps of LLVM's code generator are quadratic in the instructions of a block.
pub const SPLIT_BLOCKS: NativePass = Pass::optional("split-blocks", |native| {
    for block in native.module.functions().into_iter().flat_map(Val::blocks) {
        let movable = |it: &Val| !it.is(Opcode::LLVMPHI) && !it.is(Opcode::LLVMAlloca);
        let body: Vec<Val> = block.instructions().filter(movable).collect();
        // From the end, so that each instruction moves once.
        body.chunks_exact(BLOCK_PIECE).skip(1).rev().for_each(|piece| piece[0].begin_block());
    }
    Ok(())
});
