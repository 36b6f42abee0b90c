use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::program::Program;
use ferrocl_test_support::sys::*;
use ferrocl_test_support::{Session, Value};

use crate::{adding, assert_adds, from_binary};

fn compiled(cl: &Session, source: &str) -> Program {
    let mut program = Program::create_from_source(&cl.context, source).unwrap();
    program.compile(cl.context.devices(), "", &[], &[]).unwrap();
    program
}

/// The status, with the binary or the log.
fn link(cl: &Session, options: &CStr, inputs: &[&Program]) -> (cl_int, Vec<u8>) {
    let inputs: Vec<_> = inputs.iter().map(|program| program.get()).collect();
    let (count, options, mut status) = (inputs.len() as u32, options.as_ptr(), 0);
    let (mut answer, mut size) = (vec![0_u8; 1 << 20], 0);
    // SAFETY: the list has `count` programs, and the answers fit.
    unsafe {
        let (context, inputs, device) = (cl.context.get(), inputs.as_ptr(), cl.device.id());
        let program = clLinkProgram(
            context,
            0,
            null(),
            options,
            count,
            inputs,
            None,
            null_mut(),
            &mut status,
        );
        let (room, mut target) = (answer.len(), answer.as_mut_ptr().cast::<c_void>());
        if status == CL_SUCCESS {
            clGetProgramInfo(
                program,
                CL_PROGRAM_BINARY_SIZES,
                8,
                (&raw mut size).cast(),
                null_mut(),
            );
            clGetProgramInfo(program, CL_PROGRAM_BINARIES, 8, (&raw mut target).cast(), null_mut());
        } else {
            clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, room, target, &mut size);
        }
        clReleaseProgram(program);
    }
    answer.truncate(size);
    (status, answer)
}

#[test]
fn a_failed_build_has_a_log_and_the_program_builds_again() {
    let cl = Session::new();
    let (devices, device) = (cl.context.devices(), cl.device.id());
    let mut program = Program::create_from_source(&cl.context, &adding("N")).unwrap();
    for (options, code, logged) in [
        ("-cl-bogus", CL_INVALID_BUILD_OPTIONS, "`-cl-bogus`"),
        ("", CL_BUILD_PROGRAM_FAILURE, "undeclared identifier 'N'"),
    ] {
        assert_eq!(program.build(devices, options).unwrap_err().0, code);
        assert_eq!(program.get_build_status(device).unwrap(), CL_BUILD_ERROR);
        assert!(program.get_build_log(device).unwrap().contains(logged));
        assert_eq!(Kernel::create(&program, "k").unwrap_err().0, CL_INVALID_PROGRAM_EXECUTABLE);
    }
    program.build(devices, " -D N=\"2 + 3\"").unwrap();
    assert_eq!(program.get_build_options(device).unwrap(), " -D N=\"2 + 3\"");
    assert_adds(&cl, &program, 5);

    let kernel = Kernel::create(&program, "k").unwrap();
    assert_eq!(program.build(devices, "-DN=6").unwrap_err().0, CL_INVALID_OPERATION);
    drop(kernel);
    program.build(devices, "-DN=6").unwrap();
    assert_adds(&cl, &program, 6);
}

#[test]
fn the_callback_comes_once_for_success_and_for_failure() {
    extern "C" fn count(_: cl_program, calls: *mut c_void) {
        // SAFETY: it is the counter below, and the build has not returned yet.
        unsafe { *calls.cast::<u32>() += 1 };
    }
    let cl = Session::new();
    for (source, expected) in [(adding(1), CL_SUCCESS), ("?".into(), CL_BUILD_PROGRAM_FAILURE)] {
        let program = Program::create_from_source(&cl.context, &source).unwrap();
        let mut calls = 0_u32;
        let counter = (&raw mut calls).cast();
        // SAFETY: the counter outlives the call.
        let status =
            unsafe { clBuildProgram(program.get(), 0, null(), null(), Some(count), counter) };
        assert_eq!((status, calls), (expected, 1));
    }
}

#[test]
fn objects_libraries_and_embedded_headers_link() {
    let cl = Session::new();
    let header = Program::create_from_source(&cl.context, "int seven(void);").unwrap();
    let source = format!("#include \"dir/seven.h\"\n{}", adding("seven()"));
    let mut user = Program::create_from_source(&cl.context, &source).unwrap();
    user.compile(cl.context.devices(), "", &[header.get()], &[c"dir/seven.h"]).unwrap();

    let (status, log) = link(&cl, c"", &[&user]);
    assert_eq!(status, CL_LINK_PROGRAM_FAILURE);
    assert!(String::from_utf8(log).unwrap().contains("seven"));
    assert_eq!(link(&cl, c"-DN", &[&user]).0, CL_INVALID_LINKER_OPTIONS);
    assert_eq!(link(&cl, c"", &[&user, &header]).0, CL_INVALID_OPERATION);

    let definition = compiled(&cl, "int seven(void) { return 7; }");
    let library = from_binary(&cl, &link(&cl, c"-create-library", &[&definition]).1).unwrap();
    let kind = library.get_build_binary_type(cl.device.id()).unwrap();
    assert_eq!(kind, CL_PROGRAM_BINARY_TYPE_LIBRARY);
    let mut linked = from_binary(&cl, &link(&cl, c"", &[&user, &library]).1).unwrap();
    linked.build(cl.context.devices(), "").unwrap();
    assert_adds(&cl, &linked, 7);
}

#[test]
fn kernels_share_their_own_programs_variables() {
    let cl = Session::new();
    let source = "global int total = 40; global int *global alias = &total; global int zero;
        kernel void add(int n) { *alias += n + zero; }
        kernel void get(global int *p) { *p = total; }";
    for _ in 0..2 {
        let program = cl.build(source, "-cl-std=CL3.0");
        let out = cl.buffer(&[0]);
        cl.launch(&Kernel::create(&program, "add").unwrap(), &[&Value(2)], &[1], None);
        cl.launch(&Kernel::create(&program, "get").unwrap(), &[&out], &[1], None);
        assert_eq!(cl.read(&out), [42]);
    }
}
