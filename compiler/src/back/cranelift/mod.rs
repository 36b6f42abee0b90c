//! The quick back end: a scalar work-group function through Cranelift, unoptimized.

mod operations;
mod translate;

use cranelift_codegen::entity::PrimaryMap;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{ir as clif, isa};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use ferrocl_abi::frame::ENTRY_PREFIX;
use ferrocl_abi::target::Target;

use super::Object;
use crate::Failure;
use crate::ir::*;

/// LLVM's names of features, and Cranelift's.
const FEATURES: [(&str, &str); 11] = [
    ("sse3", "has_sse3"),
    ("ssse3", "has_ssse3"),
    ("sse4.1", "has_sse41"),
    ("sse4.2", "has_sse42"),
    ("popcnt", "has_popcnt"),
    ("avx", "has_avx"),
    ("avx2", "has_avx2"),
    ("fma", "has_fma"),
    ("bmi", "has_bmi1"),
    ("bmi2", "has_bmi2"),
    ("lzcnt", "has_lzcnt"),
];

/// Cranelift has no estimates, so its code calls these: `vrcp14ss` and `vrsqrt14ss` on `xmm0`, and `ret`.
const ESTIMATES: [[u8; 7]; 2] =
    [[0x62, 0xf2, 0x7d, 0x08, 0x4d, 0xc0, 0xc3], [0x62, 0xf2, 0x7d, 0x08, 0x4f, 0xc0, 0xc3]];

/// The object file, as far as it is made.
struct Output<'a> {
    module: ObjectModule,
    callees: PrimaryMap<Callee, FuncId>,
    /// The functions of [`ESTIMATES`] that are in use.
    estimates: [Option<FuncId>; 2],
    data: PrimaryMap<Data, DataId>,
    stack: u64,
    assembly: Option<&'a mut String>,
}

fn failure(reason: impl std::fmt::Debug) -> Failure {
    Failure(format!("error: internal compiler error: Cranelift: {reason:?}"))
}

/// False for what only LLVM can compile: another architecture, half precision, unusual integers,
/// arithmetic on truth values, atomics on floating point, and variables of gigabytes.
pub fn supports(program: &Program, target: &Target) -> bool {
    let is_supported = |function: &Function, inst: &Inst| {
        let types = || inst.args.iter().map(|&arg| function[arg].ty).chain([inst.ty]);
        let is_plain = match inst.op {
            Op::Binary { op: Binary::And | Binary::Or | Binary::Xor, .. } => true,
            Op::Binary { .. } | Op::Math(_) | Op::Compare(Compare { signed: true, .. }) => {
                function[inst.args[0]].ty != BOOL
            }
            Op::Atomic(..) => !types().any(Type::is_float),
            Op::Storage(storage) => function.storage[storage].bytes < 1 << 30,
            _ => true,
        };
        is_plain && types().all(|ty| ty == Type::Void || machine_type(ty).is_some())
    };
    isa::lookup_by_name(&target.triple).is_ok()
        && program.functions().all(|function| {
            let operands = function.blocks.keys().flat_map(|block| function.operands(block));
            function.parameters.iter().all(|&ty| machine_type(ty).is_some())
                && function
                    .instructions()
                    .chain(operands)
                    .all(|value| is_supported(function, &function[value]))
        })
}

/// Compiles a program that Cranelift [`supports`], and adds its listing to `assembly`.
pub fn compile(
    program: &Program,
    target: &Target,
    verify: bool,
    assembly: Option<&mut String>,
) -> Result<Object, Failure> {
    let builder = ObjectBuilder::new(machine(target, verify)?, "kernel", default_libcall_names());
    let module = ObjectModule::new(builder.map_err(failure)?);
    let (callees, estimates, data) = Default::default();
    let mut output = Output { module, callees, estimates, data, stack: 0, assembly };
    output.define_data(program)?;
    // A callee is numbered after those that it calls.
    for function in program.callees.values() {
        let id = output.define(&function.name, Linkage::Local, function)?;
        output.callees.push(id);
    }
    output.define(
        &format!("{ENTRY_PREFIX}{}", program.kernel.name),
        Linkage::Export,
        &program.kernel,
    )?;
    Ok(Object { bytes: output.module.finish().emit().map_err(failure)?, stack: output.stack })
}

