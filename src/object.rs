//! Shared ownership of the objects that applications get handles to.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

/// A counted reference to an object.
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
    /// Wraps a value that the application has no handle to yet.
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

/// Weak references to objects, of which those that no longer matter are dropped now and then.
/// Adding one takes constant time on average.
pub struct WeakList<T>(Vec<Weak<Object<T>>>);

impl<T> WeakList<T> {
    /// Adds an object. If the list is full, it first keeps only those for which `matters` holds.
    pub fn push(&mut self, object: &Ref<T>, matters: impl FnMut(&Weak<Object<T>>) -> bool) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(matters);
            // Room for as many again keeps the pruning linear.
            self.0.reserve(self.0.len());
        }
        self.0.push(Arc::downgrade(object));
    }

    /// Returns true if it holds no reference, live or dead.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes all references out.
    pub fn drain(&mut self) -> impl Iterator<Item = Weak<Object<T>>> {
        self.0.drain(..)
    }

    /// Returns the objects that still exist, and forgets the others.
    pub fn live(&mut self) -> Vec<Ref<T>> {
        self.0.retain(|object| object.strong_count() > 0);
        self.0.iter().filter_map(Weak::upgrade).collect()
    }
}

impl<T> Default for WeakList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weak_list_does_linear_work_and_stays_short() {
        for kept_in_ten in [0, 9, 10] {
            let (mut list, mut kept, mut looks) = (WeakList::default(), Vec::new(), 0);
            for number in 0..10_000 {
                let object = Object::new(number);
                list.push(&object, |earlier| {
                    looks += 1;
                    earlier.strong_count() > 0
                });
                kept.extend((number % 10 < kept_in_ten).then_some(object));
            }
            assert!(looks <= 2 * 10_000, "{looks}");
            assert!(list.0.len() <= 4 * kept.len() + 4);
            assert!(list.live() == kept);
        }
    }
}
