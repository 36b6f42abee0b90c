//! Lists of properties: names, each followed by its value, and a zero at the end.

use std::fmt::LowerHex;

use opencl_sys::cl_int;

use super::error::{Result, bail, ensure};
use super::pointers::copy_and_debug_as_address;

/// The application's list of properties, or null for an empty one.
#[repr(transparent)]
pub struct Properties<T>(*const T);

copy_and_debug_as_address!(Properties);

impl<T: Copy + Default + PartialEq + LowerHex> Properties<T> {
    pub const NULL: Self = Self(std::ptr::null());

    /// Returns a copy of the list, for queries, and the value that it gives to each of `names`.
    /// Any other name, or one twice, gives `code`, and nothing after it is read.
    pub fn parse<const N: usize>(
        self,
        names: [T; N],
        code: cl_int,
    ) -> Result<(Vec<T>, [Option<T>; N])> {
        let (mut list, mut values) = (Vec::new(), [None; N]);
        let mut next = || {
            // SAFETY: the loop below stops at the zero that ends the application's list.
            let word = unsafe { self.0.add(list.len()).read_unaligned() };
            list.push(word);
            word
        };
        while let Some(name) = (!self.0.is_null()).then(&mut next).filter(|&it| it != T::default())
        {
            let Some(index) = names.iter().position(|known| *known == name) else {
                bail!(code, "property {name:#x} is not supported");
            };
            ensure!(values[index].is_none(), code, "property {name:#x} is given twice");
            values[index] = Some(next());
        }
        Ok((list, values))
    }
}
