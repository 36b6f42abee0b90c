//! What builds, what does not, and what the log says.

use ferrocl_compiler::front;

use crate::{accepted, assert_refused, request};

#[test]
fn faults_are_named_with_their_line() {
    let cases = [
        (
            "int f(int);\n\nkernel void k(global int *p) { *p = f(1); }",
            ":3:37: error: call to undefined function 'f'",
        ),
        (
            "__attribute__((overloadable)) int f(float2);\nkernel void k(global int *p) { *p = f(1.f); }",
            "undefined function 'f(float vector[2])'",
        ),
        (
            "float sqrtf(float);\nkernel void k(global float *p) { *p = sqrtf(*p); }",
            ":2:39: error: call to undefined function 'sqrtf'",
        ),
        (
            "extern constant int n;\nkernel void k(global int *p) { *p = n; }",
            ":2:37: error: use of undefined variable 'n'",
        ),
        (
            "int f(int n) {\nreturn n ? f(n - 1) / 2 : 9; }\nkernel void k() { f(2); }",
            "error: recursive call to 'f'",
        ),
        (
            "void b();\nvoid a() { b(); }\nvoid b() { a(); }\nkernel void k() { a(); }",
            ":3:12: error: recursive call to 'a'",
        ),
        ("kernel void k() {\nk(); }", ":2:1: error: recursive call to 'k'"),
        (
            "kernel void k() {\n__asm__ volatile(\"nop\"); }",
            ":2:1: error: inline assembly is not supported",
        ),
        ("__asm__(\"nop\");", "assembly is not supported at program scope"),
        (
            "kernel void k() {\n__builtin_readcyclecounter(); }",
            ":2:1: error: the intrinsic 'llvm.readcyclecounter' is not supported",
        ),
        (
            "kernel void k(int n) {\n*(volatile private char *)__builtin_alloca(n) = 1; }",
            ":2:27: error: private memory of variable size",
        ),
        (
            "__attribute__((intel_reqd_sub_group_size(5)))\nkernel void k() {}",
            ":2: error: kernel 'k' requires sub-groups of 5",
        ),
    ];
    for (source, expected) in cases {
        assert_refused(&request(source, ""), expected);
    }
}

#[test]
fn what_no_kernel_reaches_may_be_undefined() {
    accepted(&request("int f(int); int unused() { return f(1); } kernel void k() {}", ""));
}

#[test]
fn old_habits_are_warnings_unless_asked() {
    let habits = [
        "void f(global int *p) {} kernel void k(global float *p) { f(p); }",
        "kernel void k(global long *p) { *p = p; }",
        "twice(int x) { return 2 * x; }",
        "int f() { return; }",
        "void f() { return 1; }",
        "int f(int x) { return 0 < x < 9; }",
        "__attribute__((no_such_thing)) kernel void k() {}",
    ];
    for source in habits {
        assert!(accepted(&request(source, "")).log.contains("warning:"), "{source}");
        assert_eq!(accepted(&request(source, "-w")).log, "", "{source}");
        assert_refused(&request(source, "-Werror"), "error:");
    }
}

#[test]
fn warning_options_are_clangs() {
    let unused = "kernel void k() { int x; }";
    assert_eq!(accepted(&request(unused, "")).log, "");
    assert!(accepted(&request(unused, "-Wall")).log.contains("unused variable 'x'"));
    assert_eq!(accepted(&request(unused, "-Wall -Wextra -Wpedantic -Wno-unused-variable")).log, "");
    assert_refused(&request(unused, "-Werror=unused-variable"), "error: unused variable 'x'");
    assert_refused(&request(unused, "-w -Wnonsense"), "unknown warning option '-Wnonsense'");
}

#[test]
fn the_log_names_every_undefined_function_once() {
    let calls: String = (0..50).map(|n| format!("void f{n}(); f{n}(); f{n}();")).collect();
    let log = front::compile(&request(format!("kernel void k() {{ {calls} }}"), "")).unwrap_err();
    assert_eq!(log.0.matches("call to undefined function").count(), 50);
}

#[test]
fn macros_follow_the_version_and_the_device() {
    let cases = [
        (
            "",
            "__OPENCL_C_VERSION__ == 120 && cl_khr_fp64 && cl_khr_extended_bit_ops && __IMAGE_SUPPORT__",
        ),
        ("", "!defined __opencl_c_generic_address_space && !defined cl_khr_gl_msaa_sharing"),
        ("-cl-std=CL1.0", "__OPENCL_C_VERSION__ == 100"),
        ("-cl-std=CL1.1", "__OPENCL_C_VERSION__ == 110"),
        ("-cl-std=CL2.0", "__OPENCL_C_VERSION__ == 200"),
        (
            "-cl-std=CL3.0",
            "__OPENCL_C_VERSION__ == 300 && __opencl_c_subgroups && !defined __opencl_c_pipes",
        ),
        ("-cl-std=CL3.1", "__OPENCL_C_VERSION__ == CL_VERSION_3_1 && __OPENCL_VERSION__ == 310"),
        ("-cl-std=CLC++", "__OPENCL_CPP_VERSION__ == 100"),
        ("-cl-std=CLC++2021", "__OPENCL_CPP_VERSION__ == 202100"),
        ("-cl-fast-relaxed-math", "__FAST_RELAXED_MATH__"),
        ("-D 'TWICE(x)=(2 * (x))' -DONE", "TWICE(ONE + 1) == 4 && !defined __FAST_RELAXED_MATH__"),
    ];
    for (options, condition) in cases {
        let source = format!("#if !({condition})\n#error {options}\n#endif\n");
        assert_eq!(accepted(&request(source, options)).log, "");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "#define N \\\n 3 // cafe\nkernel void k(global int *p) { *p = N; }\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect()
    };
    let saved: [Vec<u8>; 8] = [
        format!("\u{feff}{clean}").into(),
        clean.replace("kernel", "\u{feff}kernel").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace("cafe", "caf\u{e9}").chars().map(|latin1| latin1 as u8).collect(),
        format!("{clean}\x1a").into(),
        format!("{clean}\0").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let expected = accepted(&request(clean, "")).ir;
    for text in saved {
        let module = accepted(&request(&text, "-Werror"));
        assert!(module.ir == expected, "{}", text.escape_ascii());
    }
}

#[test]
fn the_clock_makes_a_program_uncacheable() {
    let pasted = "#define JOIN(a, b) a##b\nconstant char when[] = JOIN(__TI, ME__);";
    assert!(!accepted(&request(pasted, "")).cacheable);
    assert!(accepted(&request("// __TIME__", "")).cacheable);
}
