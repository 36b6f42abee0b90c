//! The functions and the read-only data of a module.

use cranelift_codegen::entity::PrimaryMap;
use ferrocl_abi::target::Target;

use super::arithmetic::llvm_type;
use crate::ir::{Callee, Data, DataObject, Function, Program, Type};
use crate::llvm::{Builder, Module, Place, Ty, Val};

/// What the functions of a module share.
pub struct Symbols<'m> {
    pub builder: Builder<'m>,
    pub callees: PrimaryMap<Callee, Val>,
    /// The same functions on one strip of the packet. Only the lanewise ones may be used.
    pub vector_callees: PrimaryMap<Callee, Val>,
    pub data: PrimaryMap<Data, Val>,
    target: &'m Target,
}

impl<'m> Symbols<'m> {
    /// Defines the data of `program`.
    pub fn new(module: &'m Module, program: &Program, target: &'m Target) -> Self {
        let builder = Builder::new(module);
        // Data may point to each other, so all are declared before any is defined.
        let declare = |object: &DataObject| {
            let global = builder
                .declare_constant(contents(&builder, object, |_| builder.pointer().zero()).ty());
            global.set_alignment(object.align as u32);
            global
        };
        let data: PrimaryMap<Data, Val> = program.data.values().map(declare).collect();
        for (own, object) in &program.data {
            builder.define(data[own], contents(&builder, object, |to| data[to]));
        }
        let (callees, vector_callees) = Default::default();
        Self { builder, callees, vector_callees, data, target }
    }

    /// With a `width` over one, its floats are vectors.
    pub fn declare(&self, name: &str, function: &Function, width: u32) -> Val {
        let b = &self.builder;
        let widen = |&ty: &Type| match llvm_type(b, ty) {
            scalar if width > 1 && ty.is_float() => scalar.vector(width),
            scalar => scalar,
        };
        let parameters: Vec<Ty> = function.parameters.iter().map(widen).collect();
        let declared = b.add_function(name, b.function_type(widen(&function.result), &parameters));
        declared.add_attribute(Place::Function, "nounwind", 0);
        // Asynchronous unwind tables, for debuggers and profilers.
        declared.add_attribute(Place::Function, "uwtable", 2);
        declared.add_text_attribute("tune-cpu", &self.target.tune_cpu);
        declared.add_text_attribute("no-builtins", "");
        declared.add_text_attribute("probe-stack", "inline-asm");
        declared
    }
}

fn contents(b: &Builder, object: &DataObject, address: impl Fn(Data) -> Val) -> Val {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for pointer in &object.pointers {
        pieces.push(b.bytes(&object.bytes[done..pointer.at]));
        pieces.push(b.offset(address(pointer.to), pointer.offset));
        done = pointer.at + 8;
    }
    pieces.push(b.bytes(&object.bytes[done..]));
    b.packed_struct(&pieces)
}
