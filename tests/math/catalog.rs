//! Every math builtin, with the specification's bounds.

use std::f64::consts::PI;

use crate::format::{Format, exponent, scale};
use crate::function::Reference::{Binary, Fused, Plain, Unary, WithInteger};
use crate::function::{Case, EXACT, Function, Reference};
use crate::mpfr;

/// The C library's functions that Rust lacks.
mod c {
    unsafe extern "C" {
        pub safe fn erf(x: f64) -> f64;
        pub safe fn erfc(x: f64) -> f64;
        pub safe fn exp10(x: f64) -> f64;
        pub safe fn tgamma(x: f64) -> f64;
        pub safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
    }
}

fn sinpi(x: f64) -> f64 {
    let nearest = x.round_ties_even();
    let sine = (PI * (x - nearest)).sin() * if (nearest / 2.0).fract() == 0.0 { 1.0 } else { -1.0 };
    if sine == 0.0 { 0f64.copysign(x) } else { sine }
}

fn cospi(x: f64) -> f64 {
    (PI * (0.5 - (x - 2.0 * (x / 2.0).round_ties_even()).abs())).sin()
}

/// IEEE 754's answer for -0, which MPFR does not give.
extern "C" fn rsqrt(result: &mut mpfr::Big, x: &mpfr::Big, rounding: i32) -> i32 {
    match x.to_f64() {
        0.0 => mpfr::div(result, &1.0.into(), x, rounding),
        _ => mpfr::rec_sqrt(result, x, rounding),
    }
}

/// MPFR 4.2.0 gives 1 for `powr(1, NaN)`, where OpenCL and IEEE 754 ask for NaN.
extern "C" fn powr(result: &mut mpfr::Big, x: &mpfr::Big, y: &mpfr::Big, rounding: i32) -> i32 {
    mpfr::powr(result, if y.to_f64().is_nan() { y } else { x }, y, rounding)
}

extern "C" fn recip(result: &mut mpfr::Big, x: &mpfr::Big, rounding: i32) -> i32 {
    mpfr::div(result, &1.0.into(), x, rounding)
}

fn unary(call: &'static str, f: mpfr::Unary, screen: fn(f64) -> f64, bound: f64) -> Function {
    let half = if bound == 16.0 { 4.0 } else { 2.0 };
    Function::new(call, Unary(f), bound, half).screened(screen)
}

fn approximate() -> Vec<Function> {
    let lgamma = |x| c::lgamma_r(x, &mut 0);
    vec![
        unary("acos(x)", mpfr::acos, f64::acos, 4.0),
        unary("acosh(x)", mpfr::acosh, f64::acosh, 4.0),
        unary("acospi(x)", mpfr::acospi, |x| x.acos() / PI, 5.0),
        unary("asin(x)", mpfr::asin, f64::asin, 4.0),
        unary("asinh(x)", mpfr::asinh, f64::asinh, 4.0),
        unary("asinpi(x)", mpfr::asinpi, |x| x.asin() / PI, 5.0),
        unary("atan(x)", mpfr::atan, f64::atan, 5.0),
        Function::new("atan2(x, y)", Binary(mpfr::atan2), 6.0, 2.0),
        Function::new("atan2pi(x, y)", Binary(mpfr::atan2pi), 6.0, 2.0),
        unary("atanh(x)", mpfr::atanh, f64::atanh, 5.0),
        unary("atanpi(x)", mpfr::atanpi, |x| x.atan() / PI, 5.0),
        unary("cbrt(x)", mpfr::cbrt, f64::cbrt, 2.0),
        unary("cos(x)", mpfr::cos, f64::cos, 4.0),
        unary("cosh(x)", mpfr::cosh, f64::cosh, 4.0),
        unary("cospi(x)", mpfr::cospi, cospi, 4.0),
        unary("erf(x)", mpfr::erf, |x| c::erf(x), 16.0),
        unary("erfc(x)", mpfr::erfc, |x| c::erfc(x), 16.0),
        unary("exp(x)", mpfr::exp, f64::exp, 3.0),
        unary("exp10(x)", mpfr::exp10, |x| c::exp10(x), 3.0),
        unary("exp2(x)", mpfr::exp2, f64::exp2, 3.0),
        unary("expm1(x)", mpfr::expm1, f64::exp_m1, 3.0),
        Function::new("hypot(x, y)", Binary(mpfr::hypot), 4.0, 2.0),
        // The specification sets no bound for these two. Among the negative numbers are zeros
        // that no small relative error survives.
        unary("lgamma(x)", mpfr::lgamma, lgamma, 16.0).within(|c| c.x >= 0.0 || c.x.is_nan()),
        unary("lgamma_r(x, &i)", mpfr::lgamma, lgamma, 16.0).absolute_below(16.0),
        unary("log(x)", mpfr::log, f64::ln, 3.0),
        unary("log10(x)", mpfr::log10, f64::log10, 3.0),
        unary("log1p(x)", mpfr::log1p, f64::ln_1p, 2.0),
        unary("log2(x)", mpfr::log2, f64::log2, 3.0),
        Function::new("pow(x, y)", Binary(mpfr::pow), 16.0, 4.0),
        Function::new("pown(x, n)", WithInteger(mpfr::pow_si), 16.0, 4.0),
        Function::new("powr(x, y)", Binary(powr), 16.0, 4.0),
        Function::new("rootn(x, n)", WithInteger(mpfr::rootn_si), 16.0, 4.0),
        Function::new("rsqrt(x)", Unary(rsqrt), 2.0, 1.0).screened(|x| 1.0 / x.sqrt()),
        unary("sin(x)", mpfr::sin, f64::sin, 4.0),
        unary("sincos(x, &t)", mpfr::sin, f64::sin, 4.0),
        unary("sincos(x, &t), t", mpfr::cos, f64::cos, 4.0),
        unary("sinh(x)", mpfr::sinh, f64::sinh, 4.0),
        unary("sinpi(x)", mpfr::sinpi, sinpi, 4.0),
        unary("tan(x)", mpfr::tan, f64::tan, 5.0),
        unary("tanh(x)", mpfr::tanh, f64::tanh, 5.0),
        unary("tanpi(x)", mpfr::tanpi, |x| sinpi(x) / cospi(x), 6.0),
        unary("tgamma(x)", mpfr::gamma, |x| c::tgamma(x), 16.0),
    ]
}

