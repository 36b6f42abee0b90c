//! LLVM's passes and code generators.

use std::ffi::{CStr, CString, c_void};

use ferrocl_abi::target::{Target, Variant};
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::transforms::pass_builder::*;
use inkwell::module::Module;
use inkwell::targets::{
    self, CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple,
};

use super::take_message;
use crate::Failure;
use crate::shim::{Bytes, ferrocl_set_option};

fn failure(message: impl ToString) -> Failure {
    Failure(format!("error: LLVM: {}", message.to_string()))
}

/// Runs a pipeline written as for `opt -passes`. With no machine, it assumes nothing of the CPU.
pub fn run_passes(module: &Module, passes: &str, machine: Option<&Machine>) -> Result<(), Failure> {
    let passes = CString::new(passes).map_err(failure)?;
    let machine = machine.map_or(std::ptr::null_mut(), |machine| machine.raw.as_mut_ptr());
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

fn set_option(name: &str, value: impl ToString) -> Result<(), Failure> {
    let value = value.to_string();
    let is_set =
        llvm!(ferrocl_set_option(Bytes::new(name.as_bytes()), Bytes::new(value.as_bytes())));
    if is_set { Ok(()) } else { Err(failure(format!("it refuses the option `{name}={value}`"))) }
}

pub struct Machine {
    raw: TargetMachine,
    variant: Variant,
}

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
            .map(|raw| Self { raw, variant: target.variant })
            .ok_or_else(|| failure(format!("no code generator for {}", target.triple)))
    }

    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.raw.get_triple());
        module.set_data_layout(&self.raw.get_target_data().get_data_layout());
    }

    /// Also gives the sum of the sizes of all stack frames.
    pub fn object(&self, module: &Module) -> Result<(Vec<u8>, u64), Failure> {
        // The C API tells a frame's size only in a warning that it is too large.
        for function in super::functions(module) {
            function.add_text_attribute("warn-stack-size", "0");
        }
        let (context, mut report) = (module.get_context().raw(), Report::default());
        llvm!(LLVMContextSetDiagnosticHandler(
            context,
            Some(Report::add),
            (&raw mut report).cast()
        ));
        let bytes = self.write(module, FileType::Object);
        llvm!(LLVMContextSetDiagnosticHandler(context, None, std::ptr::null_mut()));
        report.error.map_or(Ok((bytes?, report.stack)), |error| Err(failure(error)))
    }

    /// Code generation changes a module, so this works on a copy.
    pub fn assembly(&self, module: &Module) -> Result<String, Failure> {
        let bytes = self.write(&module.clone(), FileType::Assembly)?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }

    fn write(&self, module: &Module, kind: FileType) -> Result<Vec<u8>, Failure> {
        // After instruction selection, LLVM 22 folds a masked load into any user with the same mask.
        // That may be a shuffle, which then reads the elements that were masked off.
        set_option("disable-spill-fusing", self.variant.has_mask_registers())?;
        // Both schedulers are quadratic in a block's accesses. The second gains little on a core
        // that runs out of order.
        set_option("dag-maps-huge-region", 200)?;
        set_option("disable-post-ra", true)?;
        Ok(self.raw.write_to_memory_buffer(module, kind).map_err(failure)?.as_slice().to_vec())
    }
}

/// What code generation had to say.
#[derive(Default)]
struct Report {
    stack: u64,
    error: Option<String>,
}

impl Report {
    extern "C" fn add(diagnostic: LLVMDiagnosticInfoRef, report: *mut c_void) {
        // SAFETY: `Machine::object` passes its report, and does not touch it meanwhile.
        let report = unsafe { &mut *report.cast::<Self>() };
        let text = take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
        let size = text
            .split_once("stack frame size (")
            .and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
        report.stack += size.unwrap_or(0);
        if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
            report.error.get_or_insert(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Mutex, MutexGuard};

    use ferrocl_abi::cpus::Architecture;
    use inkwell::context::Context;
    use inkwell::memory_buffer::MemoryBuffer;

    use super::*;
    use crate::llvm::Builder;

    /// With a lock, since LLVM's options belong to the process.
    fn machine(cpu: &str) -> (Machine, MutexGuard<'static, ()>) {
        static OPTIONS: Mutex<()> = Mutex::new(());
        let target = Architecture::X86_64.named_target(cpu).unwrap();
        (Machine::new(&target, &[], true).unwrap(), OPTIONS.lock().unwrap())
    }

    #[test]
    fn a_masked_load_is_not_folded_into_a_shuffle() {
        let text = c"define <4 x i32> @swap(ptr %from, <4 x i32> %old) {
            %mask = icmp ne <4 x i32> %old, zeroinitializer
            %loaded = load <4 x i32>, ptr %from
            %own = select <4 x i1> %mask, <4 x i32> %loaded, <4 x i32> zeroinitializer
            %other = shufflevector <4 x i32> %own, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
            %new = select <4 x i1> %mask, <4 x i32> %other, <4 x i32> %old
            ret <4 x i32> %new
        }";
        let (context, (machine, _lock)) = (Context::create(), machine("znver4"));
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.to_bytes_with_nul(), "swap");
        let module = context.create_module_from_ir(buffer).unwrap();
        machine.adopt(&module);
        let assembly = machine.assembly(&module).unwrap();
        assert!(assembly.contains("vpshufd\t$177, %xmm"), "{assembly}");
    }

    #[test]
    fn an_object_comes_with_the_size_of_its_stack_frames() {
        let (context, (machine, _lock)) = (Context::create(), machine("x86-64"));
        let module = context.create_module("frames");
        machine.adopt(&module);
        let b = Builder::new(&module);
        b.start(b.add_function("large", b.function_type(b.void(), &[])));
        b.store(b.stack_slot(b.int(8).array(100_000)), b.i32(1)).set_volatile(true);
        b.ret(None);
        assert!((99_000..101_000).contains(&machine.object(&module).unwrap().1));
    }
}
