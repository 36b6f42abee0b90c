//! Defines `shuffle` and `shuffle2`, which have too many overloads for the library.

use super::mangling::{Overload, Parameter};
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Val};

pub fn is_shuffle(overload: &Overload) -> bool {
    let is_vector = |p: &Parameter| matches!(p.lanes, 2 | 4 | 8 | 16) && p.pointer.is_none();
    let (source, mask) = match (overload.name, overload.parameters.as_slice()) {
        ("shuffle", [source, mask]) => (source, mask),
        ("shuffle2", [source, second, mask]) if source == second => (source, mask),
        _ => return false,
    };
    is_vector(source) && is_vector(mask) && source.element_bytes() == mask.element_bytes()
}

/// Gives `function` its body. Returns `None` if its type is not what its name promises.
pub fn define(module: &Module, function: Val) -> Option<()> {
    let (parameters, result) = (function.parameters(), function.global_type().result());
    let (&mask, sources) = parameters.split_last()?;
    let (width, source) = (result.lanes()?, sources.first()?.ty());
    let source_width = source.lanes()?;
    let fits = sources.iter().all(|other| other.ty() == source)
        && source.scalar() == result.scalar()
        && mask.ty().lanes() == Some(width)
        && mask.ty().scalar().is_integer();
    fits.then(|| {
        let b = &Builder::define_body(module, function);
        let elements_of =
            |vector: Val, width| (0..width).map(move |lane| b.extract(vector, b.i32(lane)));
        let elements: Vec<_> =
            sources.iter().flat_map(|&source| elements_of(source, source_width)).collect();
        let chosen: Vec<_> =
            elements_of(mask, width).map(|choice| choose(b, elements.clone(), choice)).collect();
        b.ret(Some(b.vector_of(&chosen)));
    })
}

/// A tree of selects, with a level for each bit of `choice` that counts. It folds away for a
/// constant mask, and otherwise vectorizes without a trip through memory.
fn choose(b: &Builder, mut elements: Vec<Val>, choice: Val) -> Val {
    while elements.len() > 1 {
        let (low, high) = elements.split_at(elements.len() / 2);
        let bit = b.binary_with(Opcode::LLVMAnd, choice, low.len() as u64);
        let is_high = b.compare_with(IntPredicate::LLVMIntNE, bit, 0);
        elements = low.iter().zip(high).map(|(&low, &high)| b.select(is_high, high, low)).collect();
    }
    elements[0]
}
