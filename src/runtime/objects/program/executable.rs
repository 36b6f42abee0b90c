//! A built program: the code of its kernels, and its block of program-scope variables.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use ferrocl_abi::binary::MachineCode;
use ferrocl_abi::signature::{KernelSignature, ProgramSignature};
use ferrocl_abi::specialization::Specialization;

use super::failure;
use crate::devices::cpu::allocation::Allocation;
use crate::devices::cpu::execution::{Call, Executor};
use crate::devices::cpu::geometry::Grid;
use crate::devices::target::Selection;
use crate::jit::tiers::{History, Recipe, Siblings, Tiers};
use crate::jit::toolchain::{BuildFailure, Ir};
use crate::runtime::launch::host_call;

const PAGE_BYTES: usize = 4096;

/// A program whose kernels can run.
pub struct Executable {
    /// In source order.
    pub kernels: Vec<Arc<KernelCode>>,
    by_name: HashMap<String, usize>,
    globals: Option<Arc<Globals>>,
    blocks: Arc<Blocks>,
    /// Why it cannot run here.
    obstacle: Option<BuildFailure>,
}

/// All that a launch needs of a program.
pub struct KernelCode {
    pub(crate) tiers: Arc<Tiers>,
    globals: Option<Arc<Globals>>,
    /// Present for a kernel that uses device-side queues, unless it is a block itself.
    pub(crate) blocks: Option<Arc<Blocks>>,
}

/// What the kernels of a program can enqueue.
pub(crate) struct Blocks {
    /// By number.
    pub kernels: Vec<Arc<KernelCode>>,
    pub explains_refusals: bool,
}

struct Globals {
    bytes: u64,
    initializer: Arc<Tiers>,
    /// Made for the first launch.
    block: OnceLock<Allocation>,
}

impl Executable {
    pub(super) fn new(
        ir: &Arc<Ir>,
        signature: ProgramSignature,
        mut shipped: HashMap<String, Vec<MachineCode>>,
        selection: &'static Selection,
    ) -> Self {
        // Stored machine code leaves private memory as it finds it.
        if ir.zeroed.private {
            shipped.clear();
        }
        let obstacle = (selection.compiler().is_none() && shipped.is_empty()).then(|| {
            if ir.zeroed.private {
                return failure(
                    "zeroing private memory needs ferrocl-compiler, which is not installed",
                );
            }
            failure(
                "the binary has no machine code for this CPU that this release can run, and \
                 ferrocl-compiler is not installed; make the binary with `ferrocl compile`",
            )
        });
        let target = &selection.target;
        let history = Arc::new(History::open(ir, target));
        let siblings = Arc::new(Siblings::default());
        let mut tiers = |kernel: KernelSignature| {
            let code = shipped.remove(&kernel.name).unwrap_or_default();
            Arc::new(Tiers::new(Recipe::new(ir, kernel, target, &history), code, &siblings))
        };
        let globals = (signature.globals_bytes > 0).then(|| {
            let initializer = tiers(KernelSignature::initializer());
            Arc::new(Globals {
                bytes: signature.globals_bytes,
                initializer,
                block: OnceLock::new(),
            })
        });
        let by_name = signature.kernels.iter().map(|kernel| kernel.name.clone()).zip(0..).collect();
        let mut code = |kernel, blocks| {
            Arc::new(KernelCode { tiers: tiers(kernel), globals: globals.clone(), blocks })
        };
        let blocks = Arc::new(Blocks {
            kernels: signature.blocks.into_iter().map(|block| code(block, None)).collect(),
            explains_refusals: signature.explains_refusals,
        });
        let kernels = signature.kernels.into_iter().map(|kernel| {
            let blocks = kernel.uses_device_queues.then(|| Arc::clone(&blocks));
            code(kernel, blocks)
        });
        Self { kernels: kernels.collect(), by_name, globals, blocks, obstacle }
    }

    /// Checks that the kernels can get machine code.
    pub(super) fn prepare(&self) -> Result<(), BuildFailure> {
        self.obstacle.clone().filter(|_| !self.kernels.is_empty()).map_or(Ok(()), Err)
    }

    /// Starts to compile what launches are likely to want.
    pub(super) fn note_built(&self) {
        self.kernels.iter().for_each(|kernel| kernel.tiers.note_built(self.kernels.len()));
    }

    /// The code for a new kernel object. Asking for it is taken as a sign of launches to come.
    pub fn kernel(&self, name: &str) -> Option<&Arc<KernelCode>> {
        let kernel = &self.kernels[*self.by_name.get(name)?];
        kernel.tiers.note_created();
        Some(kernel)
    }

    /// The names of the kernels, in source order.
    pub fn names(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.signature().name.clone()).collect()
    }

    /// The size of the program-scope variables.
    pub fn globals_bytes(&self) -> u64 {
        self.globals.as_ref().map_or(0, |globals| globals.bytes)
    }

    pub(super) fn signature(&self) -> ProgramSignature {
        let all = |list: &[Arc<KernelCode>]| list.iter().map(|it| it.signature().clone()).collect();
        ProgramSignature {
            kernels: all(&self.kernels),
            globals_bytes: self.globals_bytes(),
            blocks: all(&self.blocks.kernels),
            explains_refusals: self.blocks.explains_refusals,
        }
    }
}

impl KernelCode {
    /// What the driver knows of the kernel.
    pub fn signature(&self) -> &KernelSignature {
        self.tiers.signature()
    }

    /// The size of the program's block of variables.
    pub(crate) fn globals_bytes(&self) -> u64 {
        self.globals.as_ref().map_or(0, |globals| globals.bytes)
    }

    pub(crate) fn has_globals(&self) -> bool {
        self.globals.is_some()
    }

    /// The address of the program's variables, or zero if it has none. The first call gives them
    /// their initial values.
    pub(crate) fn globals_address(&self) -> Result<usize, BuildFailure> {
        let Some(globals) = &self.globals else { return Ok(0) };
        if globals.block.get().is_none() {
            // Threads that race here each fill a block, with no lock held, and one block is kept.
            _ = globals.block.set(globals.initialize()?);
        }
        Ok(globals.block.get().map_or(0, Allocation::address))
    }
}

impl Globals {
    fn initialize(&self) -> Result<Allocation, BuildFailure> {
        let no_room = |error| failure(&format!("for the program's variables, {error}"));
        let block = Allocation::zeroed(self.bytes as usize, PAGE_BYTES).map_err(no_room)?;
        let choice = self.initializer.choose(Specialization::default(), 1, &[])?;
        let call = Call {
            arguments: Vec::new(),
            globals: block.address(),
            local_bytes: 0,
            zeroes_local: false,
            host_call,
            host: 0,
        };
        Executor::new(&call, &Grid::SINGLE_ITEM, choice.code()).map_err(no_room)?.run(0..1);
        Ok(block)
    }
}
