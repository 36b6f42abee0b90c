//! Large arrays of atomics that start as zeros, and take memory only where they are touched.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use crate::devices::cpu::allocation::Allocation;

/// # Safety
///
/// All zeros is a value of the type, and threads may share it.
pub unsafe trait Atomic {}
// SAFETY: each is an integer.
unsafe impl Atomic for AtomicU8 {}
// SAFETY: as above.
unsafe impl Atomic for AtomicU32 {}
// SAFETY: as above.
unsafe impl Atomic for AtomicU64 {}

/// Empty if the memory cannot be had, so that a check is lost and not the program.
pub struct Cells<T>(Option<Allocation>, usize, PhantomData<T>);

impl<T: Atomic> Cells<T> {
    pub fn new(count: usize) -> Self {
        let bytes = count.checked_mul(size_of::<T>()).filter(|&bytes| bytes > 0);
        Self(
            bytes.and_then(|bytes| Allocation::zeroed(bytes, align_of::<T>()).ok()),
            count,
            PhantomData,
        )
    }
}

impl<T: Atomic> Deref for Cells<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let Some(allocation) = &self.0 else { return &[] };
        let first = std::ptr::with_exposed_provenance(allocation.address());
        // SAFETY: the allocation holds this many aligned values, which began as zeros.
        unsafe { std::slice::from_raw_parts(first, self.1) }
    }
}
