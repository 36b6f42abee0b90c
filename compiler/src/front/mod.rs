//! From OpenCL C or SPIR-V to neutral IR, which `ARCHITECTURE.md` defines.
//!
//! Each front end gives a translation unit. Those link into larger ones, and `executable` closes
//! one: it checks what the kernels reach, places the program-scope variables and describes the
//! kernels.

mod assembly;
mod bitcode;
mod blocks;
pub(crate) mod builtins;
mod call_graph;
mod clang;
pub(crate) mod denormals;
mod executable;
mod globals;
mod ignored;
mod intrinsics;
mod libm;
pub(crate) mod lift;
mod local_initializers;
pub(crate) mod normalize;
mod recursion;
mod signature;
mod spirv;
#[cfg(test)]
mod tests;
mod tidy;

use ferrocl_abi::protocol::{self, CompileRequest, Dependency, LinkRequest, Source};

pub(crate) use self::bitcode::load_kernel;
use crate::Failure;
use crate::llvm::{Context, Module};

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

/// A module of neutral IR, with what the build log and the cache need to know of its making.
struct TranslationUnit<'c> {
    module: Module<'c>,
    log: String,
    dependencies: Vec<Dependency>,
    cacheable: bool,
}

impl<'c> TranslationUnit<'c> {
    fn new(module: Module<'c>) -> Self {
        Self { module, log: String::new(), dependencies: Vec::new(), cacheable: true }
    }

    fn finish(self, executable: bool) -> Result<protocol::Module, Failure> {
        let Self { module, log, dependencies, cacheable } = self;
        let signature = executable.then(|| executable::close(&module)).transpose();
        let signature = signature.map_err(|Failure(errors)| Failure(format!("{log}{errors}")))?;
        let ir = module.to_bitcode().into();
        Ok(protocol::Module { ir, signature, log, dependencies, cacheable })
    }
}

/// Compiles one source or SPIR-V module, and closes it if the request is for an executable.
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
            TranslationUnit::new(spirv::compile(&context, module, &constants, request)?)
        }
    };
    tidy::tidy(&unit.module)?;
    builtins::relax_math(&unit.module, &request.options);
    denormals::mark_kernels(&unit.module, &request.options);
    unit.finish(request.executable)
}

/// Links compiled modules into a library, or into an executable.
pub fn link(request: &LinkRequest) -> Result<protocol::Module, Failure> {
    let context = Context::create();
    let module = bitcode::link(&context, request.modules.iter().map(|ir| ir.as_slice()))?;
    denormals::mark_kernels(&module, &request.options);
    TranslationUnit::new(module).finish(request.executable)
}
