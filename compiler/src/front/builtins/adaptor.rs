//! Defines an overload by calls of one that the library has.

use ferrocl_kernellib::Symbol;

use super::mangling::{self, Parameter};
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Ty, Val};

pub struct Adaptor {
    pub callee: &'static Symbol,
    pub elements: Elements,
}

/// How the elements of vector arguments reach the callee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Elements {
    /// In one call. Only the types of pointers differ.
    Together,
    /// In a call for each.
    Each,
    /// In a call for each, and a true result has all bits set.
    Test,
    /// In a call for each, and only the top bit of the last argument counts.
    Select,
}

impl Adaptor {
    /// Gives `function` its body. Returns `None` if its type is not what its name promises.
    pub fn define(&self, module: &Module, function: Val) -> Option<()> {
        let callee = module.function(self.callee.name)?;
        if callee.parameters().len() != function.parameters().len() {
            return None;
        }
        let body = Body { b: Builder::define_body(module, function), function, callee };
        match self.elements {
            Elements::Together => body.call_once(),
            elements => body.call_for_each(elements),
        }
    }
}

struct Body<'m> {
    b: Builder<'m>,
    function: Val,
    callee: Val,
}

impl Body<'_> {
    fn call_once(&self) -> Option<()> {
        let wanted = self.function.global_type().result();
        let result = self.cast(self.call(self.function.parameters())?, wanted)?;
        self.b.ret((wanted != self.b.void()).then_some(result));
        Some(())
    }

    fn call_for_each(&self, elements: Elements) -> Option<()> {
        let (symbol, vector) = (self.function.name(), self.function.global_type().result());
        let (parameters, width) = (mangling::parse(&symbol)?.parameters, vector.lanes()?);
        if parameters.iter().any(|parameter| ![1, width].contains(&parameter.lanes)) {
            return None;
        }
        let mut results = Vec::new();
        for lane in 0..width {
            let mut arguments = (self.function.parameters().into_iter().zip(&parameters))
                .map(|(argument, parameter)| self.element(argument, parameter, lane))
                .collect::<Option<Vec<_>>>()?;
            if let (Elements::Select, Some(mask)) = (elements, arguments.last_mut()) {
                *mask = self.all_ones_if(IntPredicate::LLVMIntSLT, *mask, mask.ty())?;
            }
            let result = self.call(arguments)?;
            results.push(match elements {
                Elements::Test => {
                    self.all_ones_if(IntPredicate::LLVMIntNE, result, vector.scalar())?
                }
                _ => self.cast(result, vector.scalar())?,
            });
        }
        self.b.ret(Some(self.b.vector_of(&results)));
        Some(())
    }

    fn element(&self, argument: Val, parameter: &Parameter, lane: u32) -> Option<Val> {
        if parameter.lanes == 1 {
            Some(argument)
        } else if argument.ty().lanes().is_some() {
            Some(self.b.extract(argument, self.b.i32(lane)))
        } else {
            let offset = lane * parameter.element_bytes()?;
            argument.ty().is_pointer().then(|| self.b.offset(argument, offset.into()))
        }
    }

    /// Compares `value` with zero, and extends the truth to `wanted`.
    fn all_ones_if(&self, predicate: IntPredicate, value: Val, wanted: Ty) -> Option<Val> {
        (value.ty().is_integer() && wanted.is_integer()).then(|| {
            self.b.cast(Opcode::LLVMSExt, self.b.compare_with(predicate, value, 0), wanted)
        })
    }

    fn call(&self, arguments: Vec<Val>) -> Option<Val> {
        let arguments = (arguments.into_iter().zip(self.callee.parameters()))
            .map(|(argument, parameter)| self.cast(argument, parameter.ty()))
            .collect::<Option<Vec<_>>>()?;
        (arguments.len() == self.callee.parameters().len())
            .then(|| self.b.call_function(self.callee, &arguments))
    }

    /// Only a pointer's address space may differ from `wanted`.
    fn cast(&self, value: Val, wanted: Ty) -> Option<Val> {
        let is_pointer = |ty: Ty| ty.is_pointer() && ty.lanes().is_none();
        if value.ty() == wanted {
            return Some(value);
        }
        (is_pointer(value.ty()) && is_pointer(wanted)).then(|| self.b.reinterpret(value, wanted))
    }
}
