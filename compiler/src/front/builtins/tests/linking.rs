//! What gets linked into a module, and what is left alone.

use super::{any_variant, undefined_symbols};
use crate::front::builtins::link_variant;
use crate::front::tests::translation_unit;
use crate::llvm::{Context, Linkage, Module, Val};

fn linked<'ctx>(context: &'ctx Context, source: &str) -> Module<'ctx> {
    let module = translation_unit(context, "CL3.0", source);
    link_variant(&module, any_variant()).unwrap();
    module.verify().unwrap();
    module
}

fn defined_builtins(module: &Module) -> Vec<String> {
    let internal =
        module.functions().into_iter().filter(|f| f.linkage() == Linkage::LLVMInternalLinkage);
    let mut names: Vec<_> = internal.map(Val::name).collect();
    names.sort();
    names
}

#[test]
fn only_what_is_called_is_linked() {
    let context = Context::create();
    let module = linked(&context, "int4 f(int4 x) { return min(x, 3); }");
    assert_eq!(defined_builtins(&module), ["_Z3minDv4_ii", "_Z3minii"]);
}

#[test]
fn a_constant_dimension_needs_only_its_primitive() {
    let context = Context::create();
    let module = linked(&context, "size_t f(void) { return get_global_id(2); }");
    assert_eq!(defined_builtins(&module), [""; 0]);
    assert_eq!(undefined_symbols(&module), ["__ferrocl_global_id"]);
}

#[test]
fn a_namesake_serves_the_program_and_not_the_library() {
    let source = "__attribute__((overloadable)) float rint(float x) { return 42; }
                  float own(float x) { return rint(x); }
                  int other(float x) { return convert_int_rte(x); }";
    let context = Context::create();
    let module = linked(&context, source);
    let body = |name: &str| module.function(name).unwrap().describe();
    assert!(body("own").contains("@_Z4rintf.own("));
    assert!(body("_Z4rintf.own").contains("4.200000e+01"));
    assert!(!body("_Z4rintf").contains("4.200000e+01"));
}

#[test]
fn a_builtin_declared_with_another_type_is_refused() {
    for symbol in ["_Z3minii", "_Z3minDv4_iS_", "_Z7shuffleDv4_iDv4_j"] {
        let source =
            format!("float odd(float) __asm(\"{symbol}\"); float f() {{ return odd(1); }}");
        let context = Context::create();
        let failure = link_variant(&translation_unit(&context, "CL3.0", &source), any_variant());
        assert!(failure.unwrap_err().0.ends_with("is declared with the wrong type"), "{symbol}");
    }
}

#[test]
fn printf_becomes_a_host_call() {
    let context = Context::create();
    let source = r#"int f(float3 v, global int *p) { return printf("%v3hlf %s %p", v, "a", p); }"#;
    let module = linked(&context, source);
    assert_eq!(undefined_symbols(&module), ["__ferrocl_host_function", "__ferrocl_host"]);
    let bytes = 8 + 4 + (3 + 12) + (3 + 8) + (3 + 8);
    assert!(module.to_string().contains(&format!("alloca [{bytes} x i8]")));
}
