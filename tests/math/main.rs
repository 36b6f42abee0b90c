//! The accuracy of the math builtins, against MPFR. docs/math.md says how to run more.

mod catalog;
mod evaluate;
mod format;
mod function;
mod measure;
mod mpfr;
mod sample;

use std::env;

use ferrocl_abi::target::Variant;
use ferrocl_test_support::{Rerun, Session, step};

use evaluate::Evaluator;
use format::Format;
use function::{Case, EXACT, Function, Reference};
use measure::{Trial, Worst};

const DEFAULT_SAMPLES: usize = 1500;

fn sample(trial: &Trial) -> Worst {
    let given = env::var("FERROCL_TEST_SAMPLES").ok();
    trial.sample(given.map_or(DEFAULT_SAMPLES, |n| n.parse().expect("a number of samples")))
}

/// Prints each function's worst error, and fails if any is past its bound.
fn check(functions: &[Function], formats: &[Format], options: &str, measure: fn(&Trial) -> Worst) {
    let cl = Session::new();
    let mut failures = Vec::new();
    for function in functions {
        for &(format, bound) in function.bounds.iter().filter(|(f, _)| formats.contains(f)) {
            let evaluator = Evaluator::new(&cl, function, format, options);
            let Worst { error, case, got } = measure(&Trial { function, format, bound, evaluator });
            let line = format!("{} {}: {error:.2} of {bound}", format.name(), function.expression);
            println!("{line}");
            if error > bound {
                failures.push(format!("{line}, with {got:?} for {case:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "errors past their bounds, in ULP:\n{}", failures.join("\n"));
}

/// Runs `body` in a process with these variables, and shows what it printed.
fn with_variables(variables: &[(&str, &str)], body: impl FnOnce()) {
    if step().is_some() {
        return body();
    }
    print!("{}", String::from_utf8_lossy(&Rerun::new().run("measure", variables).stdout));
}

#[cfg(target_arch = "x86_64")]
fn machine_runs(variant: Variant) -> bool {
    match variant {
        Variant::Sse2 => true,
        Variant::Sse41 => is_x86_feature_detected!("sse4.2"),
        Variant::Avx => is_x86_feature_detected!("avx"),
        Variant::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
        Variant::Avx512 => is_x86_feature_detected!("avx512vl"),
        Variant::Neon => false,
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn machine_runs(variant: Variant) -> bool {
    variant == Variant::Neon
}

fn check_variant(variant: Variant) {
    if !machine_runs(variant) {
        return println!("this machine cannot run {}", variant.name());
    }
    with_variables(&[("FERROCL_CPU", variant.cpu()), ("FERROCL_TIER", "optimized")], || {
        check(&catalog::selected(), &Format::ALL, "", sample);
    });
}

macro_rules! variant_tests {
    ($($test:ident: $variant:ident),*) => {
        $(#[test]
        fn $test() {
            check_variant(Variant::$variant);
        })*
    };
}

variant_tests! {
    on_sse2: Sse2, on_sse41: Sse41, on_avx: Avx, on_avx2: Avx2, on_avx512: Avx512, on_neon: Neon
}

#[test]
fn on_the_quick_tier() {
    with_variables(&[("FERROCL_TIER", "quick")], || {
        check(&catalog::selected(), &Format::ALL, "", sample);
    });
}

#[test]
fn relaxed_functions_keep_their_bounds() {
    check(&catalog::relaxed(), &[Format::Float], "-cl-unsafe-math-optimizations", sample);
}

#[test]
fn relaxing_options_change_float_overloads_alone() {
    let source = "
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        kernel void k(global double *p)
        {
            float x = p[0];
            p[0] = native_sin(x), p[1] = sin(x), p[2] = sin((float3)x).z, p[3] = sin((double)x);
        }";
    let cl = Session::new();
    let x = 10000f64;
    for (options, is_relaxed) in
        [("", false), ("-cl-fast-relaxed-math", true), ("-cl-unsafe-math-optimizations", true)]
    {
        let data = cl.buffer(&[x; 4]);
        cl.launch(&cl.kernel(source, options), &[&data], &[1], None);
        let [native, scalar, vector, double] = cl.read(&data)[..] else { unreachable!() };
        assert_eq!((scalar == native, vector), (is_relaxed, scalar), "with `{options}`");
        assert!((double - x.sin()).abs() < 1e-15, "{double} with `{options}`");
    }
}

#[test]
#[ignore = "takes a minute or two for each function"]
fn every_float() {
    with_variables(&[("FERROCL_TIER", "optimized")], || {
        let mut functions = catalog::selected();
        functions.retain(|function| !function.uses("y") && !function.uses("n"));
        check(&functions, &[Format::Float], "", |trial| trial.every_float());
    });
}

#[test]
fn wrong_results_are_noticed() {
    let error = |reference, bound, x, got| {
        let function = Function::new("f(x)", Reference::Unary(reference), bound, bound);
        function.error(Case { x, ..Case::default() }, Format::Float, bound, got)
    };
    let ulp = f64::from(f32::EPSILON);
    assert_eq!(error(mpfr::sqrt, 3.0, 2.25, 1.5 + 4.0 * ulp), 4.0);
    assert_eq!(error(mpfr::sqrt, EXACT, 2.25, 1.5 + ulp), f64::INFINITY);
    assert_eq!(error(mpfr::sin, 4.0, -0.0, 0.0), f64::INFINITY);
    assert_eq!(error(mpfr::cos, 4.0, 0.0, 1.0 + ulp), f64::INFINITY);
    assert_eq!(error(mpfr::exp, 3.0, 1.0, f64::NAN), f64::INFINITY);
    assert_eq!(error(mpfr::exp2, 3.0, -140.0, 0.0), 512.0);
    assert_eq!(error(mpfr::exp2, 3.0, 127.0, f64::INFINITY), 8388608.0);
}