fn is_regular(x: f64) -> bool {
    x.is_finite() && x != 0.0
}

fn fract(Case { x, .. }: Case, format: Format) -> f64 {
    match x {
        _ if x.is_nan() => x,
        _ if is_regular(x) => (x - x.floor()).min(format.next_down(1.0)),
        _ => 0f64.copysign(x),
    }
}

fn nextafter(Case { x, y, .. }: Case, format: Format) -> f64 {
    match x.partial_cmp(&y) {
        None => f64::NAN,
        Some(std::cmp::Ordering::Less) => format.next_up(x),
        Some(std::cmp::Ordering::Equal) => y,
        Some(std::cmp::Ordering::Greater) => format.next_down(x),
    }
}

fn by_magnitude(x: f64, y: f64, choose: fn(f64, f64) -> f64) -> f64 {
    let size = choose(x.abs(), y.abs());
    let candidate = |v: f64| if v.abs() == size { v } else { f64::NAN };
    choose(candidate(x), candidate(y))
}

fn ilogb(Case { x, .. }: Case, _: Format) -> f64 {
    let special = if x == 0.0 { i32::MIN } else { i32::MAX };
    f64::from(if is_regular(x) { exponent(x) } else { special })
}

fn logb(Case { x, .. }: Case, _: Format) -> f64 {
    if is_regular(x) { exponent(x).into() } else { x.abs().ln() }
}

fn frexp_exponent(x: f64) -> i32 {
    if is_regular(x) { exponent(x) + 1 } else { 0 }
}

fn gamma_sign(Case { x, .. }: Case, _: Format) -> f64 {
    match x {
        _ if x > 0.0 => 1.0,
        _ if x == x.floor() => 0.0,
        _ => sinpi(x).signum(),
    }
}

fn remquo_quotient(Case { x, y, .. }: Case, _: Format) -> f64 {
    if (x % y).is_nan() { 0.0 } else { (mpfr::nearest_quotient(x, y) % 128) as f64 }
}

