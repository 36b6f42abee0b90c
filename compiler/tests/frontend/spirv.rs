//! Malformed and unsupported SPIR-V. `tests/language` runs the well-formed.

use std::io::Write;
use std::process::{Command, Stdio};

use ferrocl_abi::protocol::{CompileRequest, Source};
use ferrocl_compiler::front;

use crate::{accepted, assert_refused, request_for};

const MODULE: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    %std = OpExtInstImport "OpenCL.std"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "k"
    OpExecutionMode %main LocalSize 4 2 1
    %file = OpString "a \"file\".cl"
    OpName %out "out"
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %pointer = OpTypePointer CrossWorkgroup %int
    %type = OpTypeFunction %void %pointer
    %one = OpConstant %int 1
    %half = OpConstant %float 0.5
    %bool = OpTypeBool
    %yes = OpConstantTrue %bool
    %main = OpFunction %void None %type
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    OpLine %file 7 1
    %sum = OpIAdd %int %one %one
    OpBranch %last
    %last = OpLabel
    OpStore %out %sum
    OpReturn
    OpFunctionEnd"#;

fn assemble(text: &str) -> Vec<u8> {
    let mut command = Command::new("spirv-as");
    command
        .args(["--target-env", "spv1.4", "-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().expect("spirv-as, from the package spirv-tools");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

fn request(module: Vec<u8>) -> CompileRequest {
    request_for(Source::Spirv { module: module.into(), constants: Vec::new() }, "")
}

#[test]
fn a_module_gives_its_signature_in_either_byte_order() {
    let module = assemble(MODULE);
    let swapped = module.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    for bytes in [module, swapped] {
        let kernel = &accepted(&request(bytes)).signature.unwrap().kernels[0];
        assert_eq!(kernel.required_group_size, Some([4, 2, 1]));
        assert_eq!((&*kernel.arguments[0].name, &*kernel.arguments[0].type_name), ("out", "int*"));
        assert_eq!(kernel.attributes, "");
    }
}

#[test]
fn the_log_names_the_instruction() {
    let sum = "%sum = OpIAdd %int %one %one";
    let cases = [
        ("OpCapability Addresses", "OpCapability Matrix", "the device lacks the capability Matrix"),
        ("Physical64", "Physical32", "OpMemoryModel Physical32 OpenCL': the device needs"),
        (
            "OpTypeInt 32 0",
            "OpTypeInt 32 0 %odd = OpTypeInt 24 0",
            "OpTypeInt 24 0': integers have",
        ),
        (sum, "%sum = OpIAdd %int %one %half", "OpIAdd %6 %10 %11': it mixes i32 and float"),
        (sum, "%sum = OpIAdd %int %one %nothing", "is not a value"),
        (sum, "%sum = OpIAdd %float %one %one", "it gives i32, but its result type is float"),
        (sum, "%sum = OpFAdd %int %one %one", "OpFAdd %6 %10 %10': invalid operand type"),
        (sum, "%sum = OpDPdx %float %half", "OpDPdx %7 %11': this instruction is not supported"),
        (sum, "%sum = OpExtInst %int %std sin %one", "'sin(int)', and there is no such builtin"),
        ("OpBranch %last", "OpBranch %nowhere", "OpBranch"),
        ("OpBranch %last", "", "OpLabel': the block before it has no end"),
        ("OpReturn", "OpReturnValue %one", "OpReturnValue %10': value doesn't match"),
        (
            "OpLine %file 7 1",
            "OpBranchConditional %yes %side %last %side = OpLabel",
            "OpIAdd %6 %10 %10': Instruction does not dominate",
        ),
    ];
    for (right, wrong, expected) in cases {
        assert_refused(&request(assemble(&MODULE.replace(right, wrong))), expected);
    }
}

#[test]
fn the_log_names_all_that_is_missing() {
    let start = r#"OpCapability Matrix OpCapability !9999 %glsl = OpExtInstImport "GLSL.std.450"
        OpDecorate %f LinkageAttributes "elsewhere" Import OpExecutionMode %main Finalizer"#;
    let uses = "%root = OpExtInst %float %glsl Sqrt %half %call = OpFunctionCall %void %f %out";
    let module = MODULE.replace("OpCapability Addresses", start).replace("OpLine %file 7 1", uses);
    let log = front::compile(&request(assemble(&module))).unwrap_err().0;
    for name in ["capability Matrix", "capability 9999", "Finalizer", "GLSL.std.450", "'elsewhere'"]
    {
        assert!(log.contains(name), "no {name} in {log}");
    }
}

#[test]
fn versions_up_to_1_6_are_read() {
    let mut module = assemble(MODULE);
    for minor in 0..=6 {
        module[5] = minor;
        accepted(&request(module.clone()));
    }
    module[5] = 7;
    assert_refused(&request(module), "version 1.7 is not supported; the newest is 1.6");
}

#[test]
fn a_name_need_not_be_utf_8() {
    let mut module = assemble(MODULE);
    let name = module.windows(4).position(|word| word == b"out\0").unwrap();
    module[name] = 0xf6;
    assert_eq!(accepted(&request(module)).signature.unwrap().kernels[0].arguments[0].name, "?ut");
}

#[test]
fn a_number_of_sub_groups_decides_their_size() {
    let with_count = |count: u32| {
        let modes = format!("LocalSize 8 3 1 OpExecutionMode %main SubgroupsPerWorkgroup {count}");
        request(assemble(&MODULE.replace("LocalSize 4 2 1", &modes)))
    };
    for (count, size) in [(1, 32), (2, 16), (3, 8), (6, 4)] {
        let kernel = &accepted(&with_count(count)).signature.unwrap().kernels[0];
        assert_eq!((kernel.required_sub_group_count, kernel.sub_group_size()), (Some(count), size));
    }
    assert_refused(&with_count(5), "requires 5 sub-groups, which its 24 work-items cannot form");
}

#[test]
fn a_cut_module_is_refused() {
    let module = assemble(MODULE);
    for length in 0..module.len() {
        assert_refused(&request(module[..length].to_vec()), "error: SPIR-V");
    }
}

#[test]
fn a_damaged_word_is_harmless_or_refused_with_a_log() {
    let module = assemble(MODULE);
    for (byte, flip) in (0..module.len()).flat_map(|byte| [1, 6, 0x80].map(|flip| (byte, flip))) {
        let mut damaged = module.clone();
        damaged[byte] ^= flip;
        if let Err(failure) = front::compile(&request(damaged)) {
            assert!(failure.0.contains("error: "), "{failure}");
        }
    }
}
