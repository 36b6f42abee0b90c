//! Shared ownership of the objects that applications get handles to.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

pub type Ref<T> = Arc<Object<T>>;

/// A value behind room for what the API layer needs in order to use its address as a handle.
#[repr(C)]
pub struct Object<T> {
    pub(crate) header: Header,
    value: T,
}

/// Blank until the API layer hands the object out. `cl_khr_icd` fixes the first two fields.
#[repr(C)]
#[derive(Default)]
pub(crate) struct Header {
    pub dispatch: AtomicUsize,
    pub dispatch_data: AtomicUsize,
    pub tag: AtomicU32,
    /// The application's references. Each also holds one count of the `Arc`.
    pub references: AtomicU32,
}

impl<T> Object<T> {
    #[inline]
    pub fn new(value: T) -> Ref<T> {
        Arc::new(Self { header: Header::default(), value })
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Objects are equal only to themselves.
impl<T> PartialEq for Object<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Drop for Header {
    fn drop(&mut self) {
        // A stale handle is then refused, for as long as its memory is not reused.
        self.tag.store(0, Ordering::Release);
    }
}
