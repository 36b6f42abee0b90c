//! Binaries with machine code for every kernel, which run where no compiler is installed.

use ferrocl_abi::binary::{Binary, Contents, MachineCode};
use ferrocl_abi::protocol::{CodeSettings, Module, Tier};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::Specialization;
use ferrocl_abi::target::Target;

use super::toolchain::{BuildFailure, CodeOrder, Ir, Toolchain};

impl Toolchain {
    /// `module` is an executable. Each kernel gets code that assumes nothing, and then faster code
    /// for the usual launch.
    pub fn compile_ahead(
        &self,
        module: &Module,
        targets: &[Target],
    ) -> Result<Binary, BuildFailure> {
        let Some(signature) = &module.signature else {
            return Err(BuildFailure {
                log: "error: only an executable has machine code\n".into(),
            });
        };
        let general = Specialization::default();
        let usual = Specialization { small_ids: true, small_objects: true, ..general.clone() };
        let initializer = (signature.globals_bytes > 0).then(KernelSignature::initializer);
        let kernels =
            signature.kernels.iter().flat_map(|kernel| [(kernel, &general), (kernel, &usual)]);

        let ir = Ir::new(module.ir.to_vec());
        let mut code = Vec::new();
        for (kernel, specialization) in kernels.chain(initializer.iter().zip([&general])) {
            let specialization = specialization.clone();
            let settings = CodeSettings { tier: Tier::Optimized, specialization, width: None };
            for target in targets {
                code.push(MachineCode {
                    kernel: kernel.name.clone(),
                    target: target.clone(),
                    specialization: settings.specialization.clone(),
                    code: self
                        .code(CodeOrder { ir: &ir, kernel, target, settings: &settings })?
                        .code,
                });
            }
        }
        Ok(Binary {
            contents: Contents::Executable(signature.clone()),
            ir: module.ir.clone(),
            code,
        })
    }
}
