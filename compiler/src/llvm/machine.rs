//! LLVM's passes and code generators.

use std::ffi::{CStr, CString};

use ferrocl_abi::target::Target;
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use inkwell::llvm_sys::transforms::pass_builder::*;
use inkwell::module::Module;
use inkwell::targets::{
    self, CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple,
};

use crate::Failure;

fn failure(message: impl ToString) -> Failure {
    Failure(format!("error: LLVM: {}", message.to_string()))
}

/// Runs a pipeline written as for `opt -passes`. With no machine, it assumes nothing of the CPU.
pub fn run_passes(module: &Module, passes: &str, machine: Option<&Machine>) -> Result<(), Failure> {
    let passes = CString::new(passes).map_err(failure)?;
    let machine = machine.map_or(std::ptr::null_mut(), |machine| machine.0.as_mut_ptr());
    let options = llvm!(LLVMCreatePassBuilderOptions());
    let error = llvm!(LLVMRunPasses(module.as_mut_ptr(), passes.as_ptr(), machine, options));
    llvm!(LLVMDisposePassBuilderOptions(options));
    if error.is_null() {
        return Ok(());
    }
    let message = llvm!(LLVMGetErrorMessage(error));
    // SAFETY: LLVM gives a terminated string, which is freed only below.
    let result = failure(unsafe { CStr::from_ptr(message) }.to_string_lossy());
    llvm!(LLVMDisposeErrorMessage(message));
    Err(result)
}

pub fn verify(module: &Module) -> Result<(), Failure> {
    module.verify().map_err(failure)
}

pub struct Machine(TargetMachine);

impl Machine {
    /// `tuning` is LLVM features that only steer code generation.
    pub fn new(target: &Target, tuning: &[&str], optimize: bool) -> Result<Self, Failure> {
        let everything = InitializationConfig::default();
        // The baseline CPU, so that the listed features alone decide what may be used.
        let baseline = if target.triple.starts_with("aarch64") {
            targets::Target::initialize_aarch64(&everything);
            "generic"
        } else {
            targets::Target::initialize_x86(&everything);
            "x86-64"
        };
        let features = target.features.iter().map(String::as_str).chain(tuning.iter().copied());
        let features = features.map(|name| format!("+{name}")).collect::<Vec<_>>().join(",");
        let triple = TargetTriple::create(&target.triple);
        let level = if optimize { OptimizationLevel::Default } else { OptimizationLevel::None };
        targets::Target::from_triple(&triple)
            .map_err(failure)?
            .create_target_machine(
                &triple,
                baseline,
                &features,
                level,
                RelocMode::PIC,
                CodeModel::Small,
            )
            .map(Self)
            .ok_or_else(|| failure(format!("no code generator for {}", target.triple)))
    }

    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.0.get_triple());
        module.set_data_layout(&self.0.get_target_data().get_data_layout());
    }

    pub fn object(&self, module: &Module) -> Result<Vec<u8>, Failure> {
        self.write(module, FileType::Object)
    }

    /// Code generation changes a module, so this works on a copy.
    pub fn assembly(&self, module: &Module) -> Result<String, Failure> {
        let bytes = self.write(&module.clone(), FileType::Assembly)?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }

    fn write(&self, module: &Module, kind: FileType) -> Result<Vec<u8>, Failure> {
        Ok(self.0.write_to_memory_buffer(module, kind).map_err(failure)?.as_slice().to_vec())
    }
}
