//! The one place that every call from the application passes through.

use std::any::Any;
use std::ffi::c_void;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_OUT_OF_RESOURCES, CL_SUCCESS, cl_int};

use super::error::{Error, Result, error};
use super::handle::{Handle, Kind};
use super::pointers::{Address, In, InSlice, Out, OutSlice, Terminated};
use super::properties::Properties;
use super::trace;
use crate::devices::cpu::float_environment::DefaultFloats;
use crate::object::Ref;
use crate::runtime::Context;
use crate::runtime::objects::context::report_error;
use crate::tools::is_tracing;

/// A parameter of an entry point.
pub trait Argument: Any + Debug {
    /// Returns the context of a valid handle.
    fn context(&self) -> Option<Ref<Context>> {
        None
    }
}

impl<T: Kind + 'static> Argument for Handle<T> {
    fn context(&self) -> Option<Ref<Context>> {
        let object = self.try_get()?;
        T::context(&object).cloned()
    }
}

impl<T: 'static> Argument for In<T> {}
impl<T: 'static> Argument for Out<T> {}
impl<T: 'static> Argument for InSlice<T> {}
impl<T: 'static> Argument for OutSlice<T> {}
impl<T: 'static> Argument for Terminated<T> {}
impl<T: 'static> Argument for Properties<T> {}
/// A callback.
impl<F: Debug + 'static> Argument for Option<F> {}
impl Argument for Address {}
impl Argument for i32 {}
impl Argument for u32 {}
impl Argument for u64 {}
impl Argument for usize {}

/// A call's arguments, by name.
pub type Arguments<'a> = &'a [(&'static str, &'a dyn Argument)];

/// What an entry point returns when it succeeds.
pub trait Returned {
    fn into_c(self) -> (*mut c_void, Option<Error>);
}

impl Returned for () {
    fn into_c(self) -> (*mut c_void, Option<Error>) {
        (std::ptr::null_mut(), None)
    }
}

impl Returned for Address {
    fn into_c(self) -> (*mut c_void, Option<Error>) {
        (self.pointer(), None)
    }
}

/// The application gets a reference.
impl<T: Kind> Returned for Ref<T> {
    fn into_c(self) -> (*mut c_void, Option<Error>) {
        Address(Handle::give(self).address()).into_c()
    }
}

/// An object that the application gets even with an error, as from a failed link.
impl<T: Kind> Returned for (Ref<T>, Option<Error>) {
    fn into_c(self) -> (*mut c_void, Option<Error>) {
        (self.0.into_c().0, self.1)
    }
}

/// What the shim hands to the C caller.
pub struct Outcome {
    pub pointer: *mut c_void,
    pub status: cl_int,
}

/// Runs an entry point, under the default floating-point modes and with no way out for a panic.
///
/// `with_arguments` gathers the call's arguments, which only tracing and error reports need. A panic
/// in either of those loses the report, and does not change the call's result.
#[inline(always)]
pub fn call<T: Returned>(
    name: &'static str,
    with_arguments: impl Fn(&mut dyn FnMut(Arguments)),
    body: impl FnOnce() -> Result<T>,
) -> Outcome {
    let _floats = DefaultFloats::enter();
    let mut span = None;
    guarded(|| {
        if is_tracing() {
            with_arguments(&mut |arguments| span = Some(trace::begin(name, arguments)));
        }
    });
    let (pointer, error) = match guarded(|| body().map(T::into_c)) {
        Some(Ok(returned)) => returned,
        Some(Err(error)) => (std::ptr::null_mut(), Some(error)),
        None => (std::ptr::null_mut(), Some(error!(CL_OUT_OF_RESOURCES, "the driver panicked"))),
    };
    if span.is_some() {
        guarded(|| {
            let mut span = span;
            with_arguments(&mut |it| trace::end(span.take(), it, pointer, error.as_ref()));
        });
    }
    let Some(error) = error else { return Outcome { pointer, status: CL_SUCCESS } };
    guarded(|| with_arguments(&mut |arguments| report(name, arguments, &error)));
    Outcome { pointer, status: error.code }
}

/// Returns none if `action` panics.
#[inline(always)]
fn guarded<T>(action: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(action)).ok()
}

#[cold]
fn report(name: &str, arguments: Arguments, error: &Error) {
    let context = arguments.iter().find_map(|(_, value)| value.context());
    report_error(context.as_deref().map(|it| &**it), &format!("{name}: {}", error.sentence));
}

#[cfg(test)]
mod tests {
    use opencl_sys::CL_INVALID_VALUE;

    use super::*;

    #[test]
    fn a_panic_in_the_body_is_an_error() {
        let outcome = call::<()>("clTest", |visit| visit(&[]), || panic!("in the body"));
        assert_eq!(outcome.status, CL_OUT_OF_RESOURCES);
    }

    #[test]
    fn a_panic_while_reporting_leaves_the_error_as_it_was() {
        let on_error = Box::new(|_: &str| panic!("in the report"));
        let context = Context::new(Vec::new(), Vec::new(), Default::default(), Some(on_error));
        let outcome = call::<()>(
            "clTest",
            |visit| visit(&[("context", &Handle::of(&context))]),
            || Err(error!(CL_INVALID_VALUE, "refused")),
        );
        assert_eq!(outcome.status, CL_INVALID_VALUE);
    }
}
