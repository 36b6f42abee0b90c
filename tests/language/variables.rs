//! Program-scope variables belong to a program, and all of its kernels share them.

use ferrocl_test_support::Session;
use ferrocl_test_support::opencl3::kernel::Kernel;
use ferrocl_test_support::opencl3::program::Program;

const SOURCE: &str = "
    global int count = 40;
    global int *global place = &count;
    kernel void add() { atomic_inc(place); }
    kernel void get(global int *out) { *out = count; }";

#[test]
fn kernels_share_them_and_programs_do_not() {
    let cl = Session::new();
    let [first, second] = [(); 2].map(|()| cl.build(SOURCE, "-cl-std=CL3.0"));
    let count = |program: &Program| {
        let out = cl.buffer(&[0]);
        cl.launch(&Kernel::create(program, "get").unwrap(), &[&out], &[1], None);
        cl.read(&out)[0]
    };
    cl.launch(&Kernel::create(&first, "add").unwrap(), &[], &[100], None);
    assert_eq!([count(&first), count(&second)], [140, 40]);
}
