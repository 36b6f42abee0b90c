//! Keeps track of which bytes of private variables were never written, as [`Watch::Twin`] says.

use ferrocl_abi::check::Watch;

use super::objects::{Object, Place};
use super::{OWNED, Reach};
use crate::ir::*;

fn twin_of(builder: &mut Builder, Reach { address, object, .. }: Reach) -> Value {
    builder.offset(address, object.size, 1)
}

/// The integer type that has the size of an access, if there is one.
fn word_for(builder: &Builder, reach: Reach) -> Option<Type> {
    let bytes = builder.function.constant(reach.bytes).filter(|&bytes| bytes <= 8)?;
    Some(Type::Int(8 * bytes as u32)).filter(|ty| ty.is_native())
}

/// Tests whether none of the bytes was ever written.
pub fn is_unwritten(builder: &mut Builder, reach: Reach) -> Option<Value> {
    let (ty, twin) = (word_for(builder, reach)?, twin_of(builder, reach));
    let word = builder.load(OWNED, twin, ty);
    Some(builder.compare_with(Compare::EQ, word, u64::MAX))
}

/// Notes a write of a value with this origin.
pub fn note_write(builder: &mut Builder, reach: Reach, origin: Option<Value>) {
    let twin = twin_of(builder, reach);
    let Some(ty) = word_for(builder, reach) else { return fill(builder, twin, 0, reach.bytes) };
    let word = match origin {
        Some(origin) => {
            let is_unwritten = builder.compare_with(Compare::NE, origin, 0);
            builder.cast(Cast::SExt, is_unwritten, ty)
        }
        None => builder.constant(ty, 0),
    };
    builder.store(OWNED, twin, word);
}

/// Notes a copy between two variables that have twins.
pub fn note_copy(builder: &mut Builder, to: Reach, from: Reach) {
    let operands = [twin_of(builder, to), twin_of(builder, from), to.bytes];
    builder.push(Op::Copy, &operands, Type::Void);
}

/// Notes that all of an object was written, or that none of it was, if it has a twin.
pub fn note_whole(builder: &mut Builder, object: Object, is_written: bool) {
    let bytes = match object.place {
        Place::Twinned => object.size,
        Place::Any => {
            let watch = object.load_watch(builder);
            let (has_twin, none) = (
                builder.compare_with(Compare::EQ, watch, Watch::Twin as u64),
                builder.constant(I64, 0),
            );
            builder.select(has_twin, object.size, none)
        }
        _ => return,
    };
    let twin = builder.offset(object.start, bytes, 1);
    fill(builder, twin, if is_written { 0 } else { u8::MAX }, bytes);
}

fn fill(builder: &mut Builder, address: Value, byte: u8, bytes: Value) {
    let byte = builder.constant(Type::Int(8), byte.into());
    builder.push(Op::Fill, &[address, byte, bytes], Type::Void);
}
