//! Linking translation units.

use ferrocl_abi::protocol::{CompileRequest, LinkRequest, Module};
use ferrocl_compiler::{Failure, front};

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
