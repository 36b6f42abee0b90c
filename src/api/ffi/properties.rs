//! Lists of properties: names, each followed by its value, and a zero at the end.

use std::fmt::LowerHex;

use opencl_sys::{CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR, cl_int};

use super::error::{Result, bail, ensure};
use super::pointers::copy_and_debug_as_address;

/// The application's list of properties, or null for an empty one.
#[repr(transparent)]
pub struct Properties<T>(*const T);

copy_and_debug_as_address!(Properties);

/// A copy of a list, for queries, and the value that it gives to each of some names.
type Parsed<T, const N: usize> = (Vec<T>, [Option<T>; N]);

impl<T: Copy + Default + PartialEq + LowerHex> Properties<T> {
    pub const NULL: Self = Self(std::ptr::null());

    /// Reads a list that may have each of `names` once. Any other name, or one twice, gives `code`,
    /// and nothing after it is read.
    pub fn parse<const N: usize>(self, names: [T; N], code: cl_int) -> Result<Parsed<T, N>> {
        Ok(self.read(names, None, code)?.0)
    }

    /// Also accepts the name `nested`, whose value is a list with a zero of its own at the end.
    fn read<const N: usize>(
        self,
        names: [T; N],
        nested: Option<T>,
        code: cl_int,
    ) -> Result<(Parsed<T, N>, Option<Vec<T>>)> {
        let (mut list, mut values, mut nested_values) = (Vec::new(), [None; N], None);
        let mut next = || {
            // SAFETY: the loop below stops at the zero that ends the application's list.
            let word = unsafe { self.0.add(list.len()).read_unaligned() };
            list.push(word);
            word
        };
        let is_not_end = |word: &T| *word != T::default();
        while let Some(name) = (!self.0.is_null()).then(&mut next).filter(is_not_end) {
            let is_repeated = match names.iter().position(|known| *known == name) {
                Some(index) => values[index].replace(next()).is_some(),
                None if nested == Some(name) => {
                    let all = std::iter::repeat_with(&mut next).take_while(is_not_end).collect();
                    nested_values.replace(all).is_some()
                }
                None => bail!(code, "property {name:#x} is not supported"),
            };
            ensure!(!is_repeated, code, "property {name:#x} is given twice");
        }
        Ok(((list, values), nested_values))
    }
}

impl Properties<u64> {
    /// Reads the properties of a semaphore, and its list of devices if it has one.
    pub fn parse_with_devices<const N: usize>(
        self,
        names: [u64; N],
        code: cl_int,
    ) -> Result<(Parsed<u64, N>, Option<Vec<u64>>)> {
        self.read(names, Some(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into()), code)
    }
}
