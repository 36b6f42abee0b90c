//! Calls every overload that Clang's `opencl-c.h` declares for the device's features.

use std::process::Command;

use super::{any_variant, is_primitive, undefined_symbols};
use crate::front::builtins::{describe, link_variant};
use crate::front::clang::command_line::is_in_opencl_c_1;
use crate::front::tests::{features, translation_unit};
use crate::llvm::Context;

/// The name and the parameter types of each.
fn declared_overloads(language: &str) -> Vec<(String, Vec<String>)> {
    let features = features::language_features();
    let enabled: String = features.iter().map(|name| format!(",+{name}")).collect();
    let defined =
        features.iter().filter(|name| !language.starts_with("CL1") || is_in_opencl_c_1(name));
    let output = Command::new("clang-22")
        .args(["-cc1", "-triple=spir64", "-finclude-default-header", "-ast-dump", "-w"])
        .args([format!("-cl-std={language}"), format!("-cl-ext=-all{enabled}")])
        .args(defined.map(|name| format!("-D{name}=1")))
        .args(["-x", "cl", "/dev/null"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let dump = String::from_utf8(output.stdout).unwrap();
    let declarations = dump.lines().filter(|line| line.contains("-FunctionDecl "));
    let overload = |line: &str| {
        let (head, function_type) = line.split_once(" '")?;
        let (_, parameters) = function_type.split('\'').next()?.split_once('(')?;
        let parameters = parameters.split(')').next()?.split(", ");
        let parameters = parameters.filter(|text| !["void", "...", ""].contains(text));
        Some((head.rsplit(' ').next()?.to_owned(), parameters.map(str::to_owned).collect()))
    };
    declarations.map(|line| overload(line).unwrap()).collect()
}

fn caller(number: usize, name: &str, types: &[String]) -> String {
    let arguments: Vec<_> = (0..types.len()).map(|index| format!("a{index}")).collect();
    let parameters: Vec<_> =
        types.iter().zip(&arguments).map(|(t, a)| format!("{t} {a}")).collect();
    format!(
        "void call{number}({}) {{ {name}({}); }}\n",
        parameters.join(", "),
        arguments.join(", ")
    )
}

fn assert_all_defined(language: &str) {
    let mut overloads = declared_overloads(language);
    // Clang's header gives read-write images mip levels, which the extensions do not.
    overloads.retain(|(name, types)| {
        let has_level = types.get(1).is_some_and(|second| second == "sampler_t")
            || (name.starts_with("write_image") && types.len() == 4);
        !(has_level && types[0].contains("__read_write"))
    });
    assert!(overloads.len() > 10_000, "only {} overloads were found", overloads.len());
    // A program that calls Intel's functions is parsed again with their declarations.
    let (mut intel, others): (Vec<_>, _) =
        overloads.into_iter().partition(|it| it.0.starts_with("intel_"));
    // Clang's header has writes to read-only images, which the extension does not.
    intel.retain(|(name, types)| !(name.contains("write") && types[0].contains("__read_only")));
    assert_defined(language, &intel);
    assert_defined(language, &others);
}

fn assert_defined(language: &str, overloads: &[(String, Vec<String>)]) {
    let callers = overloads.iter().enumerate().map(|(n, (name, types))| caller(n, name, types));
    let source =
        callers.fold("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned(), |a, b| a + &b);

    let context = Context::create();
    let module = translation_unit(&context, language, &source);
    let mut called = undefined_symbols(&module);
    assert!(called.len() > overloads.len() * 9 / 10, "only {} are called", called.len());
    called.retain(|symbol| describe(symbol).is_none());
    assert_eq!(called, [""; 0], "these are not known as builtins");

    link_variant(&module, any_variant()).unwrap();
    let mut undefined = undefined_symbols(&module);
    undefined.retain(|name| !is_primitive(name));
    assert_eq!(undefined, [""; 0]);
    module.verify().unwrap();
}

#[test]
fn every_overload_of_opencl_c_1_2_is_defined() {
    assert_all_defined("CL1.2");
}

#[test]
fn every_overload_of_opencl_c_3_0_is_defined() {
    assert_all_defined("CL3.0");
}
