//! Lists of properties.

use std::fmt::LowerHex;

use crate::api::entry::prelude::*;

/// The value that `list` gives to each of `names`. Any other name, or one twice, gives `code`.
pub fn parse<T: Copy + PartialEq + LowerHex, const N: usize>(
    list: &[T],
    names: [T; N],
    code: cl_int,
) -> Result<[Option<T>; N]> {
    let mut values = [None; N];
    for &[name, value] in list.as_chunks().0 {
        let Some(index) = names.iter().position(|known| *known == name) else {
            bail!(code, "property {name:#x} is not supported");
        };
        ensure!(values[index].replace(value).is_none(), code, "property {name:#x} is given twice");
    }
    Ok(values)
}
