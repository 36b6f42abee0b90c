//! The application's pointers, as parameters of entry points.
//!
//! Only a C caller makes these, and the specification has it vouch for each one that is not null,
//! for the call's duration. Each type says how much memory that covers: one value, a counted slice,
//! or all up to a terminator. Access within that is safe code, and all else is `unsafe`. None of
//! the pointers is `Send`, so no command can keep one.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

use opencl_sys::{CL_INVALID_VALUE, cl_int};

use super::error::{Result, ensure, error};
use crate::runtime::transfer::{Block, Shape};

/// One value for the driver to read. An `In<c_char>` is a C string.
#[repr(transparent)]
pub struct In<T>(*const T);

/// Where the application wants one result, if it is not null.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// Values for the driver to read, up to the first zero.
#[repr(transparent)]
pub struct Terminated<T>(*const T);

/// Values for the driver to read, and their number.
pub struct InSlice<T>(*const T, usize);

/// Room for a number of results, if it is not null.
pub struct OutSlice<T>(*mut T, usize);

/// An address that the driver may keep: host memory, or the `user_data` of a callback.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address(pub usize);

/// A parameter that C passes as a pointer and a count. `#[length]` puts the two together.
pub trait Counted {
    type Pointer;

    /// # Safety
    ///
    /// The pointer is null, or valid for `count` elements while the result is in use.
    unsafe fn new(pointer: Self::Pointer, count: usize) -> Self;
}

impl<T> Counted for InSlice<T> {
    type Pointer = In<T>;

    unsafe fn new(pointer: In<T>, count: usize) -> Self {
        Self(pointer.0, count)
    }
}

impl<T> Counted for OutSlice<T> {
    type Pointer = Out<T>;

    unsafe fn new(pointer: Out<T>, count: usize) -> Self {
        Self(pointer.0, count)
    }
}

impl<T> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    /// Returns `count` elements of any type from this address on.
    ///
    /// # Safety
    ///
    /// The call obliges the application to provide them, unless the pointer is null.
    pub unsafe fn as_slice_of<U>(self, count: usize) -> InSlice<U> {
        InSlice(self.0.cast(), count)
    }
}

impl<T: Copy> In<T> {
    /// Returns the value, which needs no alignment, or none if the pointer is null.
    pub fn read(self) -> Option<T> {
        InSlice(self.0, 1).read_at(0)
    }
}

