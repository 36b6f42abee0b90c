//! From OpenCL's build options to the arguments of `clang -cc1`.

use ferrocl_abi::options::is_warning_option;
use ferrocl_abi::protocol::CompileRequest;

use super::files::{EMBEDDED_DIRECTORY, PRELUDE};
use crate::Failure;

const ALWAYS: &[&str] = &[
    "-triple=spir64-unknown-unknown",
    // No pass runs. The level only keeps `optnone` away and makes Clang emit inline definitions.
    "-O1",
    // Otherwise Clang marks every loop as not to be unrolled.
    "-funroll-loops",
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-cl-kernel-arg-info",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-ffp-contract=on",
    "-discard-value-names",
    "-fdebug-compilation-dir=.",
    // A precompiled preamble names its files in this way.
    "-fdebug-prefix-map=./=",
    "-main-file-name",
    "<source>",
    "-dwarf-version=4",
    "-ferror-limit",
    "20",
    // Programs pun types, pass uninitialized values and spin in loops, and expect no surprise.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    "-fno-finite-loops",
    "-fno-threadsafe-statics",
    "-fc++-static-destructors=none",
    "-fno-rtti",
    "-fdollars-in-identifiers",
    // These were only warnings for decades.
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=parentheses",
    "-Wno-error=return-mismatch",
    "-Wno-error=return-type",
    "-D__OPENCL_VERSION__=310",
];

#[derive(Clone, Copy)]
struct Language {
    /// What follows `-cl-std=`.
    name: &'static str,
    /// The nearest language that Clang knows.
    clang_name: &'static str,
    /// The version of OpenCL C that the language is, or builds on.
    version: u32,
}

const fn language(name: &'static str, clang_name: &'static str, version: u32) -> Language {
    Language { name, clang_name, version }
}

const DEFAULT_LANGUAGE: &str = "CL1.2";
const LANGUAGES: [Language; 9] = [
    language("CL1.0", "CL1.0", 100),
    language("CL1.1", "CL1.1", 110),
    language("CL1.2", "CL1.2", 120),
    language("CL2.0", "CL2.0", 200),
    language("CL3.0", "CL3.0", 300),
    language("CL3.1", "CL3.0", 310),
    language("CLC++", "CLC++1.0", 200),
    language("CLC++1.0", "CLC++1.0", 200),
    language("CLC++2021", "CLC++2021", 300),
];

pub fn arguments(request: &CompileRequest) -> Result<Vec<String>, Failure> {
    let options = &request.options;
    let named = options.flags.iter().rev().find_map(|flag| flag.strip_prefix("-cl-std="));
    let name = named.unwrap_or(DEFAULT_LANGUAGE);
    let Some(language) = LANGUAGES.iter().find(|known| known.name.eq_ignore_ascii_case(name))
    else {
        return Err(Failure(format!("error: '-cl-std={name}' names no supported language\n")));
    };

    let mut arguments = Vec::new();
    let mut add = |more: &[&str]| arguments.extend(more.iter().map(|&text| text.to_owned()));
    // With -Werror these habits are errors, as any warning is.
    let strict = options.has("-Werror");
    for &argument in ALWAYS.iter().filter(|given| !(strict && given.starts_with("-Wno-error"))) {
        add(&[argument]);
    }
    add(&["-x", if language.name.contains("++") { "clcpp" } else { "cl" }]);
    add(&[&format!("-cl-std={}", language.clang_name), "-include", PRELUDE]);
    let detail = if options.has("-g") { "limited" } else { "line-tables-only" };
    add(&[&format!("-debug-info-kind={detail}")]);
    if language.version == 310 {
        add(&["-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310"]);
    }
    add(&["-DCL_VERSION_3_1=310"]);
    if language.version < 200 {
        add(&["-cl-uniform-work-group-size"]);
    }

    let features = &request.language_features;
    add(&[&format!(
        "-cl-ext=-all{}",
        features.iter().map(|f| format!(",+{f}")).collect::<String>()
    )]);
    // Clang defines only the macros that it knows, and only from the version that it expects.
    for feature in features.iter().filter(|name| language.version >= 200 || is_in_opencl_c_1(name))
    {
        add(&[&format!("-D{feature}=1")]);
    }
    if features.iter().any(|feature| feature == "__opencl_c_images") {
        add(&["-D__IMAGE_SUPPORT__=1"]);
    }

    add(&["-I", EMBEDDED_DIRECTORY]);
    for flag in &options.flags {
        match (flag.as_str(), flag.split_at_checked(2)) {
            ("-w" | "-cl-single-precision-constant" | "-cl-uniform-work-group-size", _) => {
                add(&[flag]);
            }
            _ if is_warning_option(flag) => add(&[flag]),
            // Every path must give the same bits, so Clang gets no licence to change them.
            ("-cl-fast-relaxed-math", _) => add(&["-D__FAST_RELAXED_MATH__=1"]),
            (_, Some((option @ ("-D" | "-U" | "-I"), value))) => add(&[option, value]),
            _ => {}
        }
    }
    add(&["-I", "."]);
    Ok(arguments)
}

/// Returns true for the macros that OpenCL C 1.x has: those of extensions, with their own features.
pub fn is_in_opencl_c_1(name: &str) -> bool {
    match name.strip_prefix("__opencl_c_") {
        Some(feature) => {
            ["integer_dot_product", "kernel_clock"].iter().any(|it| feature.starts_with(it))
        }
        // This extension's functions take the atomic types of OpenCL C 2.0.
        None => name != "cl_ext_float_atomics",
    }
}
