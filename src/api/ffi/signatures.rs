//! The C types of the entry points, and the proof that each shim has its type.
//!
//! A shim takes `Handle<Queue>` where the headers say `cl_command_queue`, and so on. [`PassedAs`]
//! lists the pairs of types that a call passes alike, and [`as_declared`] accepts no others.

#![allow(non_camel_case_types)]

use std::ffi::c_void;

pub use opencl_sys::cl_function_types::*;
pub use opencl_sys::*;

use super::handle::Handle;
use super::pointers::{Address, In, Out, Terminated};
use super::properties::Properties;
use crate::api::entry::image::{Description, FillColor};
use crate::api::entry::mutable_dispatch::Config;
use crate::devices::image_format::Format;

/// A type that the driver uses where C code has `C`.
///
/// # Safety
///
/// The two types have the same layout, and the C calling convention passes them alike.
pub unsafe trait PassedAs<C> {}

/// A type that the driver reads or writes through a C pointer to `C`.
pub trait Pointee<C> {}

/// Gives a shim the type that the headers declare for it.
pub const fn as_declared<F: PassedAs<C> + Copy, C>(shim: F) -> Option<C> {
    // SAFETY: by `PassedAs`, the types have one layout, and calls through either are alike.
    Some(unsafe { std::mem::transmute_copy(&shim) })
}

macro_rules! passed_as {
    ($([$($generics:tt)*] $ours:ty => $c:ty;)+) => {$(
        // SAFETY: each pair is one integer type, or two types that are a single address.
        unsafe impl<$($generics)*> PassedAs<$c> for $ours {}
        impl<$($generics)*> Pointee<$c> for $ours {}
    )+};
}

// The headers leave `const` off several pointers that are only read.
passed_as! {
    [] i32 => i32;
    [] u32 => u32;
    [] u64 => u64;
    [] isize => isize;
    [] usize => usize;
    [] *mut c_void => *mut c_void;
    [] Address => *mut c_void;
    [] Address => *const c_void;
    [T] Handle<T> => *mut c_void;
    [T: Pointee<C>, C] In<T> => *const C;
    [T: Pointee<C>, C] In<T> => *mut C;
    [T: Pointee<C>, C] Out<T> => *mut C;
    [T] Properties<T> => *const T;
    [T] Terminated<T> => *const T;
    [T: Pointee<C>, C] *const T => *const C;
    [C] *mut Address => *mut *mut C;
    [F: PassedAs<C>, C] Option<F> => Option<C>;
}

impl Pointee<u8> for u8 {}
impl Pointee<i8> for u8 {}
impl Pointee<i8> for i8 {}
impl Pointee<c_void> for u8 {}
impl Pointee<c_void> for usize {}
impl Pointee<c_void> for c_void {}
impl Pointee<c_void> for FillColor {}
impl Pointee<c_void> for Config {}
impl Pointee<c_void> for cl_buffer_region {}
impl Pointee<usize> for [usize; 3] {}
impl Pointee<cl_image_format> for Format {}
impl Pointee<cl_image_desc> for Description {}

const _: () = assert!(size_of::<Format>() == size_of::<cl_image_format>());
const _: () = assert!(size_of::<Description>() == size_of::<cl_image_desc>());

/// Implements [`PassedAs`] for functions of this many parameters, and of each lesser number.
macro_rules! functions {
    ($($ours:ident $c:ident),*) => {
        // SAFETY: every parameter is passed alike, and the result is the same.
        unsafe impl<R, $($ours: PassedAs<$c>, $c),*> PassedAs<unsafe extern "C" fn($($c),*) -> R>
            for unsafe extern "C" fn($($ours),*) -> R
        {
        }
        functions!(@fewer $($ours $c),*);
    };
    (@fewer) => {};
    (@fewer $first:ident $first_c:ident $(, $ours:ident $c:ident)*) => {
        functions!($($ours $c),*);
    };
}

functions! {
    P0 C0, P1 C1, P2 C2, P3 C3, P4 C4, P5 C5, P6 C6, P7 C7, P8 C8,
    P9 C9, P10 C10, P11 C11, P12 C12, P13 C13, P14 C14, P15 C15
}
