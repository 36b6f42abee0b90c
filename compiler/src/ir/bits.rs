//! Regroups the bits of a run of parts, lowest first, into parts of other sizes.

use smallvec::SmallVec;

use super::{Binary, Builder, Cast, Type, Value};

pub fn regroup(
    builder: &mut Builder,
    parts: &[Value],
    types: impl Iterator<Item = Type>,
) -> SmallVec<[Value; 2]> {
    let mut start = 0;
    let field = |ty: Type| {
        start += ty.bits();
        field(builder, parts, start - ty.bits(), ty)
    };
    types.map(field).collect()
}

fn field(builder: &mut Builder, parts: &[Value], start: u32, ty: Type) -> Value {
    let (integer, end) = (Type::Int(ty.bits()), start + ty.bits());
    let mut result = None;
    let mut part_end = 0;
    for &part in parts {
        let part_start = part_end;
        part_end += builder.type_of(part).bits();
        if (part_start, part_end) == (start, end) {
            return builder.cast(Cast::Bits, part, ty);
        }
        if part_end <= start || part_start >= end {
            continue;
        }
        let mut piece = builder.as_integer(part);
        if part_start < start {
            piece = builder.binary_with(Binary::LShr, piece, (start - part_start).into());
        }
        piece = builder.resize(Cast::ZExt, piece, integer);
        if part_start > start {
            piece = builder.binary_with(Binary::Shl, piece, (part_start - start).into());
        }
        result = Some(result.map_or(piece, |lower| builder.binary(Binary::Or, lower, piece)));
    }
    let bits = result.unwrap_or_else(|| builder.constant(integer, 0));
    builder.cast(Cast::Bits, bits, ty)
}
