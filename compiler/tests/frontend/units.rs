//! Linking units, and taking one kernel out of an executable.

use ferrocl_abi::protocol::{CompileRequest, LinkRequest, Module};
use ferrocl_compiler::{Failure, front};
use inkwell::context::Context;

use crate::{accepted, request};

fn link(sources: &[&str]) -> Result<Module, Failure> {
    let compile =
        |source| accepted(&CompileRequest { executable: false, ..request(source, "") }).ir;
    let modules = sources.iter().map(compile).collect();
    front::link(&LinkRequest { modules, options: Default::default(), executable: true })
}

#[test]
fn link_errors_name_the_function() {
    let caller = "int f(int);\nkernel void k(global int *p) { *p = f(1); }";
    let log = |sources: &[&str]| link(sources).unwrap_err().0;
    let f = "int f(int x) { return x; }";
    assert!(log(&[caller]).contains(":2:37: error: call to undefined function 'f'"));
    assert!(log(&[caller, f, f]).contains("'f' is defined in more than one unit"));
    assert!(
        log(&[caller, "float f(float x) { return x; }"])
            .contains("'f' is declared and defined with")
    );
    assert!(
        log(&[caller, "kernel void k(); int f(int x) { return f(x); }"])
            .contains("recursive call to 'f'")
    );
}

#[test]
fn a_kernel_is_loaded_with_only_what_it_reaches() {
    let source = "constant int mine[1] = {1}, theirs[1] = {2};
        int helper(int i) { return mine[i]; }
        kernel void other(global int *p) { *p = theirs[*p] + clz(*p); }
        kernel void k(global int *p) { *p = helper(*p); }";
    let (ir, context) = (accepted(&request(source, "")).ir, Context::create());
    let module = front::load_kernel(&context, &ir, "k").unwrap();
    module.verify().unwrap();
    let text = module.to_string();
    assert!(text.contains("@mine") && text.contains("@helper"));
    assert!(!text.contains("@theirs") && !text.contains("@other") && !text.contains("clz"));
    assert!(front::load_kernel(&context, &ir, "helper").is_err());
}

#[test]
fn damaged_ir_is_an_error() {
    let (ir, context) = (accepted(&request("kernel void k() {}", "")).ir, Context::create());
    for damaged in [&ir[..0], &ir[..64], &ir[4..]] {
        let failure = front::load_kernel(&context, damaged, "k").unwrap_err();
        assert!(failure.0.contains("damaged"), "{failure}");
    }
}
