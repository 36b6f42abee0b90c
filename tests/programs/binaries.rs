use std::fs;
use std::path::Path;

use ferrocl::Toolchain;
use ferrocl::devices::target::Selection;
use ferrocl_abi::binary::Binary;
use ferrocl_abi::options::BuildOptions;
use ferrocl_abi::protocol::Source;
use ferrocl_test_support::opencl3::command_queue::CommandQueue;
use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::program::Program;
use ferrocl_test_support::sys::*;
use ferrocl_test_support::{Local, Rerun, Session, Value, repository, step};

use crate::{adding, from_binary, own_cache, run_on_copy_of_driver};

const SOURCE: &str = include_str!("fixtures/release.cl");
const OPTIONS: &str = "-cl-std=CL3.0";

fn load(cl: &Session, binary: &[u8]) -> Result<Program, cl_int> {
    let devices = cl.context.devices();
    let mut program = from_binary(cl, binary)?;
    program.build(devices, "").map_err(|it| it.0)?;
    Ok(program)
}

fn assert_works(cl: &Session, binary: &[u8]) {
    let program = load(cl, binary).unwrap();
    assert!(program.get_binaries().unwrap()[0] == binary);
    let kernel = Kernel::create(&program, "k").unwrap();
    for (group, offset) in [(64, 0), (5, 0), (1, 0), (8, 16)] {
        let out = cl.buffer(&[0; 336]);
        let arguments: [&dyn ferrocl_test_support::Argument; 3] =
            [&out, &Local(4 * group), &Value(3)];
        cl.try_launch(&kernel, &arguments, &[320], Some(&[group]), Some(&[offset])).unwrap();
        let expected = (0..320).map(|id| 100 + 3 * (group - 1 - id % group) as i32);
        assert!(expected.eq(cl.read(&out)[offset..][..320].iter().copied()));
    }
}

fn compiled_ahead() -> Binary {
    let toolchain = Toolchain::current().unwrap();
    let source = Source::OpenClC { text: SOURCE.as_bytes().to_vec().into(), headers: vec![] };
    let module = toolchain.compile(source, BuildOptions::parse(OPTIONS).unwrap(), true).unwrap();
    let target = Selection::current().unwrap().target.variant.baseline_target();
    toolchain.compile_ahead(&module, &[target]).unwrap()
}

fn run_without_compiler(children: &Rerun, step: &str) {
    run_on_copy_of_driver(children, step, None);
}

#[test]
fn a_binary_loads_again_and_a_damaged_one_is_refused() {
    let cl = Session::new();
    let mut binary = cl.build(SOURCE, OPTIONS).get_binaries().unwrap().remove(0);
    assert_works(&cl, &binary);
    assert_eq!(load(&cl, &binary[..binary.len() - 1]).unwrap_err(), CL_INVALID_BINARY);
    binary[100] ^= 1;
    assert_eq!(load(&cl, &binary).unwrap_err(), CL_INVALID_BINARY);
}

#[test]
fn the_binaries_of_every_release_still_work() {
    let run_all = || {
        let files = fs::read_dir(repository().join("tests/programs/fixtures")).unwrap();
        let is_binary = |path: &Path| path.extension().is_some_and(|it| it == "bin");
        let binaries = files.map(|file| file.unwrap().path()).filter(|path| is_binary(path));
        let cl = Session::new();
        assert!(binaries.inspect(|path| assert_works(&cl, &fs::read(path).unwrap())).count() > 0);
    };
    run_all();
    if step().is_none() && cfg!(target_arch = "x86_64") {
        run_without_compiler(&Rerun::new(), "machine code");
    }
}

