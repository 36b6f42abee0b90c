//! Code of a tier that the application's own launches do not get.

use ferrocl_abi::protocol::{CodeSettings, Tier};
use ferrocl_abi::specialization::Specialization;

use crate::devices::cpu::execution::LoadedCode;
use crate::devices::target::Selection;
use crate::jit::toolchain::{CodeOrder, Toolchain};
use crate::runtime::objects::program::KernelCode;

/// Returns code that serves any launch of the kernel, or a sentence on why there is none.
pub fn load(kernel: &KernelCode, tier: Tier) -> Result<LoadedCode, String> {
    let (selection, toolchain) =
        Selection::current().ok().zip(Toolchain::current()).ok_or("there is no compiler")?;
    let settings = CodeSettings::new(tier, Specialization::default());
    let (ir, signature, target) = (kernel.tiers.ir(), kernel.signature(), &selection.target);
    let stored = toolchain.code(CodeOrder { ir, kernel: signature, target, settings: &settings });
    let stored = stored.map_err(|failure| failure.log.trim_end().to_owned())?;
    LoadedCode::new(stored.code, stored.file.as_deref(), &signature.name)
        .map_err(|error| format!("its code cannot be loaded: {error}"))
}
