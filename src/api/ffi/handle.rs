//! Handles: the addresses of objects, checked by type and counted for the application.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use opencl_sys::{
    CL_INVALID_COMMAND_QUEUE, CL_INVALID_CONTEXT, CL_INVALID_DEVICE, CL_INVALID_EVENT,
    CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER, cl_int, cl_uint,
};

use super::dispatch;
use super::error::{Result, ensure};
use super::pointers::copy_and_debug_as_address;
use crate::devices::Device;
use crate::object::{Header, Object, Ref};
use crate::runtime::{Context, Event, Memory, Queue, Sampler};
use crate::tools::checker;

/// A type that applications have handles to.
pub trait Kind: Sized {
    /// As sentences name it.
    const NAME: &str;
    /// The error for a handle that is not one of these. It also tells the types apart.
    const INVALID: cl_int;

    /// Whose callback hears of errors in calls on this object.
    fn context(_object: &Ref<Self>) -> Option<&Ref<Context>> {
        None
    }

    /// Why most calls cannot take this object, if they cannot.
    #[inline]
    fn unfit(&self) -> Option<&'static str> {
        None
    }
}

fn tag<T: Kind>() -> u32 {
    u32::from_be_bytes(*b"fcl\0") + T::INVALID.unsigned_abs()
}

/// A `cl_context`, a `cl_mem` and so on, not yet checked.
#[repr(transparent)]
pub struct Handle<T>(*const Object<T>);

copy_and_debug_as_address!(Handle);

// SAFETY: a handle is only an address until `get`, and objects are shared among threads.
unsafe impl<T: Send + Sync> Send for Handle<T> {}

/// An object that the application keeps alive during a call. `clone` gives a [`Ref`].
pub struct Borrowed<T>(ManuallyDrop<Ref<T>>);

impl<T> Deref for Borrowed<T> {
    type Target = Ref<T>;

    fn deref(&self) -> &Ref<T> {
        &self.0
    }
}

impl<T: Kind> Handle<T> {
    pub const NULL: Self = Self(std::ptr::null());

    /// The handle of an object, with no new reference for the application.
    pub fn of(object: &Ref<T>) -> Self {
        let header = &object.header;
        if header.tag.load(Acquire) == 0 {
            header.dispatch.store(dispatch::table_address(), Relaxed);
            header.dispatch_data.store(dispatch::LOADER_DATA.load(Relaxed), Relaxed);
            header.tag.store(tag::<T>(), Release);
        }
        Self(Arc::as_ptr(object))
    }

    /// Gives the application a reference.
    pub fn give(object: Ref<T>) -> Self {
        Self::of(&object);
        if object.header.references.fetch_add(1, Relaxed) == 0 {
            checker().inspect(|checker| checker.note_held(T::NAME, true));
        }
        Self(Arc::into_raw(object))
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    #[inline]
    pub fn try_get(self) -> Option<Borrowed<T>> {
        // SAFETY: loaders read a handle's header too: the application vouches for that much.
        let header = self.0.is_aligned().then(|| unsafe { self.0.cast::<Header>().as_ref() })??;
        // The table comes first, since another driver's object may be shorter than a header.
        let is_ours = header.dispatch.load(Relaxed) == dispatch::table_address();
        (is_ours && header.tag.load(Relaxed) == tag::<T>())
            // SAFETY: only a live `Ref<T>` has this tag, and this one is never dropped.
            .then(|| Borrowed(ManuallyDrop::new(unsafe { Arc::from_raw(self.0) })))
    }

    #[inline]
    pub fn get(self) -> Result<Borrowed<T>> {
        self.get_or(T::INVALID)
    }

    /// For the calls where a bad handle has another code than usual.
    #[inline]
    pub fn get_or(self, code: cl_int) -> Result<Borrowed<T>> {
        let object = self.get_any(code)?;
        match object.unfit() {
            Some(reason) => Err(super::error::error!(code, "{self:?} is {reason}")),
            None => Ok(object),
        }
    }

    /// Also gives an object that is [`Kind::unfit`].
    #[inline]
    pub fn get_any(self, code: cl_int) -> Result<Borrowed<T>> {
        self.try_get()
            .ok_or_else(|| super::error::error!(code, "{self:?} is not a valid {}", T::NAME))
    }

    pub fn retain(self) -> Result<()> {
        Self::give(self.get_any(T::INVALID)?.clone());
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        let references =
            &self
                .get_any(T::INVALID)?
                .header
                .references
                .fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
        ensure!(references.is_ok(), T::INVALID, "{} {self:?} was already released", T::NAME);
        if *references == Ok(1) {
            checker().inspect(|checker| checker.note_held(T::NAME, false));
        }
        // SAFETY: the reference that was just taken off held this count.
        drop(unsafe { Arc::from_raw(self.0) });
        Ok(())
    }
}

/// The application's references, or 1 where only other objects keep this one alive.
pub fn reference_count<T>(object: &Ref<T>) -> cl_uint {
    object.header.references.load(Relaxed).max(1)
}

impl Kind for Device {
    const NAME: &str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Kind for Context {
    const NAME: &str = "context";
    const INVALID: cl_int = CL_INVALID_CONTEXT;

    fn context(context: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(context)
    }
}

impl Kind for Queue {
    const NAME: &str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;

    fn context(queue: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&queue.context)
    }

    #[inline]
    fn unfit(&self) -> Option<&'static str> {
        self.on_device.as_ref().map(|_| "a device-side queue, on which only kernels enqueue")
    }
}

impl Kind for Event {
    const NAME: &str = "event";
    const INVALID: cl_int = CL_INVALID_EVENT;

    fn context(event: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(Event::context(event))
    }
}

impl Kind for Memory {
    const NAME: &str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;

    fn context(memory: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&memory.context)
    }
}

impl Kind for Sampler {
    const NAME: &str = "sampler";
    const INVALID: cl_int = CL_INVALID_SAMPLER;

    fn context(sampler: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&sampler.context)
    }
}
