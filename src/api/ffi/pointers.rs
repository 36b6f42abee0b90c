//! The application's pointers, as parameters of entry points.
//!
//! Only a C caller makes these, and the specification has it vouch for each one that is not null,
//! for the call's duration and for the length that the call names. That is why reading and writing
//! through them is safe code.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

use super::error::Result;
use crate::runtime::transfer::{Block, Shape};

/// What the application gave for the driver to read.
#[repr(transparent)]
pub struct In<T>(*const T);

/// Where the application wants a result, if it is not null.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// An address that the driver may keep: host memory, or the `user_data` of a callback.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address(pub usize);

impl<T> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    /// None if the pointer is null.
    pub fn slice<'a>(self, count: usize) -> Option<&'a [T]> {
        let is_possible = self.0.is_aligned() && count <= isize::MAX as usize / size_of::<T>();
        // SAFETY: the application vouches for `count` elements.
        (!self.is_null() && is_possible)
            .then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

impl<T: Copy> In<T> {
    /// None if the pointer is null. It needs no alignment.
    pub fn read(self) -> Option<T> {
        self.read_at(0)
    }

    pub fn read_at(self, index: usize) -> Option<T> {
        // SAFETY: the application vouches for the element.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list of names and values, with the zero that ends it. Empty if the pointer is null.
    pub fn properties(self) -> Vec<T> {
        let mut list = Vec::new();
        while let Some(name) = self.read_at(list.len()) {
            list.push(name);
            if name == T::default() {
                break;
            }
            list.extend(self.read_at(list.len()));
        }
        list
    }
}

impl In<c_char> {
    /// None if the pointer is null.
    pub fn string<'a>(self) -> Option<&'a CStr> {
        // SAFETY: the application vouches for the terminator.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    /// For the few parameters that are read as well.
    pub fn as_input(self) -> In<T> {
        In(self.0)
    }

    /// Does nothing if the pointer is null.
    pub fn write(self, value: T) {
        self.write_at(0, value);
    }

    pub fn write_at(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: the application vouches for the element.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }
}

impl<T: Copy> Out<T> {
    pub fn write_all(self, values: &[T]) {
        if !self.is_null() {
            let (from, to) = (values.as_ptr().cast::<u8>(), self.0.cast::<u8>());
            // SAFETY: the application vouches for the room.
            unsafe { from.copy_to(to, size_of_val(values)) };
        }
    }
}

impl Address {
    /// The host memory of a command. `name` is the parameter's.
    pub fn block(self, name: &str, shape: Shape) -> Result<Block> {
        super::error::ensure!(!self.is_null(), opencl_sys::CL_INVALID_VALUE, "{name} is NULL");
        // SAFETY: the application vouches for such memory until the command has ended.
        Ok(unsafe { Block::foreign(self.0, shape) }?)
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn pointer(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_null() {
            formatter.write_str("NULL")
        } else {
            write!(formatter, "{:#x}", self.0)
        }
    }
}

/// Deriving these would ask the same of `T`.
macro_rules! copy_and_debug_as_address {
    ($($pointer:ident),+) => {$(
        impl<T> Clone for $pointer<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $pointer<T> {}

        impl<T> std::fmt::Debug for $pointer<T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                $crate::api::ffi::pointers::Address(self.0.addr()).fmt(formatter)
            }
        }
    )+};
}
pub(super) use copy_and_debug_as_address;

copy_and_debug_as_address!(In, Out);
