//! Binaries with machine code for every kernel, which run where no compiler is installed.

use std::collections::HashMap;

use ferrocl_abi::binary::{Binary, Contents, Generator, MachineCode, Requirements};
use ferrocl_abi::protocol::{CodeSettings, Module, Tier};
use ferrocl_abi::signature::KernelSignature;
use ferrocl_abi::specialization::Specialization;
use ferrocl_abi::target::Target;

use super::toolchain::{BuildFailure, CodeOrder, Ir, Toolchain};
use crate::devices::target::Selection;

impl Toolchain {
    /// Makes a binary of the executable `module`. Each kernel gets code that assumes nothing, and then faster code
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
        let kernels = signature.kernels.iter().chain(&signature.blocks);
        let kernels = kernels.flat_map(|kernel| [(kernel, &general), (kernel, &usual)]);

        let ir = Ir::new(module.ir.to_vec());
        let mut code = Vec::new();
        for (kernel, specialization) in kernels.chain(initializer.iter().zip([&general])) {
            let specialization = specialization.clone();
            let settings = CodeSettings::new(Tier::Optimized, specialization);
            for target in targets {
                code.push(MachineCode {
                    kernel: kernel.name.clone(),
                    target: Requirements {
                        variant: target.variant,
                        features: target.features.clone(),
                    },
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
            generator: Some(Generator::current()),
        })
    }
}

/// The code, by kernel, of the best of a binary's targets that runs here.
///
/// An installed compiler may replace that code between two groups, so both must give the same bits.
/// Code of another variant or from another generator is then left aside, and the IR serves.
pub fn fitting_code(
    code: Vec<MachineCode>,
    generator: Option<Generator>,
    selection: &Selection,
) -> HashMap<String, Vec<MachineCode>> {
    let own = &selection.target;
    let is_own_generator = generator == Some(Generator::current());
    let fits = |needed: &&Requirements| {
        let same_bits = is_own_generator && needed.variant == own.variant;
        (same_bits || selection.compiler().is_none())
            && needed.features.iter().all(|name| own.has_feature(name))
    };
    let best = (code.iter().map(|code| &code.target).filter(fits))
        .max_by_key(|target| (target.variant, target.features.len()))
        .cloned();
    let mut by_kernel = HashMap::<_, Vec<_>>::new();
    for code in code.into_iter().filter(|code| Some(&code.target) == best.as_ref()) {
        by_kernel.entry(code.kernel.clone()).or_default().push(code);
    }
    by_kernel
}
