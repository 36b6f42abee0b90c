//! Runs each fragment in `spirv/`, set into `spirv/frame.spvasm`, as one group of four work-items.
//!
//! A fragment has the sections `; annotations`, `; declarations`, `; functions` and `; body`. Its
//! body has `%id`, the work-item's number. `; gives %x: 1 2 3 4` says what `%x` is in each.
//! Specialization constant 7 is set to 5.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::process::{Command, Stdio};

use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::program::Program;
use ferrocl_test_support::{Session, in_child, repository};

const ITEMS: usize = 4;

fn assemble(text: &str) -> Vec<u8> {
    let mut command = Command::new("spirv-as");
    command
        .args(["--target-env", "spv1.6", "-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().expect("spirv-as, from the package spirv-tools");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

fn check(name: &str) {
    let read = |name| {
        fs::read_to_string(repository().join(format!("tests/language/spirv/{name}.spvasm")))
            .unwrap()
    };
    let (mut module, fragment) = (read("frame"), read(name));
    let (mut section, mut expected) = ("", Vec::new());
    for line in fragment.lines() {
        let mut text = format!("{line}\n");
        if module.contains(&format!("\n{line}\n")) && line.starts_with("; ") {
            section = line;
            continue;
        } else if let Some((value, numbers)) =
            line.strip_prefix("; gives ").and_then(|rest| rest.split_once(':'))
        {
            let row = expected.len();
            let numbers: Vec<i32> =
                numbers.split_whitespace().map(|n| n.parse().unwrap()).collect();
            expected.push((value, numbers));
            writeln!(text, "%row{row} = OpFunctionCall %void %record %out %cursor {value}")
                .unwrap();
        }
        module = module.replacen(&format!("\n{section}\n"), &format!("\n{text}{section}\n"), 1);
    }

    let cl = Session::new();
    let mut program = Program::create_from_il(&cl.context, &assemble(&module)).unwrap();
    if fragment.contains("SpecId 7") {
        // SAFETY: the value is as large as is said.
        unsafe { program.set_specialization_constant(7, 4, std::ptr::from_ref(&5_i32).cast()) }
            .unwrap();
    }
    let built = program.build(&[cl.device.id()], "");
    assert!(built.is_ok(), "{}", program.get_build_log(cl.device.id()).unwrap());
    let out = cl.buffer(&vec![0_i32; ITEMS * expected.len()]);
    cl.launch(&Kernel::create(&program, "test").unwrap(), &[&out], &[ITEMS], Some(&[ITEMS]));
    assert!(!expected.is_empty());
    for ((value, numbers), got) in expected.iter().zip(cl.read(&out).chunks(ITEMS)) {
        assert_eq!(got, numbers, "{value}");
    }
}

macro_rules! fragments {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            check(stringify!($name));
        })*

        #[test]
        fn all_in_optimized_code() {
            in_child(&[("FERROCL_TIER", "optimized")], || {
                $(check(stringify!($name));)*
            });
        }
    };
}

fragments! {
    arithmetic booleans control_flow groups initializers intel memory newer_instructions
    specialization
}
