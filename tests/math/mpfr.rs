//! The little of MPFR that the references need. Debian 12's is too old for the `rug` crate.

use std::ffi::{c_int, c_long, c_void};
use std::mem::MaybeUninit;

const TO_NEAREST: c_int = 0;

/// An `mpfr_t`, always initialized.
#[repr(C)]
pub struct Big {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

pub type Unary = extern "C" fn(&mut Big, &Big, c_int) -> c_int;
pub type Binary = extern "C" fn(&mut Big, &Big, &Big, c_int) -> c_int;
pub type WithInteger = extern "C" fn(&mut Big, &Big, c_long, c_int) -> c_int;

macro_rules! declare {
    ($parameters:tt: $($name:ident)*) => {
        #[link(name = "mpfr")]
        unsafe extern "C" {
            $(
                #[link_name = concat!("mpfr_", stringify!($name))]
                pub safe fn $name $parameters -> c_int;
            )*
        }
    };
}

declare!((result: &mut Big, x: &Big, rounding: c_int):
    acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp10
    exp2 expm1 gamma log log10 log1p log2 rint sin sinh sinpi sqrt tan tanh tanpi rec_sqrt);
declare!((result: &mut Big, x: &Big, y: &Big, rounding: c_int):
    atan2 atan2pi dim div fmod hypot pow powr remainder sub);
declare!((result: &mut Big, x: &Big, n: c_long, rounding: c_int): mul_2si pow_si rootn_si);

unsafe extern "C" {
    fn mpfr_init2(number: *mut Big, precision: c_long);
    fn mpfr_clear(number: *mut Big);
    safe fn mpfr_set_d(result: &mut Big, x: f64, rounding: c_int) -> c_int;
    safe fn mpfr_get_d(x: &Big, rounding: c_int) -> f64;
    safe fn mpfr_get_d_2exp(exponent: &mut c_long, x: &Big, rounding: c_int) -> f64;
    safe fn mpfr_fma(result: &mut Big, a: &Big, b: &Big, c: &Big, rounding: c_int) -> c_int;
    safe fn mpfr_lgamma(result: &mut Big, sign: &mut c_int, x: &Big, rounding: c_int) -> c_int;
    safe fn mpfr_remquo(
        rest: &mut Big,
        low: &mut c_long,
        x: &Big,
        y: &Big,
        rounding: c_int,
    ) -> c_int;
}

pub extern "C" fn lgamma(result: &mut Big, x: &Big, rounding: c_int) -> c_int {
    mpfr_lgamma(result, &mut 0, x, rounding)
}

/// The low bits and the sign of the integer nearest to `x / y`.
pub fn nearest_quotient(x: f64, y: f64) -> c_long {
    let mut low = 0;
    mpfr_remquo(&mut Big::new(53), &mut low, &x.into(), &y.into(), TO_NEAREST);
    low
}

impl Big {
    fn new(precision: c_long) -> Self {
        let mut number = MaybeUninit::uninit();
        // SAFETY: the call initializes every field, and none points into the struct itself.
        unsafe {
            mpfr_init2(number.as_mut_ptr(), precision);
            number.assume_init()
        }
    }

    /// What `operation` stores, given a result of `precision` bits and a rounding mode.
    pub fn compute(precision: c_long, operation: impl FnOnce(&mut Big, c_int) -> c_int) -> Self {
        let mut result = Self::new(precision);
        operation(&mut result, TO_NEAREST);
        result
    }

    pub fn fma(precision: c_long, a: &Big, b: &Big, c: &Big) -> Self {
        Self::compute(precision, |result, rounding| mpfr_fma(result, a, b, c, rounding))
    }

    pub fn to_f64(&self) -> f64 {
        mpfr_get_d(self, TO_NEAREST)
    }

    /// The `e` for which `2^e <= |self| < 2^(e+1)`, or none for zero, infinity and NaN.
    pub fn exponent(&self) -> Option<i32> {
        const TOWARD_ZERO: c_int = 1;
        let mut exponent = 0;
        let fraction = mpfr_get_d_2exp(&mut exponent, self, TOWARD_ZERO);
        fraction.is_normal().then_some(exponent as i32 - 1)
    }

    /// The nearest integer to `self / 2^exponent`, and what is left over.
    pub fn in_units(&self, exponent: i32) -> (f64, f64) {
        let precision = self.precision;
        let scaled = Self::compute(precision, |r, mode| mul_2si(r, self, (-exponent).into(), mode));
        let whole = Self::compute(precision, |r, mode| rint(r, &scaled, mode));
        (whole.to_f64(), Self::compute(53, |r, mode| sub(r, &scaled, &whole, mode)).to_f64())
    }
}

impl From<f64> for Big {
    fn from(x: f64) -> Self {
        Self::compute(53, |result, rounding| mpfr_set_d(result, x, rounding))
    }
}

impl Drop for Big {
    fn drop(&mut self) {
        // SAFETY: the number was initialized, and is not used again.
        unsafe { mpfr_clear(self) }
    }
}
