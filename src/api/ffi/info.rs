//! Answers to the `clGet...Info` calls.

use opencl_sys::{CL_INVALID_VALUE, cl_bool, cl_uint};

use super::error::{Result, ensure, error};
use super::handle::{Handle, Kind};
use super::pointers::{Out, OutSlice};
use crate::object::Ref;

/// Where an answer goes. Each match arm of a query names its C type: `reply.value::<cl_uint>(3)`.
#[derive(Clone, Copy)]
pub struct Reply {
    value: OutSlice<u8>,
    size: Out<usize>,
}

impl Reply {
    pub fn new(value: OutSlice<u8>, size: Out<usize>) -> Self {
        Self { value, size }
    }

    /// Gives the application the size of the answer, and returns the room for it, which may be null.
    pub fn reserve(self, bytes: usize) -> Result<OutSlice<u8>> {
        let capacity = self.value.capacity();
        ensure!(
            self.value.is_null() || capacity >= bytes,
            CL_INVALID_VALUE,
            "param_value_size is {capacity}, the answer has {bytes} bytes"
        );
        self.size.write(bytes);
        Ok(self.value)
    }

    pub fn array<T: Copy>(self, values: &[T]) -> Result<()> {
        self.reserve(size_of_val(values))?.write_any(values);
        Ok(())
    }

    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.array(&[value])
    }

    pub fn boolean(self, value: bool) -> Result<()> {
        self.value::<cl_bool>(value.into())
    }

    /// Answers with text and its terminator.
    pub fn string(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.array(&[text.as_ref(), &[0]].concat())
    }

    pub fn handle<T: Kind>(self, object: &Ref<T>) -> Result<()> {
        self.value(Handle::of(object))
    }

    pub fn optional_handle<T: Kind>(self, object: Option<&Ref<T>>) -> Result<()> {
        self.value(object.map_or(Handle::NULL, Handle::of))
    }

    pub fn handles<T: Kind>(self, objects: &[Ref<T>]) -> Result<()> {
        self.array(&objects.iter().map(Handle::of).collect::<Vec<_>>())
    }

    pub fn unknown(self, param_name: cl_uint) -> Result<()> {
        Err(error!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a query of this call"))
    }
}
