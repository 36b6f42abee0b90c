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
use ferrocl_abi::protocol::Listings;
use ferrocl_abi::target::Target;

use crate::ir::{Callee, Data, Function, Program, Type};
use crate::pipeline::Object;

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

struct Unit {
    module: ObjectModule,
    callees: PrimaryMap<Callee, FuncId>,
    data: PrimaryMap<Data, DataId>,
    stack: u64,
    assembly: Option<String>,
}

/// None for what Cranelift cannot do: half precision, unusual integers, another architecture.
pub fn compile(
    program: &Program,
    target: &Target,
    listings: Option<&mut Listings>,
) -> Option<Object> {
    let builder = ObjectBuilder::new(machine(target)?, "kernel", default_libcall_names()).ok()?;
    let mut unit = Unit {
        module: ObjectModule::new(builder),
        callees: PrimaryMap::new(),
        data: PrimaryMap::new(),
        stack: 0,
        assembly: listings.as_ref().map(|_| String::new()),
    };
    unit.define_data(program)?;
    // A callee is numbered after those that it calls.
    for function in program.callees.values() {
        let id = unit.define(&function.name, Linkage::Local, function)?;
        unit.callees.push(id);
    }
    unit.define(
        &format!("{ENTRY_PREFIX}{}", program.kernel.name),
        Linkage::Export,
        &program.kernel,
    )?;
    if let Some(listings) = listings {
        listings.assembly = unit.assembly.unwrap_or_default();
    }
    Some(Object {
        bytes: unit.module.finish().emit().ok()?,
        stack: unit.stack,
        remarks: Vec::new(),
    })
}

fn machine(target: &Target) -> Option<isa::OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("is_pic", "true"),
        ("opt_level", "none"),
        ("enable_verifier", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("preserve_frame_pointers", "true"),
    ] {
        flags.set(name, value).ok()?;
    }
    let mut machine = isa::lookup_by_name(&target.triple).ok()?;
    for (_, name) in FEATURES.iter().filter(|feature| target.has_feature(feature.0)) {
        machine.enable(name).ok()?;
    }
    machine.finish(settings::Flags::new(flags)).ok()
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

impl Unit {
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

    fn define(&mut self, name: &str, linkage: Linkage, function: &Function) -> Option<FuncId> {
        let mut context = self.module.make_context();
        context.func.signature = self.signature(&function.parameters, function.result)?;
        context.set_disasm(self.assembly.is_some());
        let id = self.module.declare_function(name, linkage, &context.func.signature).ok()?;
        translate::function(self, function, &mut context.func, &mut FunctionBuilderContext::new())?;
        self.module.define_function(id, &mut context).ok()?;
        let compiled = context.compiled_code()?;
        let frame = compiled.buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset);
        self.stack += u64::from(frame) + 1024;
        if let Some((assembly, text)) = self.assembly.as_mut().zip(compiled.vcode.as_ref()) {
            assembly.push_str(&format!("{name}:\n{text}\n"));
        }
        Some(id)
    }

    fn define_data(&mut self, program: &Program) -> Option<()> {
        for _ in program.data.keys() {
            self.data.push(self.module.declare_anonymous_data(false, false).ok()?);
        }
        for (data, object) in program.data.iter() {
            let mut description = DataDescription::new();
            description.define(object.bytes.as_slice().into());
            description.set_align(object.align);
            for pointer in &object.pointers {
                let target =
                    self.module.declare_data_in_data(self.data[pointer.to], &mut description);
                description.write_data_addr(pointer.at.try_into().ok()?, target, pointer.offset);
            }
            self.module.define_data(self.data[data], &description).ok()?;
        }
        Some(())
    }
}