fn exact() -> Vec<Function> {
    let exact = |call, reference| Function::new(call, reference, EXACT, EXACT);
    let plain = |call, f| exact(call, Plain(f));
    let integer = |call, f| Function { gives_integer: true, ..plain(call, f) };
    // These may give either zero for a pair of them.
    let choice = |call, f| plain(call, f).within(|c| c.x != 0.0 || c.y != 0.0);
    vec![
        plain("ceil(x)", |c, _| c.x.ceil()),
        plain("copysign(x, y)", |c, _| c.x.copysign(c.y)).within(|c| !c.y.is_nan()),
        plain("fabs(x)", |c, _| c.x.abs()),
        exact("fdim(x, y)", Binary(mpfr::dim)),
        plain("floor(x)", |c, _| c.x.floor()),
        exact("fma(x, y, z)", Fused),
        choice("fmax(x, y)", |c, _| c.x.max(c.y)),
        choice("fmin(x, y)", |c, _| c.x.min(c.y)),
        exact("fmod(x, y)", Binary(mpfr::fmod)),
        plain("fract(x, &t)", fract),
        plain("fract(x, &t), t", |c, _| c.x.floor()),
        plain("frexp(x, &i)", |c, _| scale(c.x, -frexp_exponent(c.x))),
        integer("frexp(x, &i), i", |c, _| frexp_exponent(c.x).into()),
        integer("ilogb(x)", ilogb),
        exact("ldexp(x, n)", WithInteger(mpfr::mul_2si)),
        integer("lgamma_r(x, &i), i", gamma_sign).within(|c| c.x.is_finite()),
        plain("logb(x)", logb),
        plain("mad(x, y, z) == fma(x, y, z) || mad(x, y, z) == x * y + z", |_, _| 1.0)
            .within(|c| (c.x * c.y).abs() < 6e4 && c.z.is_finite()),
        choice("maxmag(x, y)", |c, _| by_magnitude(c.x, c.y, f64::max)),
        choice("minmag(x, y)", |c, _| by_magnitude(c.x, c.y, f64::min)),
        plain("modf(x, &t)", |c, _| {
            if c.x.is_infinite() { 0.0 } else { c.x.fract() }.copysign(c.x)
        }),
        plain("modf(x, &t), t", |c, _| c.x.trunc()),
        plain("nan((BITS)n)", |_, _| f64::NAN),
        plain("nextafter(x, y)", nextafter),
        exact("remainder(x, y)", Binary(mpfr::remainder)),
        exact("remquo(x, y, &i)", Binary(mpfr::remainder)),
        integer("remquo(x, y, &i), i % 128", remquo_quotient),
        plain("rint(x)", |c, _| c.x.round_ties_even()),
        plain("round(x)", |c, _| c.x.round()),
        exact("sqrt(x)", Unary(mpfr::sqrt)).screened(f64::sqrt),
        plain("trunc(x)", |c, _| c.x.trunc()),
    ]
}

fn float_only(call: &'static str, reference: Reference, bound: f64) -> Function {
    Function { bounds: vec![(Format::Float, bound)], ..Function::new(call, reference, 0.0, 0.0) }
}

fn half_forms() -> Vec<Function> {
    let binary = |call, f| float_only(call, Binary(f), 8192.0);
    let unary = |call, f, screen| float_only(call, Unary(f), 8192.0).screened(screen);
    let angle = |c: Case| c.x.abs() <= 65536.0 || !c.x.is_finite();
    vec![
        unary("half_cos(x)", mpfr::cos, f64::cos).within(angle),
        binary("half_divide(x, y)", mpfr::div),
        unary("half_exp(x)", mpfr::exp, f64::exp),
        unary("half_exp10(x)", mpfr::exp10, |x| c::exp10(x)),
        unary("half_exp2(x)", mpfr::exp2, f64::exp2),
        unary("half_log(x)", mpfr::log, f64::ln),
        unary("half_log10(x)", mpfr::log10, f64::log10),
        unary("half_log2(x)", mpfr::log2, f64::log2),
        binary("half_powr(x, y)", powr),
        unary("half_recip(x)", recip, f64::recip),
        unary("half_rsqrt(x)", rsqrt, |x| 1.0 / x.sqrt()),
        unary("half_sin(x)", mpfr::sin, f64::sin).within(angle),
        unary("half_sqrt(x)", mpfr::sqrt, f64::sqrt),
        unary("half_tan(x)", mpfr::tan, f64::tan).within(angle),
    ]
}

/// Zero, infinite, NaN, or far enough from the ends of `float` that its reciprocal is normal too.
fn is_ordinary(x: f64) -> bool {
    !x.is_normal() || x.abs().log2().abs() <= 125.0
}

