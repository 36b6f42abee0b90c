use ferrocl_test_support::opencl3::memory::ClMem;
use ferrocl_test_support::sys::*;
use ferrocl_test_support::{Argument, Local, Session, Value, in_child};

const SOURCE: &str = "kernel void k(global int *restrict p, const int n, local int *part) {
    part[0] = n; p[get_global_id(0)] = part[0]; }";

#[test]
fn a_refused_argument_leaves_the_earlier_one() {
    let cl = Session::new();
    let (kernel, data) = (cl.kernel(SOURCE, ""), cl.buffer(&[0]));
    let launch = |arguments: &[&dyn Argument]| {
        cl.try_launch(&kernel, arguments, &[1], None, None).map_err(|error| error.0)
    };
    assert_eq!(launch(&[&data, &Value(3)]), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(launch(&[&data, &Value(3), &Local(1 << 40)]), Err(CL_OUT_OF_RESOURCES));
    assert_eq!(launch(&[&data, &Value(3), &Value(4)]), Err(CL_INVALID_ARG_VALUE));
    assert_eq!(launch(&[&data, &Value(3), &Local(4), &data]), Err(CL_INVALID_ARG_INDEX));
    assert_eq!(launch(&[&data, &Value(4_i64)]), Err(CL_INVALID_ARG_SIZE));
    assert_eq!(launch(&[&Value(cl.context.get())]), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(launch(&[&Session::new().buffer(&[0])]), Err(CL_INVALID_CONTEXT));
    assert_eq!(launch(&[]), Ok(()));
    assert_eq!(cl.read(&data), [3]);
}

#[test]
fn a_clone_starts_with_the_arguments_and_then_has_its_own() {
    let cl = Session::new();
    let (kernel, data) = (cl.kernel(SOURCE, ""), cl.buffer(&[0]));
    cl.launch(&kernel, &[&data, &Value(1), &Local(4)], &[1], None);
    // SAFETY: the kernel is valid.
    let clone = unsafe { clCloneKernel(kernel.get(), std::ptr::null_mut()) };
    let clone = ferrocl_test_support::opencl3::kernel::Kernel::new(clone);
    cl.launch(&kernel, &[&data, &Value(2)], &[1], None);
    assert_eq!(cl.read(&data), [2]);
    cl.launch(&clone, &[], &[1], None);
    assert_eq!(cl.read(&data), [1]);
}

#[test]
fn a_released_buffer_is_not_kept_or_used() {
    let cl = Session::new();
    let (kernel, data) = (cl.kernel(SOURCE, ""), cl.buffer(&[0]));
    cl.launch(&kernel, &[&data, &Value(1), &Local(4)], &[1], None);
    assert_eq!(data.reference_count().unwrap(), 1);
    drop(data);
    let refusal = cl.try_launch(&kernel, &[], &[1], None, None).unwrap_err();
    assert_eq!(refusal.0, CL_INVALID_KERNEL_ARGS);
}

#[test]
fn queries_describe_the_kernel() {
    let cl = Session::new();
    let kernel = cl.kernel(
        &format!("__attribute__((reqd_work_group_size(4, 2, 1))) {SOURCE}"),
        "-cl-kernel-arg-info",
    );
    let device = cl.device.id();
    assert_eq!(kernel.get_arg_name(2).unwrap(), "part");
    assert_eq!(kernel.get_arg_type_name(0).unwrap(), "int*");
    assert_eq!(kernel.get_arg_type_qualifier(0).unwrap(), u64::from(CL_KERNEL_ARG_TYPE_RESTRICT));
    assert_eq!(kernel.get_arg_address_qualifier(2).unwrap(), CL_KERNEL_ARG_ADDRESS_LOCAL);
    assert_eq!(kernel.get_compile_work_group_size(device).unwrap(), [4, 2, 1]);
    Local(100).set(&kernel, 2).unwrap();
    assert_eq!(kernel.get_local_mem_size(device).unwrap(), 100);
}

#[test]
fn too_much_private_memory_is_an_error_and_not_a_crash() {
    in_child(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global int *p) {
            volatile char big[3ul << 30]; big[p[0]] = 1; p[0] = big[p[1]]; }";
        let outcome =
            cl.try_launch(&cl.kernel(source, ""), &[&cl.buffer(&[0, 0])], &[1], None, None);
        assert_eq!(outcome.unwrap_err().0, CL_OUT_OF_RESOURCES);
    });
}
