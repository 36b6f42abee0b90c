//! Defines `shuffle` and `shuffle2`, which have too many overloads for the library.

use inkwell::IntPredicate;
use inkwell::builder::{Builder, BuilderError};
use inkwell::module::Module;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, FunctionValue, IntValue, VectorValue};

use super::mangling::{Overload, Parameter};
use super::values::begin_body;

pub fn is_shuffle(overload: &Overload) -> bool {
    let is_vector = |p: &Parameter| matches!(p.lanes, 2 | 4 | 8 | 16) && p.pointer.is_none();
    let (source, mask) = match (overload.name, overload.parameters.as_slice()) {
        ("shuffle", [source, mask]) => (source, mask),
        ("shuffle2", [source, second, mask]) if source == second => (source, mask),
        _ => return false,
    };
    is_vector(source) && is_vector(mask) && source.element_bytes() == mask.element_bytes()
}

/// Gives `function` its body, unless its type is not what its name promises.
pub fn define<'ctx>(
    module: &Module<'ctx>,
    function: FunctionValue<'ctx>,
) -> Result<bool, BuilderError> {
    let vectors: Option<Vec<VectorValue>> =
        function.get_param_iter().map(|parameter| parameter.try_into().ok()).collect();
    let (Some([sources @ .., mask]), Some(BasicTypeEnum::VectorType(result_type))) =
        (vectors.as_deref(), function.get_type().get_return_type())
    else {
        return Ok(false);
    };
    let has_result_element = |source: &VectorValue| {
        source.get_type().get_element_type() == result_type.get_element_type()
    };
    if !(sources.iter().any(has_result_element)
        && mask.get_type().get_element_type().is_int_type()
        && mask.get_type().get_size() == result_type.get_size())
    {
        return Ok(false);
    }

    let builder = begin_body(module, function);
    let index = |lane: u32| module.get_context().i32_type().const_int(lane.into(), false);
    let mut elements = Vec::new();
    for source in sources {
        for lane in 0..source.get_type().get_size() {
            elements.push(builder.build_extract_element(*source, index(lane), "")?);
        }
    }
    let mut result = result_type.get_poison();
    for lane in 0..result_type.get_size() {
        let choice = builder.build_extract_element(*mask, index(lane), "")?.into_int_value();
        let element = choose(&builder, elements.clone(), choice)?;
        result = builder.build_insert_element(result, element, index(lane), "")?;
    }
    builder.build_return(Some(&result))?;
    Ok(true)
}

/// A tree of selects, with a level for each bit of `choice` that counts. It folds away for a
/// constant mask, and otherwise vectorizes without a trip through memory.
fn choose<'ctx>(
    builder: &Builder<'ctx>,
    mut elements: Vec<BasicValueEnum<'ctx>>,
    choice: IntValue<'ctx>,
) -> Result<BasicValueEnum<'ctx>, BuilderError> {
    let constant = |value: usize| choice.get_type().const_int(value as u64, false);
    while elements.len() > 1 {
        let (low, high) = elements.split_at(elements.len() / 2);
        let bit = builder.build_and(choice, constant(low.len()), "")?;
        let is_high = builder.build_int_compare(IntPredicate::NE, bit, constant(0), "")?;
        elements = (low.iter().zip(high))
            .map(|(low, high)| builder.build_select(is_high, *high, *low, ""))
            .collect::<Result<_, _>>()?;
    }
    Ok(elements[0])
}
