//! Accesses whose address is the same throughout a row. They run only where some lane is active.

use super::{mark, through_sink};
use crate::back::llvm::masks::{Mask, Parts};
use crate::back::llvm::values::Values;
use crate::ir::{Access, Value};
use crate::llvm::Val;

/// The address of each row, which is the sink for a row with no active lane.
fn row_addresses(values: &Values, pointer: Value, mask: &Mask) -> Parts {
    let mut row_masks = mask.strips.chunks(values.plan.packet.strips as usize);
    let address =
        |row: u32| match row_masks.next().filter(|_| values.plan.shapes[pointer].rows_differ) {
            Some(masks) => values.masks.address_or_sink(masks, values.scalar(pointer, row)),
            None => values.scalar(pointer, row),
        };
    values.part_indices(pointer).map(address).collect()
}

pub fn load(values: &Values, load: Value, access: Access, mask: &Mask) -> Parts {
    let pointer = values.plan.function[load].args[0];
    let may_sink = values.plan.shapes[pointer].rows_differ && !mask.is_full();
    let access = if may_sink { through_sink(access) } else { access };
    let row = |address: Val| mark(values.b.load(values.scalar_type(load), address), access);
    row_addresses(values, pointer, mask).into_iter().map(row).collect()
}

/// Stores `of_row(row)` at the address of each row.
pub fn store(
    values: &Values,
    pointer: Value,
    access: Access,
    mask: &Mask,
    of_row: impl Fn(u32) -> Val,
) {
    for (row, address) in (0..).zip(row_addresses(values, pointer, mask)) {
        mark(values.b.store(address, of_row(row)), access);
    }
}
