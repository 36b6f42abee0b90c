//! From OpenCL C or SPIR-V to neutral IR, which `ARCHITECTURE.md` defines.
//!
//! Each front end gives a *unit*. Units link into larger ones, and [`executable`] closes a unit:
//! it checks what the kernels reach, places the program-scope variables and describes the kernels.

mod bitcode;
pub mod builtins;
mod call_graph;
mod clang;
mod executable;
mod globals;
mod ignored;
mod intrinsics;
pub(crate) mod lift;
pub(crate) mod normalize;
mod signature;
mod spirv;
mod unit;

use ferrocl_abi::protocol::{self, CompileRequest, Dependency, LinkRequest, Source};
use inkwell::context::Context;
use inkwell::module::Module;

pub use self::bitcode::load_kernel;
use crate::Failure;

const TRIPLE: &str = "spir64-unknown-unknown";
const DATA_LAYOUT: &str =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";

/// Address spaces, as SPIR numbers them.
mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

struct Unit<'c> {
    module: Module<'c>,
    log: String,
    dependencies: Vec<Dependency>,
    cacheable: bool,
}

impl<'c> Unit<'c> {
    fn new(module: Module<'c>) -> Self {
        Self { module, log: String::new(), dependencies: Vec::new(), cacheable: true }
    }

    fn finish(self, executable: bool) -> Result<protocol::Module, Failure> {
        let Self { module, log, dependencies, cacheable } = self;
        let signature = executable.then(|| executable::close(&module)).transpose();
        let signature = signature.map_err(|Failure(errors)| Failure(format!("{log}{errors}")))?;
        let ir = bitcode::write(&module).into();
        Ok(protocol::Module { ir, signature, log, dependencies, cacheable })
    }
}

pub fn compile(request: &CompileRequest) -> Result<protocol::Module, Failure> {
    let context = Context::create();
    let unit = match &request.source {
        Source::OpenClC { text, headers } => {
            let headers = headers.iter().map(|(name, text)| (name.as_str(), text.as_slice()));
            clang::compile(&context, request, text, headers)?
        }
        Source::Spirv { module, constants } => {
            let constants: Vec<_> =
                constants.iter().map(|(id, bytes)| (*id, bytes.as_slice())).collect();
            Unit::new(spirv::compile(&context, module, &constants, &request.options)?)
        }
    };
    unit::tidy(&unit.module)?;
    crate::front::builtins::relax_math(&unit.module, &request.options);
    unit.finish(request.executable)
}

pub fn link(request: &LinkRequest) -> Result<protocol::Module, Failure> {
    let context = Context::create();
    let module = bitcode::link(&context, request.modules.iter().map(|ir| ir.as_slice()))?;
    Unit::new(module).finish(request.executable)
}