impl In<c_char> {
    /// Returns none if the pointer is null.
    pub fn string(&self) -> Option<&CStr> {
        // SAFETY: the application vouches for the terminator.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

impl In<u8> {
    /// Returns the same bytes as a C string.
    ///
    /// # Safety
    ///
    /// The call obliges the application to end them with a zero.
    pub unsafe fn as_text(self) -> In<c_char> {
        In(self.0.cast())
    }
}

impl<T: Copy + Default + PartialEq> Terminated<T> {
    /// Returns the values before the zero, or none if the pointer is null.
    pub fn values(self) -> Option<impl Iterator<Item = T>> {
        // SAFETY: the application vouches for the zero, and nothing after it is read.
        let all = (0..).map(move |index| unsafe { self.0.add(index).read_unaligned() });
        (!self.0.is_null()).then(|| all.take_while(|&value| value != T::default()))
    }
}

impl<T> InSlice<T> {
    pub const NULL: Self = Self(std::ptr::null(), 0);

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    /// The number of elements that the application stated, even with a null pointer.
    pub fn count(self) -> usize {
        self.1
    }

    /// Returns none if the pointer is null, or cannot be that of so many elements.
    #[inline]
    pub fn get(&self) -> Option<&[T]> {
        let is_possible = self.0.is_aligned() && self.1 <= isize::MAX as usize / size_of::<T>();
        // SAFETY: the application vouches for the elements.
        (!self.is_null() && is_possible)
            .then(|| unsafe { std::slice::from_raw_parts(self.0, self.1) })
    }

    /// Returns the elements of a list that is either null with a count of 0, or neither.
    /// Anything else gives `code`. `name` is the parameter's.
    #[inline]
    pub fn optional(&self, name: &str, code: cl_int) -> Result<&[T]> {
        if self.is_null() && self.1 == 0 {
            return Ok(&[]);
        }
        let elements = self.get().filter(|elements| !elements.is_empty());
        elements.ok_or_else(|| error!(code, "{name} is {self:?}, with a count of {}", self.1))
    }

    /// Returns the elements of a list that must have some. `name` is the parameter's.
    pub fn required(&self, name: &str) -> Result<&[T]> {
        let elements = self.optional(name, CL_INVALID_VALUE)?;
        ensure!(!elements.is_empty(), CL_INVALID_VALUE, "{name} is empty");
        Ok(elements)
    }
}

impl<T: Copy> InSlice<T> {
    /// Returns an element, which needs no alignment, or none past the end or for a null pointer.
    #[inline]
    pub fn read_at(self, index: usize) -> Option<T> {
        // SAFETY: the application vouches for the element.
        (!self.is_null() && index < self.1).then(|| unsafe { self.0.add(index).read_unaligned() })
    }
}

impl InSlice<u8> {
    /// Returns the bytes as one value, or none if the pointer is null or they are too few.
    ///
    /// # Safety
    ///
    /// The call obliges the application to put a `T` there.
    pub unsafe fn read_as<T: Copy>(self) -> Option<T> {
        InSlice(self.0.cast(), self.1 / size_of::<T>()).read_at(0)
    }
}

impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Does nothing if the pointer is null.
    pub fn write(self, value: T) {
        if !self.is_null() {
            // SAFETY: the application vouches for the room.
            unsafe { self.0.write_unaligned(value) };
        }
    }

    /// Returns the place as something to read.
    ///
    /// # Safety
    ///
    /// A value has been written to it, unless the pointer is null.
    pub unsafe fn written(self) -> In<T> {
        In(self.0)
    }
}

impl<T> OutSlice<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The number of elements that the application stated, even with a null pointer.
    pub fn capacity(self) -> usize {
        self.1
    }
}

impl<T: Copy> OutSlice<T> {
    /// Writes values at the start. Does nothing if the pointer is null.
    pub fn write(self, values: &[T]) {
        self.write_bytes_of(values);
    }

    fn write_bytes_of<U: Copy>(self, values: &[U]) {
        if !self.is_null() {
            assert!(size_of_val(values).div_ceil(size_of::<T>()) <= self.1);
            // SAFETY: the application vouches for the room.
            unsafe { values.as_ptr().cast::<u8>().copy_to(self.0.cast(), size_of_val(values)) };
        }
    }
}

impl OutSlice<u8> {
    /// Writes the bytes of values of any type at the start. Does nothing if the pointer is null.
    pub fn write_any<U: Copy>(self, values: &[U]) {
        self.write_bytes_of(values);
    }

    /// Returns the room as values to read.
    ///
    /// # Safety
    ///
    /// The call obliges the application to fill it with values of this type.
    pub unsafe fn as_input<U>(self) -> InSlice<U> {
        InSlice(self.0.cast(), self.1 / size_of::<U>())
    }
}

impl Address {
    /// Returns the host memory of a command. `name` is the parameter's.
    ///
    /// # Safety
    ///
    /// The call obliges the application to keep this box valid until the command has ended.
    pub unsafe fn block(self, name: &str, shape: Shape) -> Result<Block> {
        ensure!(!self.is_null(), CL_INVALID_VALUE, "{name} is NULL");
        // SAFETY: the caller's promise passes on.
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

/// Implements `Copy` and `Debug` for pointer types. Deriving them would ask the same of `T`.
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

copy_and_debug_as_address!(In, Out, Terminated, InSlice, OutSlice);
