//! LLVM's code generators for x86-64 and AArch64.

use std::sync::Once;

use llvm_sys::core::LLVMSetTarget;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

pub(super) use llvm_sys::target_machine::LLVMCodeGenFileType as FileType;

use super::module::c_string;
use super::*;

/// A code generator that makes position-independent code for one CPU.
pub(super) struct TargetMachine(LLVMTargetMachineRef);

impl TargetMachine {
    pub fn new(triple: &str, cpu: &str, features: &str, optimize: bool) -> Result<Self, String> {
        register(triple);
        let [triple, cpu, features] = [triple, cpu, features].map(c_string);
        let (mut target, mut message) = (std::ptr::null_mut(), std::ptr::null_mut());
        if llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(take_message(message));
        }
        let level = match optimize {
            true => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            false => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
        };
        let raw = llvm!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        ));
        let missing = || format!("no code generator for {}", triple.to_string_lossy());
        (!raw.is_null()).then(|| Self(raw)).ok_or_else(missing)
    }

    pub fn as_mut_ptr(&self) -> LLVMTargetMachineRef {
        self.0
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let triple = c_string(&take_message(llvm!(LLVMGetTargetMachineTriple(self.0))));
        llvm!(LLVMSetTarget(module.as_mut_ptr(), triple.as_ptr()));
        let layout = llvm!(LLVMCreateTargetDataLayout(self.0));
        llvm!(LLVMSetModuleDataLayout(module.as_mut_ptr(), layout));
        llvm!(LLVMDisposeTargetData(layout));
    }

    pub fn emit(&self, module: &Module, kind: FileType) -> Result<Vec<u8>, String> {
        let (mut message, mut buffer) = (std::ptr::null_mut(), std::ptr::null_mut());
        let module = module.as_mut_ptr();
        match llvm!(LLVMTargetMachineEmitToMemoryBuffer(
            self.0,
            module,
            kind,
            &mut message,
            &mut buffer
        )) {
            0 => Ok(take_buffer(buffer)),
            _ => Err(take_message(message)),
        }
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.0));
    }
}

/// Registers only the architecture of `triple`, since each costs time at start-up.
fn register(triple: &str) {
    static AARCH64: Once = Once::new();
    static X86: Once = Once::new();
    if triple.starts_with("aarch64") {
        AARCH64.call_once(|| {
            llvm!(LLVMInitializeAArch64TargetInfo());
            llvm!(LLVMInitializeAArch64Target());
            llvm!(LLVMInitializeAArch64TargetMC());
            llvm!(LLVMInitializeAArch64AsmPrinter());
            llvm!(LLVMInitializeAArch64AsmParser());
        });
    } else {
        X86.call_once(|| {
            llvm!(LLVMInitializeX86TargetInfo());
            llvm!(LLVMInitializeX86Target());
            llvm!(LLVMInitializeX86TargetMC());
            llvm!(LLVMInitializeX86AsmPrinter());
            llvm!(LLVMInitializeX86AsmParser());
        });
    }
}
