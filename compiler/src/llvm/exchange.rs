//! The types in which bytes pass between Rust and the C++ of `shim/`.

use std::marker::PhantomData;

/// Bytes that either side lends to the other.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    data: *const u8,
    size: usize,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Bytes<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { data: bytes.as_ptr(), size: bytes.len(), borrow: PhantomData }
    }

    pub fn get(self) -> &'a [u8] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: both sides make `Bytes` only of memory that lives for `'a`.
        unsafe { std::slice::from_raw_parts(self.data, self.size) }
    }
}

/// Bytes that the shim appends to.
#[derive(Default)]
pub struct Sink(pub Vec<u8>);

impl Sink {
    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.0).replace('\0', " ")
    }
}

#[unsafe(no_mangle)]
extern "C" fn ferrocl_sink_append(sink: &mut Sink, data: *const u8, size: usize) {
    sink.0.extend_from_slice(Bytes { data, size, borrow: PhantomData }.get());
}