fn machine(target: &Target, verify: bool) -> Result<isa::OwnedTargetIsa, Failure> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("is_pic", "true"),
        ("opt_level", "none"),
        ("enable_verifier", if verify { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("preserve_frame_pointers", "true"),
    ] {
        flags.set(name, value).map_err(failure)?;
    }
    let mut machine = isa::lookup_by_name(&target.triple).map_err(failure)?;
    for (_, name) in FEATURES.iter().filter(|feature| target.has_feature(feature.0)) {
        machine.enable(name).map_err(failure)?;
    }
    machine.finish(settings::Flags::new(flags)).map_err(failure)
}

/// A truth value is a byte that is 0 or 1.
fn machine_type(ty: Type) -> Option<clif::Type> {
    match ty {
        Type::Int(1) => Some(clif::types::I8),
        Type::Int(bits) if ty.is_native() => clif::Type::int(bits as u16),
        Type::Float(32) => Some(clif::types::F32),
        Type::Float(64) => Some(clif::types::F64),
        Type::Ptr => Some(clif::types::I64),
        _ => None,
    }
}

impl Output<'_> {
    fn signature(&self, parameters: &[Type], result: Type) -> Option<clif::Signature> {
        let mut signature = self.module.make_signature();
        for &ty in parameters {
            signature.params.push(clif::AbiParam::new(machine_type(ty)?));
        }
        if result != Type::Void {
            signature.returns.push(clif::AbiParam::new(machine_type(result)?));
        }
        Some(signature)
    }

    fn define(
        &mut self,
        name: &str,
        linkage: Linkage,
        function: &Function,
    ) -> Result<FuncId, Failure> {
        let untranslatable = || failure(format_args!("cannot translate {name}"));
        let mut context = self.module.make_context();
        context.func.signature =
            self.signature(&function.parameters, function.result).ok_or_else(untranslatable)?;
        context.set_disasm(self.assembly.is_some());
        let id = self
            .module
            .declare_function(name, linkage, &context.func.signature)
            .map_err(failure)?;
        translate::function(self, function, &mut context.func, &mut FunctionBuilderContext::new())
            .ok_or_else(untranslatable)?;
        self.module.define_function(id, &mut context).map_err(failure)?;
        let compiled = context.compiled_code().ok_or_else(untranslatable)?;
        let frame = compiled.buffer.frame_layout().ok_or_else(|| failure("a frame has no size"))?;
        self.stack += u64::from(frame.frame_to_fp_offset) + 1024;
        if let Some((assembly, text)) = self.assembly.as_mut().zip(compiled.vcode.as_ref()) {
            assembly.push_str(&format!("{name}:\n{text}\n"));
        }
        Ok(id)
    }

    fn estimate(&mut self, math: Math) -> Option<FuncId> {
        let index = usize::from(math == Math::EstimateRsqrt);
        if self.estimates[index].is_none() {
            let signature = self.signature(&[Type::Float(32)], Type::Float(32))?;
            let id = self.module.declare_anonymous_function(&signature).ok()?;
            self.module.define_function_bytes(id, 16, &ESTIMATES[index], &[]).ok()?;
            self.estimates[index] = Some(id);
        }
        self.estimates[index]
    }

    fn define_data(&mut self, program: &Program) -> Result<(), Failure> {
        for _ in program.data.keys() {
            self.data.push(self.module.declare_anonymous_data(false, false).map_err(failure)?);
        }
        for (data, object) in program.data.iter() {
            let mut description = DataDescription::new();
            description.define(object.bytes.as_slice().into());
            description.set_align(object.align);
            for pointer in &object.pointers {
                let target =
                    self.module.declare_data_in_data(self.data[pointer.to], &mut description);
                description.write_data_addr(
                    pointer.at.try_into().map_err(failure)?,
                    target,
                    pointer.offset,
                );
            }
            self.module.define_data(self.data[data], &description).map_err(failure)?;
        }
        Ok(())
    }
}