#[test]
fn without_a_compiler_only_machine_code_runs() {
    match step().as_deref() {
        None => {
            let children = Rerun::new();
            children.run("compile", &[]);
            run_without_compiler(&children, "run");
        }
        Some("compile") => {
            let mut binary = compiled_ahead();
            fs::write(own_cache().join("fit"), binary.encode()).unwrap();
            binary.code.iter_mut().for_each(|code| code.target.features.push("unheard-of".into()));
            fs::write(own_cache().join("unfit"), binary.encode()).unwrap();
            assert_works(&Session::new(), &binary.encode());
        }
        Some(_) => {
            let cl = Session::new();
            let read = |name| fs::read(own_cache().join(name)).unwrap();
            assert_works(&cl, &read("fit"));
            assert_eq!(load(&cl, &read("unfit")).unwrap_err(), CL_BUILD_PROGRAM_FAILURE);
            let mut program = Program::create_from_source(&cl.context, &adding(1)).unwrap();
            let refusal = program.build(cl.context.devices(), "").unwrap_err();
            assert_eq!(refusal.0, CL_COMPILER_NOT_AVAILABLE);
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn version_1_code_that_misplaces_a_wrapping_index_is_not_run() {
    const ITEMS: usize = 1 << 14;
    const LENGTH: u32 = 1 << 20;
    let cl = Session::new();
    let program = load(&cl, include_bytes!("fixtures/arguments/version-1.bin")).unwrap();
    let (out, table) = (cl.buffer(&[0_u32; ITEMS]), cl.buffer(&Vec::from_iter(1..=LENGTH)));
    let kernel = Kernel::create(&program, "sample").unwrap();
    cl.launch(&kernel, &[&out, &table, &Value(LENGTH)], &[ITEMS], None);
    let hashes = (0..ITEMS as u32).map(|id| id.wrapping_mul(2_654_435_761));
    assert!(hashes.map(|hash| if hash < LENGTH { hash + 1 } else { 0 }).eq(cl.read(&out)));
    if step().is_none() {
        run_without_compiler(&Rerun::new(), "machine code");
    }
}

#[test]
fn a_released_binary_enqueues_its_blocks() {
    const DEFAULT_ON_DEVICE: u64 = 0b1101;
    let cl = Session::new();
    // SAFETY: the device is the context's own.
    let _children = unsafe {
        CommandQueue::create_with_properties(
            &cl.context,
            cl.context.devices()[0],
            DEFAULT_ON_DEVICE,
            0,
        )
    }
    .unwrap();
    let program = load(&cl, include_bytes!("fixtures/blocks/section-5.bin")).unwrap();
    let out = cl.buffer(&[0; 40]);
    cl.launch(&Kernel::create(&program, "spread").unwrap(), &[&out, &Value(3)], &[1], None);
    assert!((0..40).map(|id| 3 * id).eq(cl.read(&out)));
    if step().is_none() && cfg!(target_arch = "x86_64") {
        run_without_compiler(&Rerun::new(), "machine code");
    }
}

#[test]
fn a_released_binary_keeps_its_number_of_sub_groups() {
    let cl = Session::new();
    let program = load(&cl, include_bytes!("fixtures/sub-groups/section-4.bin")).unwrap();
    let (kernel, out) = (Kernel::create(&program, "halves").unwrap(), cl.buffer(&[0]));
    let launch = |group| cl.try_launch(&kernel, &[&out], &[64], group, None).map_err(|it| it.0);
    assert_eq!(launch(Some(&[16])), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(launch(None), Ok(()));
    assert_eq!(cl.read(&out), [7]);
    if step().is_none() && cfg!(target_arch = "x86_64") {
        run_without_compiler(&Rerun::new(), "machine code");
    }
}

#[test]
fn a_compiler_uses_machine_code_of_its_own_release_and_llvm_only() {
    let cl = Session::new();
    let mut binary = compiled_ahead();
    // Code that does not load shows whether it was taken.
    binary.code.iter_mut().for_each(|code| code.code.object.clear());
    let kernel = Kernel::create(&load(&cl, &binary.encode()).unwrap(), "k").unwrap();
    let arguments: [&dyn ferrocl_test_support::Argument; 3] =
        [&cl.buffer(&[0]), &Local(4), &Value(3)];
    assert!(cl.try_launch(&kernel, &arguments, &[1], None, None).is_err());

    let mut of_other_llvm = binary.clone();
    of_other_llvm.generator.as_mut().unwrap().llvm.0 -= 1;
    assert_works(&cl, &of_other_llvm.encode());
    binary.generator.as_mut().unwrap().release += "-other";
    assert_works(&cl, &binary.encode());
}
