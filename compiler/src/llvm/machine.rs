//! LLVM's passes and code generators.

use std::ffi::{CStr, CString, c_void};

use ferrocl_abi::target::{Target, Variant};
use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use llvm_sys::transforms::pass_builder::*;

use super::exchange::Bytes;
use super::extras::ferrocl_set_option;
use super::target::{FileType, TargetMachine};
use super::{Module, take_message};
use crate::Failure;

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
        // The baseline CPU, so that the listed features alone decide what may be used.
        let baseline = if target.triple.starts_with("aarch64") { "generic" } else { "x86-64" };
        let features = target.features.iter().map(String::as_str).chain(tuning.iter().copied());
        let features = features.map(|name| format!("+{name}")).collect::<Vec<_>>().join(",");
        let raw = TargetMachine::new(&target.triple, baseline, &features, optimize);
        Ok(Self { raw: raw.map_err(failure)?, variant: target.variant })
    }

    pub fn adopt(&self, module: &Module) {
        self.raw.adopt(module);
    }

    /// Also gives the sum of the sizes of all stack frames.
    pub fn object(&self, module: &Module) -> Result<(Vec<u8>, u64), Failure> {
        // The C API tells a frame's size only in a warning that it is too large.
        for function in super::functions(module) {
            function.add_text_attribute("warn-stack-size", "0");
        }
        let (context, mut report) = (module.context().raw(), Report::default());
        llvm!(LLVMContextSetDiagnosticHandler(
            context,
            Some(Report::add),
            (&raw mut report).cast()
        ));
        let bytes = self.write(module, FileType::LLVMObjectFile);
        llvm!(LLVMContextSetDiagnosticHandler(context, None, std::ptr::null_mut()));
        report.error.map_or(Ok((bytes?, report.stack)), |error| Err(failure(error)))
    }

    /// Code generation changes a module, so this works on a copy.
    pub fn assembly(&self, module: &Module) -> Result<String, Failure> {
        let bytes = self.write(&module.clone(), FileType::LLVMAssemblyFile)?;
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
        self.raw.emit(module, kind).map_err(failure)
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
            .and_then(|(_, rest)| rest.split(')').next()?.parse::<u64>().ok());
        match size {
            Some(size) => report.stack += size,
            None if text.contains("stack frame size") => {
                _ = report.error.get_or_insert(text.clone())
            }
            None => {}
        }
        if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
            report.error.get_or_insert(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Mutex, MutexGuard};

    use ferrocl_abi::cpus::Architecture;

    use super::*;
    use crate::llvm::{Builder, Context};

    /// With a lock, since LLVM's options belong to the process.
    fn machine(cpu: &str) -> (Machine, MutexGuard<'static, ()>) {
        static OPTIONS: Mutex<()> = Mutex::new(());
        let target = Architecture::X86_64.named_target(cpu).unwrap();
        (Machine::new(&target, &[], true).unwrap(), OPTIONS.lock().unwrap())
    }

    #[test]
    fn a_masked_load_is_not_folded_into_a_shuffle() {
        let text = "define <4 x i32> @swap(ptr %from, <4 x i32> %old) {
            %mask = icmp ne <4 x i32> %old, zeroinitializer
            %loaded = load <4 x i32>, ptr %from
            %own = select <4 x i1> %mask, <4 x i32> %loaded, <4 x i32> zeroinitializer
            %other = shufflevector <4 x i32> %own, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
            %new = select <4 x i1> %mask, <4 x i32> %other, <4 x i32> %old
            ret <4 x i32> %new
        }";
        let (context, (machine, _lock)) = (Context::create(), machine("znver4"));
        let module = Module::parse(&context, text).unwrap();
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
