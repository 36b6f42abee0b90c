//! Defines an overload by calls of one that the library has.

use ferrocl_kernellib::Symbol;
use inkwell::IntPredicate;
use inkwell::builder::{Builder, BuilderError};
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, VectorType};
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue, IntValue};

use super::mangling::{self, Parameter};
use super::values::{begin_body, call, name_of};

pub struct Adaptor {
    pub callee: &'static Symbol,
    pub lanes: Lanes,
}

/// How the elements of vector arguments reach the callee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    /// In one call. Only the types of pointers differ.
    Together,
    /// In a call for each.
    Each,
    /// Likewise, and a true result has all bits set.
    Test,
    /// Likewise, and only the top bit of the last argument counts.
    Select,
}

impl Adaptor {
    /// Gives `function` its body, unless its type is not what its name promises.
    pub fn define<'ctx>(
        &self,
        module: &Module<'ctx>,
        function: FunctionValue<'ctx>,
    ) -> Result<bool, BuilderError> {
        let Some(callee) = module.get_function(self.callee.name) else { return Ok(false) };
        if callee.count_params() != function.count_params() {
            return Ok(false);
        }
        let body = Body { builder: begin_body(module, function), function, callee };
        let result = match (self.lanes, function.get_type().get_return_type()) {
            (Lanes::Together, _) => body.call_once(),
            (lanes, Some(BasicTypeEnum::VectorType(vector))) => body.call_for_each(lanes, vector),
            _ => Err(Unfit::Type),
        };
        match result {
            Ok(()) => Ok(true),
            Err(Unfit::Type) => Ok(false),
            Err(Unfit::Builder(error)) => Err(error),
        }
    }
}

enum Unfit {
    Type,
    Builder(BuilderError),
}

impl From<BuilderError> for Unfit {
    fn from(error: BuilderError) -> Self {
        Self::Builder(error)
    }
}

struct Body<'ctx> {
    builder: Builder<'ctx>,
    function: FunctionValue<'ctx>,
    callee: FunctionValue<'ctx>,
}

impl<'ctx> Body<'ctx> {
    fn call_once(&self) -> Result<(), Unfit> {
        let result = self.call(self.function.get_params())?;
        let result = match (result, self.function.get_type().get_return_type()) {
            (Some(result), Some(wanted)) => Some(self.cast(result, wanted)?),
            (None, None) => None,
            _ => return Err(Unfit::Type),
        };
        self.builder.build_return(result.as_ref().map(|value| value as &dyn BasicValue))?;
        Ok(())
    }

    fn call_for_each(&self, lanes: Lanes, vector: VectorType<'ctx>) -> Result<(), Unfit> {
        let symbol = name_of(self.function.as_global_value());
        let parameters = mangling::parse(&symbol).ok_or(Unfit::Type)?.parameters;
        if parameters.iter().any(|parameter| ![1, vector.get_size()].contains(&parameter.lanes)) {
            return Err(Unfit::Type);
        }
        let mut result = vector.get_poison();
        for lane in 0..vector.get_size() {
            let mut arguments = (self.function.get_param_iter().zip(&parameters))
                .map(|(argument, parameter)| self.element(argument, parameter, lane))
                .collect::<Result<Vec<_>, _>>()?;
            if let (Lanes::Select, Some(BasicValueEnum::IntValue(mask))) =
                (lanes, arguments.last_mut())
            {
                *mask = self.all_ones_if(IntPredicate::SLT, *mask, mask.get_type().into())?;
            }
            let element = match (lanes, self.call(arguments)?.ok_or(Unfit::Type)?) {
                (Lanes::Test, BasicValueEnum::IntValue(truth)) => {
                    self.all_ones_if(IntPredicate::NE, truth, vector.get_element_type())?.into()
                }
                (_, element) => self.cast(element, vector.get_element_type())?,
            };
            result = self.builder.build_insert_element(result, element, self.index(lane), "")?;
        }
        self.builder.build_return(Some(&result))?;
        Ok(())
    }

    fn element(
        &self,
        argument: BasicValueEnum<'ctx>,
        parameter: &Parameter,
        lane: u32,
    ) -> Result<BasicValueEnum<'ctx>, Unfit> {
        Ok(match argument {
            _ if parameter.lanes == 1 => argument,
            BasicValueEnum::VectorValue(vector) => {
                self.builder.build_extract_element(vector, self.index(lane), "")?
            }
            BasicValueEnum::PointerValue(pointer) => {
                let byte = pointer.get_type().get_context().i8_type();
                let offset = self.index(lane * parameter.element_bytes().ok_or(Unfit::Type)?);
                // SAFETY: an offset in bytes takes exactly one index.
                unsafe { self.builder.build_in_bounds_gep(byte, pointer, &[offset], "") }?.into()
            }
            _ => return Err(Unfit::Type),
        })
    }

    /// Compares `value` with zero.
    fn all_ones_if(
        &self,
        predicate: IntPredicate,
        value: IntValue<'ctx>,
        wanted: BasicTypeEnum<'ctx>,
    ) -> Result<IntValue<'ctx>, Unfit> {
        let BasicTypeEnum::IntType(wanted) = wanted else { return Err(Unfit::Type) };
        let zero = value.get_type().const_zero();
        let holds = self.builder.build_int_compare(predicate, value, zero, "")?;
        Ok(self.builder.build_int_s_extend(holds, wanted, "")?)
    }

    fn call(
        &self,
        arguments: Vec<BasicValueEnum<'ctx>>,
    ) -> Result<Option<BasicValueEnum<'ctx>>, Unfit> {
        let arguments = (arguments.into_iter().zip(self.callee.get_param_iter()))
            .map(|(argument, parameter)| Ok(self.cast(argument, parameter.get_type())?.into()))
            .collect::<Result<Vec<_>, Unfit>>()?;
        Ok(call(&self.builder, self.callee, &arguments)?)
    }

    fn cast(
        &self,
        value: BasicValueEnum<'ctx>,
        wanted: BasicTypeEnum<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>, Unfit> {
        match (value, wanted) {
            _ if value.get_type() == wanted => Ok(value),
            (BasicValueEnum::PointerValue(pointer), BasicTypeEnum::PointerType(wanted)) => {
                Ok(self.builder.build_address_space_cast(pointer, wanted, "")?.into())
            }
            _ => Err(Unfit::Type),
        }
    }

    fn index(&self, value: u32) -> IntValue<'ctx> {
        self.function.get_type().get_context().i64_type().const_int(value.into(), false)
    }
}