/// The bound and the ranges are those that docs/math.md promises.
fn native_forms() -> Vec<Function> {
    let native = |call, f| Function { keeps_special_cases: false, ..float_only(call, f, 800.0) };
    let unary = |call, f, screen| native(call, Unary(f)).screened(screen);
    let normal = |c: Case| c.x > 0.0 && (c.x as f32).is_normal();
    let angle = |c: Case| c.x.abs() <= 500.0;
    vec![
        unary("native_cos(x)", mpfr::cos, f64::cos).within(angle).absolute_below(1.0),
        native("native_divide(x, y)", Binary(mpfr::div))
            .within(|c| [c.x, c.y, c.x / c.y].into_iter().all(is_ordinary)),
        unary("native_exp(x)", mpfr::exp, f64::exp).within(|c| !(87.0..104.0).contains(&c.x.abs())),
        unary("native_exp10(x)", mpfr::exp10, |x| c::exp10(x))
            .within(|c| !(37.0..46.0).contains(&c.x.abs())),
        unary("native_exp2(x)", mpfr::exp2, f64::exp2)
            .within(|c| !(126.0..150.0).contains(&c.x.abs())),
        unary("native_log(x)", mpfr::log, f64::ln).within(normal),
        unary("native_log10(x)", mpfr::log10, f64::log10).within(normal),
        unary("native_log2(x)", mpfr::log2, f64::log2).within(normal),
        native("native_powr(x, y)", Binary(powr))
            .within(|c| (c.x as f32).is_normal() && (c.y * c.x.log2()).abs() <= 8.0),
        unary("native_recip(x)", recip, f64::recip).within(|c| is_ordinary(c.x)),
        unary("native_rsqrt(x)", rsqrt, |x| 1.0 / x.sqrt()).within(normal),
        unary("native_sin(x)", mpfr::sin, f64::sin).within(angle).absolute_below(1.0),
        unary("native_sqrt(x)", mpfr::sqrt, f64::sqrt),
        unary("native_tan(x)", mpfr::tan, f64::tan).within(|c| c.x.abs() <= 65536.0),
    ]
}

/// Where the short circular functions are no longer accurate, they still give plausible values.
fn plausible() -> Vec<Function> {
    let holds = |claim| float_only(claim, Plain(|_, _| 1.0), EXACT).within(|c| c.x.is_finite());
    vec![
        holds("half_cos(x) <= 1 && half_cos(x) >= -1"),
        holds("half_sin(x) <= 1 && half_sin(x) >= -1"),
        holds("half_tan(x) == half_tan(x)"),
        holds("native_cos(x) < 1.00001f && native_cos(x) > -1.00001f"),
        holds("native_sin(x) < 1.00001f && native_sin(x) > -1.00001f"),
    ]
}

/// What `-cl-unsafe-math-optimizations` changes, where the specification defines it.
pub fn relaxed() -> Vec<Function> {
    let relaxed =
        |call, f, bound| Function { keeps_special_cases: false, ..float_only(call, f, bound) };
    let circular =
        |call, f| relaxed(call, Unary(f), 4096.0).within(|c| c.x.abs() <= 4.0).absolute_below(1.0);
    vec![
        circular("cos(x)", mpfr::cos),
        relaxed("pow(x, y)", Binary(mpfr::pow), 8192.0)
            .within(|c| c.x.is_finite() && c.y.is_finite() && (c.x >= 0.0 || c.y.fract() == 0.0)),
        relaxed("powr(x, y)", Binary(powr), 8192.0),
        relaxed("rsqrt(x)", Unary(rsqrt), 2.0).within(|c| is_ordinary(c.x)),
        relaxed("sqrt(x)", Unary(mpfr::sqrt), 3.0).within(|c| is_ordinary(c.x)),
        relaxed("(x / y)", Binary(mpfr::div), 2.5)
            .within(|c| [c.x, c.y].iter().all(|it| it.abs().log2().abs() <= 62.0)),
        circular("sin(x)", mpfr::sin),
        circular("sincos(x, &t)", mpfr::sin),
        circular("sincos(x, &t), t", mpfr::cos),
    ]
}

/// All functions, or those that `FERROCL_TEST_FUNCTIONS` names, separated by commas.
pub fn selected() -> Vec<Function> {
    let mut functions =
        [approximate(), exact(), half_forms(), native_forms(), plausible()].concat();
    if let Ok(list) = std::env::var("FERROCL_TEST_FUNCTIONS") {
        for name in list.split(',') {
            assert!(
                functions.iter().any(|f| f.name() == name),
                "no math function is called {name}"
            );
        }
        functions.retain(|function| list.split(',').any(|name| name == function.name()));
    }
    functions
}
